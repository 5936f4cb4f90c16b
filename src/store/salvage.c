#include "store/salvage.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/file.h"
#include "store/facts_record.h"
#include "store/lock.h"
#include "store/record.h"

enum { RECORDS_PER_COMMIT = 1 << 18 };

struct rebuild {
	struct store *store;
	size_t records;
	int rc;
};

static void ignore_record(enum table table, struct record record, void *userdata)
{
	(void)table, (void)record, (void)userdata;
}

/* Residue files that the index does not lead to are deleted, so it must not depend on its own records. */
static void index_states(struct store *store, struct record record)
{
	struct facts facts;

	if (facts_decode(record, &facts) > 0 && facts.states)
		store_put(store, TABLE_CHECKPOINTS, record.key, "", 0);
	facts_clear(&facts);
}

/* Outcomes answer the job whose id they hold, so no id may be given twice. Ids grow more slowly than microseconds. */
static void replace_lost_job_counter(struct store *store)
{
	if (store_get_meta(store, META_NEXT_JOB_ID) == 0)
		store_put_meta(store, META_NEXT_JOB_ID, (uint64_t)time(NULL) * 1000000);
}

static void keep_record(enum table table, struct record record, void *userdata)
{
	struct rebuild *rebuild = userdata;

	store_put(rebuild->store, table, record.key, record.content, record.size);
	if (table == facts_table(record.key))
		index_states(rebuild->store, record);
	if (++rebuild->records % RECORDS_PER_COMMIT == 0 && rebuild->rc == 0)
		rebuild->rc = store_commit(rebuild->store);
}

static int build_copy(const char *dir, const char *scratch, bool present, bool is_damaged, struct store_census *census)
{
	struct rebuild rebuild = { 0 };
	int rc = directory_remove(scratch);

	if (rc == 0)
		rc = store_open(scratch, &rebuild.store);
	if (rc == 0 && present)
		rc = store_walk(dir, keep_record, &rebuild, census);
	if (rc == 0) {
		if (is_damaged)
			replace_lost_job_counter(rebuild.store);
		store_put_meta(rebuild.store, META_REWIND_JOBS, true);
		rc = rebuild.rc < 0 ? rebuild.rc : store_commit(rebuild.store);
	}
	store_close(rebuild.store);
	return rc;
}

int store_rebuild(const char *dir, bool is_damaged, struct store_census *census)
{
	char *scratch = xasprintf("%s/" STORE_DATA_FILE ".salvage", dir),
	     *fresh = xasprintf("%s/" STORE_DATA_FILE, scratch);
	char *path = xasprintf("%s/" STORE_DATA_FILE, dir),
	     *kept = xasprintf("%s.damaged-%jd-%d", path, (intmax_t)time(NULL), getpid());
	struct stat old, owner;
	const bool present = stat(path, &old) == 0 && old.st_size > 0;
	int rc = build_copy(dir, scratch, present, is_damaged, census);

	/* Root may be mending the service's store. */
	if (rc == 0 && geteuid() == 0 && (stat(dir, &owner) < 0 || chown(fresh, owner.st_uid, owner.st_gid) < 0))
		rc = fail_errno("cannot set the owner of %s", fresh);
	if (rc == 0 && ((present && is_damaged && link(path, kept) < 0) || rename(fresh, path) < 0))
		rc = fail_errno("cannot replace %s", path);
	if (rc == 0)
		rc = directory_sync(dir);
	if (rc == 0)
		rc = directory_remove(scratch);
	free(scratch);
	free(fresh);
	free(path);
	free(kept);
	return rc;
}

int store_salvage(const char *dir, struct store_census *ret)
{
	*ret = (struct store_census){ 0 };
	if (access(dir, F_OK) < 0)
		return fail_errno("%s", dir);

	const int lock = store_lock(dir);
	int rc = lock < 0 ? lock : store_inspect(dir, store_lock_read_mark(lock) != LOCK_FRESH);

	if (lock >= 0 && rc == STORE_NEW)
		rc = fail(-ENOENT, "it holds no store");
	else if (lock >= 0 && rc == STORE_SOUND)
		rc = store_walk(dir, ignore_record, NULL, ret);
	else if (lock >= 0 && (rc == STORE_HAS_BAD_RECORDS || rc == -EBADMSG))
		rc = store_rebuild(dir, true, ret) ?: 1;
	if (lock >= 0)
		store_unlock(lock);
	return rc < 0 ? fail_within(rc, "state directory %s", dir) : rc;
}

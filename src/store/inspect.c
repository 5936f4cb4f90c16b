#include "store/inspect.h"

#include <endian.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/json.h"
#include "store/record.h"

#define ADVICE "; 'perfectd check-store' salvages what is sound"

enum { LEAST_PAGE_BYTES = 4096 };

static const int fatal_signals[] = { SIGBUS, SIGSEGV, SIGFPE };
static sigjmp_buf escape;

struct walk {
	const char *dir;
	MDB_env *env;
	MDB_txn *txn;
	MDB_cursor *cursor;
	enum table table;
	void (*visit)(enum table, struct record, void *userdata);
	void *userdata;
	struct store_census census;
	uint64_t from;    /* where the next run of records begins */
	uint64_t reached; /* the key after the last sound one seen going forward */
	size_t file_bytes;
	bool empty;
	bool tries_searches; /* not in a salvage, where a fault in one would end a walk that can go on */
};

static void leave_on_signal(int signal)
{
	siglongjmp(escape, signal);
}

static void leave_on_assertion(MDB_env *env, const char *message)
{
	(void)env, (void)message;
	siglongjmp(escape, SIGABRT);
}

/* Runs a read-only action. After a fault its cursor and transaction are only released, which touches no page. */
static int guarded(int (*action)(struct walk *), struct walk *walk)
{
	struct sigaction previous[ARRAY_LENGTH(fatal_signals)];
	volatile int rc = MDB_CORRUPTED;

	for (size_t i = 0; i < ARRAY_LENGTH(fatal_signals); i++)
		sigaction(fatal_signals[i], &(struct sigaction){ .sa_handler = leave_on_signal }, &previous[i]);
	if (sigsetjmp(escape, true) == 0)
		rc = action(walk);
	for (size_t i = 0; i < ARRAY_LENGTH(fatal_signals); i++)
		sigaction(fatal_signals[i], &previous[i], NULL);
	mdb_cursor_close(walk->cursor);
	mdb_txn_abort(walk->txn);
	walk->cursor = NULL;
	walk->txn = NULL;
	return rc;
}

static int open_database(struct walk *walk)
{
	MDB_envinfo info;
	const int rc = lmdb_open(walk->dir, MDB_RDONLY | MDB_NOLOCK | MDB_NOTLS, &walk->env);

	if (rc < 0)
		return rc == -EBADMSG ? MDB_CORRUPTED : -rc;
	mdb_env_set_assert(walk->env, leave_on_assertion);
	mdb_env_info(walk->env, &info);
	walk->file_bytes = (info.me_last_pgno + 1) * getpagesize();
	walk->empty = info.me_last_txnid == 0;
	return MDB_SUCCESS;
}

static int place_cursor(struct walk *walk, MDB_val *key, MDB_val *value)
{
	uint64_t stored_key = htobe64(walk->from);
	MDB_dbi table;
	int rc = mdb_txn_begin(walk->env, NULL, MDB_RDONLY, &walk->txn);

	if (rc == MDB_SUCCESS)
		rc = mdb_dbi_open(walk->txn, table_names[walk->table], 0, &table);
	if (rc == MDB_SUCCESS)
		rc = mdb_cursor_open(walk->txn, table, &walk->cursor);
	if (rc != MDB_SUCCESS)
		return MDB_INCOMPATIBLE; /* the whole table is lost */
	*key = (MDB_val){ sizeof(stored_key), &stored_key };
	return mdb_cursor_get(walk->cursor, key, value, walk->from == 0 ? MDB_FIRST : MDB_SET_RANGE);
}

static void try_search(struct walk *walk, MDB_val key)
{
	MDB_val value;

	if (key.mv_data && mdb_get(walk->txn, mdb_cursor_dbi(walk->cursor), &key, &value) != MDB_SUCCESS)
		walk->census.breaks++;
}

/* A walk never reads the keys of branch pages, by which searches go. Whatever those are, a search that reaches a leaf
 * for its first and last key does so for all between. An empty MDB_val stands for an end of the table. */
static void try_searches_at_leaf_ends(struct walk *walk, MDB_val last, MDB_val next)
{
	if (walk->tries_searches &&
	    (uintptr_t)last.mv_data / LEAST_PAGE_BYTES != (uintptr_t)next.mv_data / LEAST_PAGE_BYTES) {
		try_search(walk, last);
		try_search(walk, next);
	}
}

static int walk_forward(struct walk *walk)
{
	MDB_val key, value, last = { 0 };
	struct record record;
	size_t seen = 0;
	MDB_stat stat;
	int rc = place_cursor(walk, &key, &value);

	for (; rc == MDB_SUCCESS; rc = mdb_cursor_get(walk->cursor, &key, &value, MDB_NEXT), seen++) {
		if (value.mv_size > walk->file_bytes || !record_unseal(walk->table, key, value, &record)) {
			walk->census.damaged++;
			continue;
		}
		if (record.key < walk->reached)
			return MDB_CORRUPTED;
		try_searches_at_leaf_ends(walk, last, key);
		last = key;
		walk->census.sound++;
		walk->reached = record.key + 1;
		walk->visit(walk->table, record, walk->userdata);
	}
	if (rc != MDB_NOTFOUND)
		return rc;
	try_searches_at_leaf_ends(walk, last, (MDB_val){ 0 });
	if (walk->from == 0 && mdb_stat(walk->txn, mdb_cursor_dbi(walk->cursor), &stat) == MDB_SUCCESS)
		walk->census.breaks += stat.ms_entries != seen;
	return MDB_SUCCESS;
}

/* Collects what lies between a break and the place where the walk goes on. */
static int walk_backward(struct walk *walk)
{
	MDB_val key, value;
	struct record record;
	uint64_t limit = walk->from;
	int rc = place_cursor(walk, &key, &value);

	if (rc == MDB_SUCCESS || rc == MDB_NOTFOUND)
		rc = mdb_cursor_get(walk->cursor, &key, &value, rc == MDB_SUCCESS ? MDB_PREV : MDB_LAST);
	for (; rc == MDB_SUCCESS && record_unseal(walk->table, key, value, &record) && record.key < limit &&
	       record.key >= walk->reached;
	     rc = mdb_cursor_get(walk->cursor, &key, &value, MDB_PREV)) {
		limit = record.key;
		walk->census.sound++;
		walk->visit(walk->table, record, walk->userdata);
	}
	return rc;
}

/* Past a break, tries keys ever further on until one leads to a sound page. */
static void walk_table(struct walk *walk)
{
	uint64_t leap = 1;
	int rc;

	walk->from = walk->reached = 0;
	while ((rc = guarded(walk_forward, walk)) != MDB_SUCCESS) {
		const bool moved = walk->reached > walk->from || walk->from == 0;

		walk->census.breaks += moved;
		leap = moved ? 1 : 2 * leap;
		if (rc == MDB_INCOMPATIBLE || leap == 0 || __builtin_add_overflow(walk->reached, leap, &walk->from))
			return;
		guarded(walk_backward, walk);
	}
}

static int walk_store(struct walk *walk)
{
	const int rc = guarded(open_database, walk);

	if (rc > 0)
		return -rc;
	walk->census.breaks += rc != MDB_SUCCESS;
	for (walk->table = 0; rc == MDB_SUCCESS && !walk->empty && walk->table < TABLE_COUNT; walk->table++)
		walk_table(walk);
	mdb_env_close(walk->env);
	return 0;
}

int store_walk(const char *dir, void (*visit)(enum table, struct record, void *userdata), void *userdata,
	       struct store_census *ret)
{
	struct walk walk = { .dir = dir, .visit = visit, .userdata = userdata };
	const int rc = walk_store(&walk);

	*ret = walk.census;
	return rc;
}

static void note_format(enum table table, struct record record, void *format)
{
	if (table != TABLE_META || record.key != META_FORMAT)
		return;

	json_t *content = json_loadb(record.content, record.size, 0, NULL);

	*(uint64_t *)format = json_count_at(content, "value");
	json_decref(content);
}

int store_inspect(const char *dir, bool existed)
{
	char *path = xasprintf("%s/" STORE_DATA_FILE, dir);
	struct stat status;
	const bool present = stat(path, &status) == 0 && status.st_size > 0;
	uint64_t format = 0;
	struct walk walk = { .dir = dir, .visit = note_format, .userdata = &format, .tries_searches = true };
	const int rc = present ? walk_store(&walk) : 0;

	free(path);
	if (rc < 0)
		return rc;
	if (format > STORE_FORMAT)
		return fail(-EPROTO, "the store has format %ju, and this perfectd reads up to %d: upgrade it",
			    (uintmax_t)format, STORE_FORMAT);
	if (!present || walk.empty)
		return existed ? fail(-EBADMSG, "the store is damaged: " STORE_DATA_FILE " is missing or empty" ADVICE)
			       : STORE_NEW;
	if (walk.census.breaks > 0)
		return fail(-EBADMSG, "the store is damaged or cut short" ADVICE);
	return walk.census.damaged > 0 ? STORE_HAS_BAD_RECORDS : STORE_SOUND;
}

#include "store/store.h"

#include <endian.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "store/inspect.h"
#include "store/lock.h"
#include "store/record.h"
#include "store/salvage.h"

struct store {
	char *dir;
	int lock;
	MDB_env *env;
	MDB_dbi tables[TABLE_COUNT];
	MDB_txn *txn; /* NULL, a reader, or the writer */
	bool writing;
	int first_error; /* of the writer, from LMDB */
	uint64_t changes[TABLE_COUNT], losses;
	record_names *log;
};

void store_abort(struct store *store)
{
	store->losses += store->writing && store->txn;
	mdb_txn_abort(store->txn);
	store->txn = NULL;
	store->writing = false;
	store->first_error = MDB_SUCCESS;
}

static int begin_reading(struct store *store)
{
	if (store->first_error != MDB_SUCCESS || store->txn)
		return store->first_error;
	return mdb_txn_begin(store->env, NULL, MDB_RDONLY, &store->txn);
}

static bool begin_writing(struct store *store)
{
	if (!store->writing) {
		store_abort(store);
		store->writing = true;
		store->first_error = mdb_txn_begin(store->env, NULL, 0, &store->txn);
	}
	return store->first_error == MDB_SUCCESS;
}

static int commit(struct store *store)
{
	int rc = store->first_error;

	if (rc == MDB_SUCCESS && store->txn) {
		rc = mdb_txn_commit(store->txn);
		store->txn = NULL;
		store->losses += rc != MDB_SUCCESS;
	}
	store_abort(store);
	return lmdb_check(rc, "write to the store");
}

/* A store that has its tables opens without a write, and so on a full disk too. */
static int open_tables(struct store *store, bool create)
{
	if (create)
		begin_writing(store);

	int rc = begin_reading(store);

	for (size_t i = 0; i < TABLE_COUNT && rc == MDB_SUCCESS; i++)
		rc = mdb_dbi_open(store->txn, table_names[i], create ? MDB_CREATE : 0, &store->tables[i]);
	if (rc != MDB_SUCCESS)
		return lmdb_check(rc, "open the store's tables");
	if (create)
		store_put_meta(store, META_FORMAT, STORE_FORMAT);
	return commit(store);
}

static void on_assertion(MDB_env *env, const char *message)
{
	(void)env, (void)message;
	raise(SIGBUS);
}

/* Replaces the environment, unless no new one opens. Our own lock stands in for LMDB's, whose file is fatal to create
 * on a full disk, and which is also all that forbids two environments on one file. */
static int open_environment(struct store *store, bool create)
{
	MDB_env *env;
	const int rc = lmdb_open(store->dir, MDB_NOLOCK | MDB_NOTLS, &env);

	if (rc < 0)
		return rc;
	mdb_env_close(store->env);
	store->env = env;
	mdb_env_set_assert(env, on_assertion);
	return open_tables(store, create);
}

/* Once the last write of a commit has failed, as it can on a full copy-on-write file system, LMDB refuses all further
 * use of the environment. */
int store_commit(struct store *store)
{
	int rc = commit(store);

	/* A rebuild needs room on the disk. EFBIG does not deny that, and comes of a wild page number too. */
	if (rc < 0 && (!disk_is_full(rc) || rc == -EFBIG)) {
		store_lock_mark_suspect(store->lock);
		rc = fail_within(rc, "the store may be damaged, and the next start rebuilds it");
	}
	if (rc < 0 && begin_reading(store) == MDB_PANIC)
		return open_environment(store, false) ?: rc;
	return rc;
}

/* Nothing is ever written into a damaged file: even deleting a bad record can spoil its page. */
static int mend(const char *dir, bool has_bad_records)
{
	struct store_census census = { 0 };
	const int rc = store_rebuild(dir, has_bad_records, &census);

	if (rc == 0 && !has_bad_records)
		log_warning("after a crash or a failed write the store is rebuilt; all its %zu records are sound",
			    census.sound);
	else if (rc == 0)
		log_error("the store was damaged, and is rebuilt from its %zu sound records; %zu are set aside "
			  "in " STORE_DATA_FILE ".damaged-*, and stored jobs redo what is missing",
			  census.sound, census.damaged);
	return rc;
}

static int open_locked(struct store *store)
{
	const enum lock_mark mark = store_lock_read_mark(store->lock);
	const int condition = store_inspect(store->dir, mark != LOCK_FRESH);
	int rc = condition;

	if (condition == STORE_HAS_BAD_RECORDS || (condition == STORE_SOUND && mark == LOCK_SUSPECT))
		rc = mend(store->dir, condition == STORE_HAS_BAD_RECORDS);
	if (rc >= 0)
		rc = open_environment(store, condition == STORE_NEW);
	if (rc == 0 && condition == STORE_NEW)
		rc = directory_sync(store->dir);
	return rc < 0 ? rc : store_lock_mark(store->lock);
}

int store_open(const char *dir, struct store **ret)
{
	struct store *store = xcalloc(1, sizeof(*store));

	store->dir = xstrdup(dir);
	store->lock = store_lock(dir);

	const int rc = store->lock < 0 ? store->lock : open_locked(store);

	if (rc < 0) {
		store_close(store);
		return fail_within(rc, "state directory %s", dir);
	}
	*ret = store;
	return 0;
}

void store_close(struct store *store)
{
	if (!store)
		return;
	store_abort(store);
	mdb_env_close(store->env);
	if (store->lock >= 0)
		store_unlock(store->lock);
	free(store->dir);
	free(store);
}

const char *store_directory(const struct store *store)
{
	return store->dir;
}

static bool unseal_or_log(enum table table, MDB_val key, MDB_val value, struct record *ret)
{
	const bool sound = record_unseal(table, key, value, ret);

	if (!sound)
		log_error("the store's record %" PRIu64 " of %s is damaged and is ignored", ret->key,
			  table_names[table]);
	return sound;
}

int store_get(struct store *store, enum table table, uint64_t key, struct record *ret)
{
	uint64_t stored_key = htobe64(key);
	MDB_val name = { sizeof(stored_key), &stored_key }, value;
	int rc = begin_reading(store);

	if (rc == MDB_SUCCESS)
		rc = mdb_get(store->txn, store->tables[table], &name, &value);
	if (rc == MDB_SUCCESS)
		return unseal_or_log(table, name, value, ret);
	return rc == MDB_NOTFOUND ? 0 : lmdb_check(rc, "read the store");
}

int store_scan(struct store *store, enum table table, uint64_t key, int (*visit)(struct record record, void *userdata),
	       void *userdata)
{
	uint64_t stored_key = htobe64(key);
	MDB_val name = { sizeof(stored_key), &stored_key }, value;
	MDB_cursor *cursor = NULL;
	struct record record;
	int rc = begin_reading(store), verdict = 0;

	if (rc == MDB_SUCCESS)
		rc = mdb_cursor_open(store->txn, store->tables[table], &cursor);
	if (rc == MDB_SUCCESS)
		rc = mdb_cursor_get(cursor, &name, &value, MDB_SET_RANGE);
	while (rc == MDB_SUCCESS &&
	       !(unseal_or_log(table, name, value, &record) && (verdict = visit(record, userdata))))
		rc = mdb_cursor_get(cursor, &name, &value, MDB_NEXT);
	mdb_cursor_close(cursor);
	return rc == MDB_SUCCESS || rc == MDB_NOTFOUND ? verdict : lmdb_check(rc, "read the store");
}

static int take_first(struct record record, void *ret)
{
	*(struct record *)ret = record;
	return 1;
}

int store_seek(struct store *store, enum table table, uint64_t key, struct record *ret)
{
	return store_scan(store, table, key, take_first, ret);
}

json_t *store_get_json(struct store *store, enum table table, uint64_t key)
{
	struct record record = { 0 };

	if (store_get(store, table, key, &record) <= 0)
		return NULL;
	return json_loadb(record.content, record.size, 0, NULL);
}

uint64_t store_get_meta(struct store *store, enum meta_key key)
{
	json_t *record = store_get_json(store, TABLE_META, key);
	const uint64_t value = json_count_at(record, "value");

	json_decref(record);
	return value;
}

uint64_t store_version(const struct store *store, enum table table)
{
	return store->changes[table] + store->losses;
}

static void note_change(struct store *store, enum table table, uint64_t key)
{
	store->changes[table]++;
	if (store->log)
		*vector_push(store->log) = (struct record_name){ table, key };
}

void store_put(struct store *store, enum table table, uint64_t key, const void *content, size_t size)
{
	uint64_t stored_key = htobe64(key);
	MDB_val name = { sizeof(stored_key), &stored_key }, value = { size + RECORD_CHECKSUM_BYTES };

	note_change(store, table, key);
	if (!begin_writing(store))
		return;

	/* Appending, where the key allows it, leaves pages full, not half full. */
	int rc = mdb_put(store->txn, store->tables[table], &name, &value, MDB_RESERVE | MDB_APPEND);

	if (rc == MDB_KEYEXIST) {
		value.mv_size = size + RECORD_CHECKSUM_BYTES;
		rc = mdb_put(store->txn, store->tables[table], &name, &value, MDB_RESERVE);
	}
	if (rc == MDB_SUCCESS)
		record_seal(table, key, content, size, value.mv_data);
	store->first_error = rc;
}

void store_put_json(struct store *store, enum table table, uint64_t key, json_t *value)
{
	byte_buffer text = { 0 };

	buffer_add_json_line(&text, value);
	store_put(store, table, key, text.items, text.count);
	vector_free(&text);
	json_decref(value);
}

void store_put_meta(struct store *store, enum meta_key key, uint64_t value)
{
	store_put_json(store, TABLE_META, key, json_pack("{s:I}", "value", (json_int_t)value));
}

void store_delete(struct store *store, enum table table, uint64_t key)
{
	uint64_t stored_key = htobe64(key);

	note_change(store, table, key);
	if (!begin_writing(store))
		return;

	const int rc = mdb_del(store->txn, store->tables[table], &(MDB_val){ sizeof(stored_key), &stored_key }, NULL);

	store->first_error = rc == MDB_NOTFOUND ? MDB_SUCCESS : rc;
}

void store_log_changes(struct store *store, record_names *log)
{
	store->log = log;
}

MDB_env *store_environment(const struct store *store)
{
	return store->env;
}

MDB_dbi store_table(const struct store *store, enum table table)
{
	return store->tables[table];
}

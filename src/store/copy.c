/* LMDB's own copy needs a snapshot, which it cannot keep for long without its lock file. So this goes through the
 * records in order, and goes back for those that change behind it. They are copied as they are, damaged or not. */
#include "store/copy.h"

#include <endian.h>

#include "store/record.h"

enum { BYTES_PER_STEP = 1 << 19 };

struct store_copy {
	struct store *store;
	MDB_env *env;
	MDB_dbi tables[TABLE_COUNT];
	struct record_name next; /* the table is TABLE_COUNT at the end */
	record_names changed;
};

struct step {
	struct store_copy *copy;
	MDB_txn *from, *to;
};

int store_copy_open(struct store *store, const char *dir, struct store_copy **ret)
{
	MDB_env *env;
	const int rc = lmdb_open(dir, MDB_NOLOCK | MDB_NOTLS | MDB_NOSYNC, &env);

	if (rc < 0)
		return rc;
	*ret = xcalloc(1, sizeof(**ret));
	**ret = (struct store_copy){ store, env };
	store_log_changes(store, &(*ret)->changed);
	return 0;
}

void store_copy_close(struct store_copy *copy)
{
	if (!copy)
		return;
	store_log_changes(copy->store, NULL);
	mdb_env_close(copy->env);
	vector_free(&copy->changed);
	free(copy);
}

static int copy_again(struct step step, struct record_name name)
{
	const struct record_name next = step.copy->next;
	uint64_t stored_key = htobe64(name.key);
	MDB_val key = { sizeof(stored_key), &stored_key }, value;

	if (name.table > next.table || (name.table == next.table && name.key >= next.key))
		return MDB_SUCCESS;

	int rc = mdb_get(step.from, store_table(step.copy->store, name.table), &key, &value);

	if (rc == MDB_SUCCESS)
		rc = mdb_put(step.to, step.copy->tables[name.table], &key, &value, 0);
	else if (rc == MDB_NOTFOUND)
		rc = mdb_del(step.to, step.copy->tables[name.table], &key, NULL);
	return rc == MDB_NOTFOUND ? MDB_SUCCESS : rc;
}

static int copy_onward(struct step step)
{
	struct record_name *next = &step.copy->next;
	uint64_t stored_key = htobe64(next->key);
	MDB_val key = { sizeof(stored_key), &stored_key }, value;
	MDB_cursor *from = NULL, *to = NULL;
	int rc = mdb_cursor_open(step.from, store_table(step.copy->store, next->table), &from);

	rc = rc ?: mdb_cursor_open(step.to, step.copy->tables[next->table], &to);
	rc = rc ?: mdb_cursor_get(from, &key, &value, MDB_SET_RANGE);
	for (size_t bytes = 0; rc == MDB_SUCCESS && bytes < BYTES_PER_STEP;) {
		bytes += key.mv_size + value.mv_size;
		rc = mdb_cursor_put(to, &key, &value, MDB_APPEND) ?: mdb_cursor_get(from, &key, &value, MDB_NEXT);
	}
	if (rc == MDB_SUCCESS) {
		memcpy(&stored_key, key.mv_data, MIN(key.mv_size, sizeof(stored_key)));
		next->key = be64toh(stored_key);
	} else if (rc == MDB_NOTFOUND) {
		*next = (struct record_name){ next->table + 1 };
		rc = MDB_SUCCESS;
	}
	mdb_cursor_close(from);
	mdb_cursor_close(to);
	return rc;
}

int store_copy_step(struct store_copy *copy)
{
	struct step step = { copy };
	int rc = mdb_txn_begin(store_environment(copy->store), NULL, MDB_RDONLY, &step.from);

	rc = rc ?: mdb_txn_begin(copy->env, NULL, 0, &step.to);
	for (size_t i = 0; i < TABLE_COUNT; i++)
		rc = rc ?: mdb_dbi_open(step.to, table_names[i], MDB_CREATE, &copy->tables[i]);
	VECTOR_FOREACH(name, &copy->changed)
		rc = rc ?: copy_again(step, *name);
	copy->changed.count = 0;
	rc = rc ?: copy_onward(step);
	if (rc == MDB_SUCCESS)
		rc = mdb_txn_commit(step.to);
	else
		mdb_txn_abort(step.to);
	mdb_txn_abort(step.from);
	return lmdb_check(rc, "copy the store") ?: copy->next.table < TABLE_COUNT;
}

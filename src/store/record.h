/* record.h - how the store lays its records out in LMDB. Shared by store.c and the checks that bypass it. */
#pragma once
#include <lmdb.h>

#include "common/vector.h"
#include "store/store.h"

enum { STORE_FORMAT = 1 };

#define STORE_DATA_FILE "data.mdb"

/* A key is 8 bytes, big-endian. A value is its content, then the CRC-32 of table, key and content, little-endian. */
enum { RECORD_CHECKSUM_BYTES = 4 };

extern const char *const table_names[TABLE_COUNT];

void record_seal(enum table table, uint64_t key, const void *content, size_t size, void *value);
/* False if the record is damaged. */
bool record_unseal(enum table table, MDB_val key, MDB_val value, struct record *ret);

int lmdb_check(int rc, const char *action);
/* flags are those of mdb_env_open. */
int lmdb_open(const char *dir, unsigned flags, MDB_env **ret);

struct record_name {
	enum table table;
	uint64_t key;
};

typedef VECTOR(struct record_name) record_names;

/* For copy.c. Each put and delete from now on adds to log; NULL ends that. */
void store_log_changes(struct store *store, record_names *log);
MDB_env *store_environment(const struct store *store);
MDB_dbi store_table(const struct store *store, enum table table);

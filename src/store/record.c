#include "store/record.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <zlib.h>

#include "common/failure.h"

/* Address space only: the file grows as needed. This holds some billions of exponents. */
#define MAP_BYTES ((size_t)256 << 30)

const char *const table_names[TABLE_COUNT] = {
	[TABLE_META] = "meta",
	[TABLE_JOBS] = "jobs",
	[TABLE_JOB_STATES] = "job_states",
	[TABLE_FACTS] = "facts",
	[TABLE_CHECKPOINTS] = "checkpoints",
	[TABLE_HISTORY] = "history",
	[TABLE_LISTINGS] = "listings",
};

static uint32_t checksum(enum table table, uint64_t key, const void *content, size_t size)
{
	const uint64_t stored_key = htobe64(key);
	const uLong head = crc32_z(table, (const Bytef *)&stored_key, sizeof(stored_key));

	return htole32(size > 0 ? crc32_z(head, content, size) : head);
}

void record_seal(enum table table, uint64_t key, const void *content, size_t size, void *value)
{
	const uint32_t sum = checksum(table, key, content, size);

	memcpy(mempcpy(value, content, size), &sum, sizeof(sum));
}

bool record_unseal(enum table table, MDB_val key, MDB_val value, struct record *ret)
{
	uint64_t stored_key = 0;
	uint32_t sum;

	memcpy(&stored_key, key.mv_data, MIN(key.mv_size, sizeof(stored_key)));
	*ret = (struct record){ .key = be64toh(stored_key), .content = value.mv_data };
	if (key.mv_size != sizeof(stored_key) || value.mv_size < sizeof(sum))
		return false;
	ret->size = value.mv_size - sizeof(sum);
	memcpy(&sum, ret->content + ret->size, sizeof(sum));
	return sum == checksum(table, ret->key, ret->content, ret->size);
}

int lmdb_check(int rc, const char *action)
{
	if (rc == MDB_SUCCESS)
		return 0;
	if (rc == MDB_MAP_FULL)
		return fail(-ENOSPC, "cannot %s: the store has reached its limit of %zu GiB", action, MAP_BYTES >> 30);
	if (rc == EIO) /* LMDB's word for a short write */
		return fail(-ENOSPC, "cannot %s: the disk is full or failing", action);
	return fail(rc > 0 ? -rc : -EBADMSG, "cannot %s: %s", action, mdb_strerror(rc));
}

int lmdb_open(const char *dir, unsigned flags, MDB_env **ret)
{
	MDB_env *env = NULL;
	int rc = mdb_env_create(&env), fd;

	if (rc == MDB_SUCCESS)
		rc = mdb_env_set_mapsize(env, MAP_BYTES);
	if (rc == MDB_SUCCESS)
		rc = mdb_env_set_maxdbs(env, TABLE_COUNT);
	if (rc == MDB_SUCCESS)
		rc = mdb_env_open(env, dir, flags, 0666);
	if (rc == MDB_SUCCESS && mdb_env_get_fd(env, &fd) == MDB_SUCCESS)
		fcntl(fd, F_SETFD, FD_CLOEXEC); /* LMDB leaves this one to be inherited. */
	if (rc == MDB_SUCCESS)
		*ret = env;
	else
		mdb_env_close(env);
	return lmdb_check(rc, "open the store");
}

#include "daemon/directories.h"

#include <ctype.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"
#include "common/protocol.h"

void directories_fill_defaults(struct config *config)
{
	if (!config->state_dir)
		config->state_dir = xstrdup(DEFAULT_STATE_DIR);
	if (!config->socket)
		config->socket = xstrdup(DEFAULT_SOCKET);
}

static char *xdg_directory(const char *variable, const char *below_home)
{
	const char *base = getenv(variable), *home = getenv("HOME");

	if (base && *base == '/')
		return xasprintf("%s/" PACKAGE_NAME, base);
	return home && *home ? xasprintf("%s/%s/" PACKAGE_NAME, home, below_home) : NULL;
}

char *directory_for_cache(const char *fallback)
{
	char *path = xdg_directory("XDG_CACHE_HOME", ".cache");
	struct statvfs volume;

	if (path && directory_make(path) == 0 && access(path, W_OK | X_OK) == 0 && statvfs(path, &volume) == 0 &&
	    !(volume.f_flag & ST_NOEXEC))
		return path;
	free(path);
	return xasprintf("%s/cache", fallback);
}

char *directory_for_run(const job_list *jobs, const char *shard)
{
	char *base = xdg_directory("XDG_STATE_HOME", ".local/state");
	uint8_t digest[SHA256_DIGEST_SIZE];
	char label[41], hex[17] = "";
	struct sha256_ctx hash;

	if (!base)
		return NULL;
	sha256_init(&hash);
	VECTOR_FOREACH(job, jobs)
		sha256_update(&hash, strlen(job->text) + 1, (const uint8_t *)job->text);
	sha256_digest(&hash, sizeof(digest), digest);
	base16_encode_update(hex, sizeof(hex) / 2, digest);
	snprintf(label, sizeof(label), "%s", jobs->items->text);
	for (char *c = label; *c; c++)
		if (!isalnum((unsigned char)*c) && *c != '.')
			*c = '-';

	char *path = xasprintf("%s/%s-%s%s%s", base, label, hex, shard ? "-shard-" : "", shard ?: "");

	if (shard && strchr(shard, '/'))
		*strrchr(path, '/') = '-';
	free(base);
	return path;
}

void directory_warn_if_remote(const char *state_dir)
{
	static const struct {
		uint32_t magic;
		const char *name;
	} remote[] = {
		{ 0x6969, "NFS" },      { 0xff534d42, "CIFS" },   { 0xfe534d42, "SMB" },  { 0x0bd00bd0, "Lustre" },
		{ 0x47504653, "GPFS" }, { 0x19830326, "BeeGFS" }, { 0x00c36400, "Ceph" },
	};
	struct statfs volume;

	for (size_t i = 0; i < ARRAY_LENGTH(remote) && statfs(state_dir, &volume) == 0; i++)
		if ((uint32_t)volume.f_type == remote[i].magic)
			log_warning("%s is on %s, where LMDB is not safe: give --state-dir a local disk", state_dir,
				    remote[i].name);
}

#include "common/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/util.h"

int file_read(const char *path, size_t limit, char **ret, size_t *ret_size)
{
	FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
	size_t size = 0, capacity = 0;
	char *data = NULL;
	int rc = 0;

	if (!file)
		return fail_errno("cannot open %s", path);
	do { /* A pipe has no size to ask for. */
		capacity = MIN(MAX(2 * capacity, 4096), limit + 1);
		data = xreallocarray(data, capacity + 1, 1);
		size += fread(data + size, 1, capacity - size, file);
	} while (size == capacity && size <= limit);
	if (ferror(file))
		rc = fail_errno("cannot read %s", path);
	else if (size > limit)
		rc = fail(-EFBIG, "%s is larger than the limit of %zu bytes", path, limit);
	if (file != stdin)
		fclose(file);
	if (rc < 0) {
		free(data);
		return rc;
	}
	data[size] = '\0';
	*ret = data;
	*ret_size = size;
	return 0;
}

static int write_synced(const char *path, const struct iovec *parts, size_t count)
{
	FILE *file = fopen(path, "we");
	int rc = 0;

	if (!file)
		return fail_errno("cannot create %s", path);
	for (size_t i = 0; i < count; i++)
		fwrite(parts[i].iov_base, 1, parts[i].iov_len, file);
	if (ferror(file) || fflush(file) != 0 || fsync(fileno(file)) < 0)
		rc = fail_errno("cannot write %s", path);
	fclose(file);
	return rc;
}

bool file_same_version(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       memcmp(&a->st_mtim, &b->st_mtim, sizeof(a->st_mtim)) == 0;
}

int file_check_unchanged(const char *path, const struct stat *version)
{
	struct stat now = { 0 };

	stat(path, &now);
	return file_same_version(version, &now) ? 0 : fail(-EAGAIN, "%s is being changed", path);
}

int file_replace(const char *path, const struct iovec *parts, size_t count)
{
	return file_replace_version(path, NULL, parts, count);
}

static int rename_over(const char *temporary, const char *path)
{
	return rename(temporary, path) < 0 ? fail_errno("cannot replace %s", path) : 0;
}

/* Renaming can wait long for the disk. A write to the old file in that time shows through a second link to it. */
static int rename_over_version(const char *temporary, const char *path, const struct stat *version)
{
	char *former = xasprintf("%s.old", temporary);
	const bool is_linked = link(path, former) == 0;
	int rc = file_check_unchanged(path, version) ?: rename_over(temporary, path);

	if (rc == 0 && is_linked && file_check_unchanged(former, version) < 0)
		rc = rename_over(former, path) ?: fail(-EAGAIN, "%s is being changed", path);
	unlink(former);
	free(former);
	return rc;
}

int file_replace_version(const char *path, const struct stat *version, const struct iovec *parts, size_t count)
{
	char *temporary = xasprintf("%s.%d.tmp", path, gettid());
	int rc = write_synced(temporary, parts, count);

	if (rc == 0)
		rc = version ? rename_over_version(temporary, path, version) : rename_over(temporary, path);
	if (rc == 0)
		rc = directory_sync(dirname(temporary));
	else
		unlink(temporary);
	free(temporary);
	return rc;
}

int file_copy(const char *source, const char *path)
{
	struct iovec contents = { 0 };
	int rc = file_read(source, SIZE_MAX / 4, (char **)&contents.iov_base, &contents.iov_len);

	if (rc < 0)
		return rc;
	rc = file_replace(path, &contents, 1);
	free(contents.iov_base);
	return rc;
}

int directory_sync(const char *path)
{
	const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const int rc = fd < 0 || fsync(fd) < 0 ? fail_errno("cannot sync %s", path) : 0;

	if (fd >= 0)
		close(fd);
	return rc;
}

int directory_make(const char *path)
{
	char *prefix = xasprintf("%s/", path);
	int rc = 0;

	for (char *slash = strchr(prefix + 1, '/'); slash && rc == 0; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(prefix, 0777) < 0 && errno != EEXIST)
			rc = fail_errno("cannot create %s", prefix);
		*slash = '/';
	}
	free(prefix);
	return rc;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status, (void)type, (void)position;
	return remove(path);
}

int directory_remove(const char *path)
{
	if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
		return fail_errno("cannot remove %s", path);
	return 0;
}

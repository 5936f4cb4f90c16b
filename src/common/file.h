/* file.h - whole files and directories. */
#pragma once
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* Whether a write failed because the disk takes no more, which may pass. */
static inline bool disk_is_full(int rc)
{
	return rc == -ENOSPC || rc == -EDQUOT || rc == -EFBIG || rc == -EROFS;
}

/* Reads all of path ("-" is standard input), and adds a NUL that *ret_size does not count. The caller frees *ret.
 * -EFBIG past limit bytes. */
int file_read(const char *path, size_t limit, char **ret, size_t *ret_size);

/* Replaces path with the parts, joined. On success they are on disk; a failure or a crash leaves the old file or the
 * new one, whole. */
int file_replace(const char *path, const struct iovec *parts, size_t count);

/* The same, but -EAGAIN if at the last moment path is no longer as version has it. A zeroed one stands for no file. */
int file_replace_version(const char *path, const struct stat *version, const struct iovec *parts, size_t count);
int file_check_unchanged(const char *path, const struct stat *version);
bool file_same_version(const struct stat *a, const struct stat *b);

/* As file_replace, with the contents of the file at source. */
int file_copy(const char *source, const char *path);

/* Makes the latest changes to a directory's entries durable. */
int directory_sync(const char *path);
/* Creates path and its parents, as needed. */
int directory_make(const char *path);
/* Removes path and all below it, following no link. A missing path is no failure. */
int directory_remove(const char *path);

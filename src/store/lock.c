#include "store/lock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/file.h"
#include "common/util.h"

/* A process that was just killed holds its lock until the kernel has cleaned up after it. */
#define PATIENCE_SECONDS 0.5

int store_lock(const char *dir)
{
	int rc = directory_make(dir);

	if (rc < 0)
		return rc;

	char *path = xasprintf("%s/lock", dir);
	const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	const double deadline = monotonic_seconds() + PATIENCE_SECONDS;

	if (fd < 0)
		rc = fail_errno("cannot open %s", path);
	while (rc == 0 && flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			rc = fail_errno("cannot lock %s", path);
		else if (monotonic_seconds() > deadline)
			rc = fail(-EBUSY, "another perfectd is using it");
		sleep_seconds(0.01);
	}
	free(path);
	if (rc < 0 && fd >= 0)
		close(fd);
	return rc < 0 ? rc : fd;
}

bool store_lock_is_marked(int lock)
{
	return lseek(lock, 0, SEEK_END) > 0;
}

int store_lock_mark(int lock)
{
	if (!store_lock_is_marked(lock) && ftruncate(lock, 1) < 0)
		return fail_errno("cannot mark the lock file");
	return 0;
}

#include "store/lock.h"

#include <fcntl.h>
#include <signal.h>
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

static volatile sig_atomic_t marked_lock = -1;

void store_unlock(int lock)
{
	if (marked_lock == lock)
		marked_lock = -1;
	close(lock);
}

enum lock_mark store_lock_read_mark(int lock)
{
	const off_t length = lseek(lock, 0, SEEK_END);

	return CLAMP(length, LOCK_FRESH, LOCK_SUSPECT);
}

void store_lock_mark_suspect(int lock)
{
	(void)!ftruncate(lock, LOCK_SUSPECT);
}

static void mark_crash(int signal)
{
	store_lock_mark_suspect(marked_lock);
	raise(signal);
}

int store_lock_mark(int lock)
{
	const struct sigaction once = { .sa_handler = mark_crash, .sa_flags = SA_RESETHAND };

	marked_lock = lock;
	sigaction(SIGBUS, &once, NULL);
	sigaction(SIGSEGV, &once, NULL);
	if (store_lock_read_mark(lock) != LOCK_USED && ftruncate(lock, LOCK_USED) < 0)
		return fail_errno("cannot mark the lock file");
	return 0;
}

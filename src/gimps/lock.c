#include "gimps/lock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/util.h"

void lock_token_init(struct lock_token *token, const char *directory)
{
	*token = (struct lock_token){ xasprintf("%s/.perfectd-token", directory), -1 };
}

static void let_go(struct lock_token *token)
{
	if (token->fd >= 0)
		close(token->fd);
	token->fd = -1;
}

void lock_token_close(struct lock_token *token)
{
	let_go(token);
	free(token->path);
}

static bool is_token(const struct lock_token *token, const char *path)
{
	struct stat ours, other;

	return token->fd >= 0 && fstat(token->fd, &ours) == 0 && lstat(path, &other) == 0 &&
	       ours.st_dev == other.st_dev && ours.st_ino == other.st_ino;
}

int lock_token_hold(struct lock_token *token)
{
	if (is_token(token, token->path))
		return 0;
	let_go(token);
	token->fd = open(token->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
	if (token->fd < 0)
		return fail_errno("cannot create %s", token->path);
	if (flock(token->fd, LOCK_EX | LOCK_NB) == 0)
		return 0;

	const int rc = errno == EWOULDBLOCK ? fail(-EBUSY, "another perfectd holds %s", token->path)
					    : fail_errno("cannot lock %s", token->path);

	let_go(token);
	return rc;
}

int lock_take(const struct lock_token *token, const char *path)
{
	char *lock = xasprintf("%s.lck", path);
	int rc = link(token->path, lock) == 0 ? 0 : fail_errno("cannot create %s", lock);

	if (rc == -EEXIST && is_token(token, lock))
		rc = 0;
	else if (rc == -EEXIST)
		rc = fail(-EAGAIN, "waiting for %s; if the program that made it has died, delete it", lock);
	free(lock);
	return rc;
}

void lock_remove_if_ours(const struct lock_token *token, const char *lock)
{
	if (is_token(token, lock))
		unlink(lock);
}

void lock_release(const struct lock_token *token, const char *path)
{
	char *lock = xasprintf("%s.lck", path);

	lock_remove_if_ours(token, lock);
	free(lock);
}

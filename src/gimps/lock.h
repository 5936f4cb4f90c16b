/* lock.h - the F.lck files by which GIMPS programs share a file F.
 *
 * Such a lock names no owner, so nobody may break one. Ours are hard links to a token that stays in the directory: one
 * that our own crash left is known by its inode. Nothing here waits. */
#pragma once
#include <stdbool.h>

struct lock_token {
	char *path;
	int fd; /* -1 until it is held */
};

void lock_token_init(struct lock_token *token, const char *directory);
void lock_token_close(struct lock_token *token);

/* Makes sure that the token exists and is ours alone. -EBUSY: another perfectd serves the directory. */
int lock_token_hold(struct lock_token *token);

/* Locks the file at path. -EAGAIN: someone else has it. */
int lock_take(const struct lock_token *token, const char *path);
void lock_release(const struct lock_token *token, const char *path);

/* Removes the file if it is one of our locks. */
void lock_remove_if_ours(const struct lock_token *token, const char *lock);

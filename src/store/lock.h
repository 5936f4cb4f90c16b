/* lock.h - the file that keeps a second process out of a state directory. Once a store exists beside it, the file is
 * marked, so that a lost or emptied database is never taken for a new one. */
#pragma once

/* Creates dir if need be. Returns a descriptor that holds the lock until store_unlock; -EBUSY if another does. */
int store_lock(const char *dir);

void store_unlock(int lock);

/* The mark is the file's length, which can be set on a full disk and in a signal handler. */
enum lock_mark {
	LOCK_FRESH,
	LOCK_USED,
	/* The holder died of a bad address, or a write failed. Pages have fields that only a write looks at, so the
	 * store may be why. */
	LOCK_SUSPECT,
};

enum lock_mark store_lock_read_mark(int lock);
/* Sets LOCK_USED, and arranges for a crash to set LOCK_SUSPECT. */
int store_lock_mark(int lock);
void store_lock_mark_suspect(int lock);

/* lock.h - the file that keeps a second process out of a state directory. Once a store exists beside it, the file is
 * marked, so that a lost or emptied database is never taken for a new one. */
#pragma once
#include <stdbool.h>

/* Creates dir if need be. Returns a descriptor that holds the lock until it is closed; -EBUSY if another does. */
int store_lock(const char *dir);

bool store_lock_is_marked(int lock);
int store_lock_mark(int lock);

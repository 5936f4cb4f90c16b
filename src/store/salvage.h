/* salvage.h - makes a new store from the sound records of a damaged one. */
#pragma once
#include "store/inspect.h"

/* Has the stored jobs look at their exponents again, and keeps a damaged file as data.mdb.damaged-*. The caller
 * holds the lock. */
int store_rebuild(const char *dir, bool is_damaged, struct store_census *census);

/* Takes the lock and reads the whole store. If anything is damaged, rebuilds it and returns 1; else 0. */
int store_salvage(const char *dir, struct store_census *ret);

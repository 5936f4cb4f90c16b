/* salvage.h - `perfectd check-store`. */
#pragma once
#include "store/inspect.h"

/* Reads the whole store. If anything is damaged, builds a new one from what is sound, keeps the old file beside it as
 * data.mdb.damaged-TIME, and returns 1; else 0. */
int store_salvage(const char *dir, struct store_census *ret);

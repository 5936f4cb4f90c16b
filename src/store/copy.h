/* copy.h - copies a store a few milliseconds at a time, while it is being changed. */
#pragma once
#include "store/store.h"

struct store_copy;

/* Begins a database file in dir, which must be empty. A store has one copy under way at a time. */
int store_copy_open(struct store *store, const char *dir, struct store_copy **ret);
void store_copy_close(struct store_copy *copy); /* Accepts NULL. */

/* Call between the store's transactions. 1 if there is more to do. After 0 the file holds what the store holds now,
 * though it need not be on disk. */
int store_copy_step(struct store_copy *copy);

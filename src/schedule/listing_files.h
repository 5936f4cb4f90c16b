/* listing_files.h - bounds what STATE_DIR/listings holds for jobs that are gone. */
#pragma once
#include "store/store.h"

/* The listings that no stored job asks for stay as a cache: the newest hundred, up to a GB together. Removes the
 * others, with their facts. */
void listing_files_prune(struct store *store);

/* facts_cache.h - the facts that were read last, for as long as the store holds the same. Each job in view looks at its
 * exponent at every turn, and a record with thousands of ranges takes far longer to decode than to plan from. */
#pragma once
#include "store/facts.h"
#include "store/store.h"

struct facts_cache;

struct facts_cache *facts_cache_new(struct store *store);
void facts_cache_free(struct facts_cache *cache); /* Accepts NULL. */

/* As facts_load, but the cache owns *ret, which is valid until the next call. */
int facts_cache_get(struct facts_cache *cache, uint64_t p, const struct facts **ret);

#include "schedule/facts_cache.h"

#include "store/facts_record.h"

enum { ENTRIES = 64 };

struct entry {
	struct facts facts; /* the exponent is 0 if there are none */
	uint64_t version;
};

struct facts_cache {
	struct store *store;
	struct entry entries[ENTRIES];
};

struct facts_cache *facts_cache_new(struct store *store)
{
	struct facts_cache *cache = xcalloc(1, sizeof(*cache));

	cache->store = store;
	return cache;
}

void facts_cache_free(struct facts_cache *cache)
{
	for (size_t i = 0; cache && i < ENTRIES; i++)
		facts_clear(&cache->entries[i].facts);
	free(cache);
}

int facts_cache_get(struct facts_cache *cache, uint64_t p, const struct facts **ret)
{
	const uint64_t version = store_version(cache->store, facts_table(p));
	struct entry *entry = &cache->entries[p / 2 % ENTRIES];
	int rc = 0;

	if (entry->facts.exponent != p || entry->version != version) {
		facts_clear(&entry->facts);
		rc = facts_load(cache->store, p, &entry->facts);
		entry->version = version;
	}
	if (rc < 0)
		entry->facts.exponent = 0;
	*ret = &entry->facts;
	return rc;
}

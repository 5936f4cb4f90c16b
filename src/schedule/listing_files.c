#include "schedule/listing_files.h"

#include "common/failure.h"
#include "common/log.h"
#include "divisors/block.h"
#include "plan/listing.h"

enum {
	SPARE_LISTINGS_MAX = 100,
	SPARE_BYTES_MAX = 1000000000,
};

/* False if a job cannot be read, and so any listing may be in use. */
static bool mark_wanted(struct store *store, const listing_infos *listings, bool *wanted)
{
	struct record record = { 0 };
	int rc;

	while ((rc = store_seek(store, TABLE_JOBS, record.key + 1, &record)) > 0) {
		char *text = xasprintf("%.*s", (int)record.size, record.content);
		struct job job;

		rc = job_parse(text, false, &job);
		free(text);
		if (rc < 0)
			break;
		listing_prepare(&job, record.key);
		for (size_t i = 0; i < listings->count && job.brief; i++)
			wanted[i] |= listings->items[i].listing == job.exponents.items->first;
		job_clear(&job);
	}
	return rc == 0;
}

static int compare_ages(const void *left, const void *right)
{
	const struct listing_info *a = left, *b = right;

	return (a->changed < b->changed) - (a->changed > b->changed);
}

static bool exceeds_limits(size_t count, uint64_t bytes)
{
	return count > SPARE_LISTINGS_MAX || bytes > SPARE_BYTES_MAX;
}

static void remove_spares(struct store *store, listing_infos *listings, const bool *wanted)
{
	size_t count = 0, dropped = 0;
	uint64_t bytes = 0;

	for (size_t i = 0; i < listings->count; i++) {
		const struct listing_info info = listings->items[i];

		if (wanted[i])
			continue;
		if (exceeds_limits(count + 1, bytes + info.bytes)) {
			store_delete(store, TABLE_LISTINGS, info.listing);
			listings->items[dropped++] = info;
		} else {
			count++;
			bytes += info.bytes;
		}
	}

	/* If the disk is too full for this, the files go all the same: a reader mends facts whose files are lost. */
	store_commit(store);
	for (size_t i = 0; i < dropped; i++)
		if (blocks_remove(store_directory(store), listings->items[i].listing) < 0)
			log_warning("%s", failure_text());
}

void listing_files_prune(struct store *store)
{
	listing_infos listings = blocks_list(store_directory(store));
	bool *wanted = xcalloc(listings.count + 1, sizeof(*wanted));
	uint64_t bytes = 0;

	VECTOR_FOREACH(info, &listings)
		bytes += info->bytes;
	if (listings.count > 0 && exceeds_limits(listings.count, bytes)) {
		qsort(listings.items, listings.count, sizeof(*listings.items), compare_ages);
		if (mark_wanted(store, &listings, wanted))
			remove_spares(store, &listings, wanted);
	}
	vector_free(&listings);
	free(wanted);
}

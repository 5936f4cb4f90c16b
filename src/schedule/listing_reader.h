/* listing_reader.h - the result lines of a listing, in order and a few thousand at a time. */
#pragma once
#include "divisors/block.h"
#include "job/job.h"
#include "store/store.h"

/* A zeroed reader is at the beginning. */
struct listing_reader {
	struct block block;
	size_t taken; /* of its rows */
};

bool listing_reader_is_done(const struct listing_reader *reader, const struct job *job);

/* 1 if there is something to take, or 0 if the listing has not come further. If its next file is lost or damaged, the
 * store forgets that the places from there on were done. */
int listing_reader_fill(struct listing_reader *reader, struct store *store, uint64_t listing);

/* Appends lines as feed_read does. */
void listing_reader_take(struct listing_reader *reader, const struct job *job, bool found_only, bool as_text,
			 json_t *lines);

void listing_reader_clear(struct listing_reader *reader);

/* feed.h - result lines, read from the store at the pace of whoever takes them. */
#pragma once
#include "schedule/queue.h"

enum feed_status {
	FEED_MORE,    /* call again */
	FEED_WAITING, /* for a job to get further */
	FEED_ENDED,
};

struct feed;

/* The results of the jobs, one job after the other, each by ascending exponent. With found_only, just the factors and
 * primes. Orders and residues come many lines to a string, written out as text or else as JSON. */
struct feed *feed_of_jobs(struct queue *queue, struct queued_job *const *jobs, size_t count, bool found_only,
			  bool as_text);
/* All that the store holds on the exponents, which it takes over; an empty set means every exponent. */
struct feed *feed_of_store(struct queue *queue, exponent_set *exponents, bool found_only);
void feed_free(struct feed *feed); /* Accepts NULL. */

/* Appends the lines of a bounded number of exponents. Returns an enum feed_status. A job that is parked or removed
 * gives -ECANCELED, once, and the feed goes on with the next. */
int feed_read(struct feed *feed, json_t *lines);

/* shard.h - splits jobs among machines that never talk to each other. The split depends on the jobs alone. */
#pragma once
#include "job/job_list.h"

struct shard {
	unsigned index, count; /* index < count */
};

/* Reads I/N. */
int shard_parse(const char *text, struct shard *ret);

/* Appends the shard's share, which may be nothing. The shares are disjoint, make up the whole, and cost about the same.
 */
int shard_take(struct shard shard, const job_list *whole, job_list *share);

/* What a shard's store keeps under META_SHARD, so that an import can tell what is missing. */
json_t *shard_describe(struct shard shard, const job_list *whole);

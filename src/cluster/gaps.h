/* gaps.h - what the store lacks of a job, told as jobs that would fill it in. */
#pragma once
#include "store/store.h"

/* Looks at the request's "job" for a short while, and appends a finding of the kind "gap" for each hole. With "others",
 * the bit levels of other programs count too. If there is more to look at, *ret has "from" and "open" for the next
 * request. -EINVAL if the job is bad. */
int gaps_request(struct store *store, const json_t *request, json_t *findings, json_t **ret);

/* merge.h - the daemon's side of `perfectctl import`. Merging the same thing again changes nothing. */
#pragma once
#include "store/store.h"

/* Merges the request's "facts" (of transfer.h) and "results" (lines of result files, each with its "line" number) in
 * one transaction. Appends to findings an object for each thing that was "refused" and for each "disagreement", with
 * that "kind" and a "message". Sets *ret to the counts of what was "new" and what was "known". */
int merge_request(struct store *store, const json_t *request, json_t *findings, json_t **ret);

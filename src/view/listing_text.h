/* listing_text.h - the result lines of `order` and `residues`, written without a JSON object for each. */
#pragma once
#include "divisors/block.h"
#include "job/job.h"

/* A new string with a line for each row: JSON that ends with the members of stamp, or text if that is NULL. With
 * found_only, just those that say that a number divides a Mersenne number of prime exponent. */
json_t *listing_text(const struct job *job, const struct row *rows, size_t count, bool found_only, const json_t *stamp);

/* survey.h - the whole store in a few numbers, for `perfectctl report`. */
#pragma once
#include <jansson.h>

#include "store/store.h"

struct survey;

struct survey *survey_new(struct store *store);
void survey_free(struct survey *survey); /* Accepts NULL. */

/* Reads a bounded number of exponents, and returns 1 while more remain. */
int survey_step(struct survey *survey);

/* columns  equal shares of the stored exponents: {first, last, exponents, factored, tested, covered}, where covered[b]
 *          sums the share of the candidates from 2^b to 2^(b+1) that each has had tried
 * levels   {bits, found, expected} for the factors from 2^bits to 2^(bits+1) in what has been covered
 * primes   the exponents that are proved
 * history  {hour, stages: [{stage, rate_unit, rate}]}: the mean rate over each of the latest hours with any work */
json_t *survey_result(struct survey *survey);

/* result.h - result lines, in the JSON that GIMPS takes. */
#pragma once
#include "store/facts.h"

/* A new line for exponent p: the fields, less "time", "job" and "run", between the exponent and the fields that every
 * line has. time is in seconds since 1970. */
json_t *result_line(uint64_t p, json_t *fields, int64_t time);

/* The line of one of facts.outcomes. */
json_t *result_of_outcome(const struct facts *facts, json_t *outcome);

/* A new array with every line that the facts support. */
json_t *results_of_facts(const struct facts *facts);

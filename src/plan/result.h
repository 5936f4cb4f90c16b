/* result.h - result lines, in the JSON that GIMPS takes. */
#pragma once
#include "store/facts.h"

/* Adds the fields that every line has. */
void result_stamp(json_t *line, int64_t time);

/* Adds the checksum that GIMPS asks of a stamped line for whole bit levels. */
void result_add_trial_checksum(json_t *line);

/* The line of one of facts.outcomes. */
json_t *result_of_outcome(const struct facts *facts, json_t *outcome);

/* The "divisor" line for one prime factor. */
json_t *result_of_divisor(uint64_t p, u128 q, int64_t time);

/* Appends a "divisor" line with the known prime factors that none of the lines lists, if there are any. */
void results_add_other_factors(const struct facts *facts, json_t *lines);

/* A new array with every line that the facts support. */
json_t *results_of_facts(const struct facts *facts);

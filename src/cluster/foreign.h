/* foreign.h - a GIMPS result line, in any program's dialect, as one of facts.others. */
#pragma once
#include "store/facts.h"

/* The line's exponent, which older programs put in quotes; 0 if it has none. */
uint64_t foreign_exponent(const json_t *line);

/* Checks the line, its factors with GMP, and keeps what we can use. *ret is NULL if that is nothing, as for ECM without
 * a factor. Converting the result again leaves it as it is. */
int foreign_result(const json_t *line, uint64_t p, json_t **ret);

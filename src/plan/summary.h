/* summary.h - where one exponent stands, for `perfectctl show`. */
#pragma once
#include "store/facts.h"

/* {exponent, verdict, trial_bits, factors, results} */
json_t *summary_of_facts(const struct facts *facts);

/* "prime", "probable prime", "composite", "disputed" or "unknown". */
const char *summary_verdict(const struct facts *facts);

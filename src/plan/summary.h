/* summary.h - where one exponent stands, for `perfectctl show`. */
#pragma once
#include "store/facts.h"

/* {exponent, verdict, trial_bits, factors, results} */
json_t *summary_of_facts(const struct facts *facts);

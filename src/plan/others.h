/* others.h - what other programs say about an exponent. It steers a search and is held against our own results, but
 * never becomes a result line of ours. */
#pragma once
#include "store/facts.h"

/* Whether they have a factor, or a test that says "composite" and none that says otherwise. */
bool others_rule_out(const struct facts *facts);

/* The highest bit level that they have finished, which in GIMPS mostly means those below too; at least 1. */
unsigned others_trial_depth(const struct facts *facts);

/* Their largest B1; 0 if they ran no P-1. */
uint64_t others_pm1_bound(const struct facts *facts);

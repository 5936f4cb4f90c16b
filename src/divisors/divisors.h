/* divisors.h - the tasks that fix the divisor and ask for the exponent. docs/divisors.md tells how.
 *
 * Each takes one item of a listing (plan/listing.h): its exponent is the listing's id, its k are places, and the member
 * "job" of its options is the job's text. They write blocks, and report the places that those cover. */
#pragma once
#include "search/task.h"

extern const struct task_kind divisors_task; /* also reports its factors, under their own exponents */
extern const struct task_kind residues_task;
extern const struct task_kind order_task;

/* About how long the order of a prime of that size takes on one core. */
double order_seconds(double size);

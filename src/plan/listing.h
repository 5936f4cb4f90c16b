/* listing.h - plans `divisors`, `residues` and `order`.
 *
 * These list something for each of a job's numbers, at up to millions of lines a second. Such a listing is scheduled as
 * if it were one exponent whose k are the places of job/numbers.h. Its facts say which places are done, and its lines
 * are in the files of divisors/block.h. */
#pragma once
#include "plan/plan.h"

extern const struct stage divisors_stage, residues_stage, order_stage;
extern const struct planner listing_planner, divisors_planner;

/* Call before planning any job. If it is to be a listing, its exponents give way to the listing's id, and its brief
 * becomes the options of its tasks. Jobs that ask the same get the same id, unless they say `again`. */
void listing_prepare(struct job *job, uint64_t job_id);

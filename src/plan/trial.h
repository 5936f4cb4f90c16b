/* trial.h - plans trial factoring, for `factor` and as a stage of `search`. */
#pragma once
#include "plan/plan.h"

extern const struct stage trial_stage;
extern const struct planner factor_planner;

/* The bit level to which GIMPS factors on GPUs, continued to all p. */
unsigned trial_usual_depth(uint64_t p);

/* As planner.next, for the candidates from 2^low_bits to 2^high_bits, up to the first level with a factor. */
bool trial_next(const struct plan *plan, const struct facts *facts, unsigned low_bits, unsigned high_bits,
		struct step *step);

/* The same for a range of k. */
bool trial_next_gap(const struct plan *plan, const struct facts *facts, struct k_range wanted, bool stop_at_factor,
		    struct step *step);

/* The greatest b such that every candidate below 2^b has been tried; at least 1. */
unsigned trial_depth(const struct facts *facts);

/* Appends a result line for each stretch that has been covered. */
void trial_all_results(const struct facts *facts, json_t *lines);

/* prp.h - the Fermat test to base 3, of Mp or of what known factors leave of it.
 *
 * Options:
 *   "iterations"      stop after so many squarings, at most p, and give no verdict
 *   "known-factors"   decimal strings whose least common multiple is a proper divisor of Mp
 *   "proof"           save what a proof of this power needs, if the run starts from the beginning
 * With a proof, the outcome comes with a state from which proof_task goes on. */
#pragma once
#include "search/task.h"

extern const struct task_kind prp_task;

double prp_squarings_left(const struct task_item *item);

bool prp_state_awaits_proof(const json_t *state);

/* proof.h - makes the proof of one of our PRP tests. */
#pragma once
#include "search/task.h"

/* Goes on from the state that prp_task left, with that run's outcome as the option "verdict". Builds the proof,
 * verifies it, publishes it below STATE_DIR/proofs, and reports the outcome again with a "proof" member. If there can
 * be no proof, that is logged and the outcome stays as it is. A task that is stopped starts over. */
extern const struct task_kind proof_task;

double proof_squarings_left(const struct task_item *item);

/* The name below STATE_DIR/proofs, which the caller frees. */
char *proof_file_name(uint64_t p, unsigned power, size_t known_factors);

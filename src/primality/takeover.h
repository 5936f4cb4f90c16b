/* takeover.h - turns the checkpoint of a test that PRPLL began into one of ours, with the residues for its proof.
 *
 * The task has the slot and the options of the test, which goes on from the state that it leaves. A PRP checkpoint must
 * pass its Gerbicz check here; a Lucas-Lehmer one gets the Jacobi check when the test starts. Whatever cannot be used
 * is logged and redone. PRPLL's files are only read. */
#pragma once
#include "search/task.h"

extern const struct task_kind takeover_task;

/* The state from which the task starts: the checkpoints are the files in folder that match the pattern. */
json_t *takeover_state(const char *folder, const char *pattern);
bool state_awaits_takeover(const json_t *state);

double takeover_squarings_left(const struct task_item *item);

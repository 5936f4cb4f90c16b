/* ll.h - the Lucas-Lehmer test: s_0 = 4, s_i = s_(i-1)^2 - 2, and Mp is prime exactly if it divides s_(p-2).
 *
 * Options:
 *   "iterations"   stop after so many steps, at most p - 2, and give no verdict
 *   "shift"        by how many bits s_0 is rotated, mod p; random if it is left out */
#pragma once
#include "search/task.h"

extern const struct task_kind ll_task;
extern const struct task_kind ll_check_task; /* takes over a last step and check that were left to the host */

double ll_squarings_left(const struct task_item *item);

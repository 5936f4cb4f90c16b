/* cert.h - certifies someone's proof for a server: squares a given value, and reports the hash of the result.
 *
 * The value is in a file of the state directory. One task squares it; a second one, from the stored state, deletes the
 * file and reports. Options: "file", "squarings", and an "aid" for the outcome to carry. */
#pragma once
#include "search/task.h"

extern const struct task_kind cert_task;

double cert_squarings_left(const struct task_item *item);

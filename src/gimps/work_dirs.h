/* work_dirs.h - serves the directories in which AutoPrimeNet, or a person, keeps GIMPS work files.
 *
 * They are polled, which works on every file system, and no lock is ever waited for. Trouble with one file is noted and
 * tried again, while the jobs that are known go on. */
#pragma once
#include "schedule/scheduler.h"

struct work_dirs;

/* Serves the directories of the scheduler's config as it is now. Open them anew after a reload. */
struct work_dirs *work_dirs_open(struct scheduler *scheduler);
void work_dirs_close(struct work_dirs *dirs); /* Accepts NULL. */

/* Does what is due. Call it several times a second. Accepts NULL. */
void work_dirs_poll(struct work_dirs *dirs);

/* Appends to the array what needs the user's attention. Each note was logged when it arose. Accepts NULL. */
void work_dirs_add_notes(const struct work_dirs *dirs, json_t *notes);

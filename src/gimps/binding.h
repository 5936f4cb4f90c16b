/* binding.h - keeps one job in the queue for each piece of work that the work files name. */
#pragma once
#include "gimps/work_file.h"
#include "schedule/queue.h"

/* Adds the jobs that are missing, and follows the order of each file's lines. With is_complete, these are all the files
 * that there are, and jobs without a line leave the queue. */
int binding_update(struct queue *queue, struct work_file *const *files, size_t count, bool is_complete);

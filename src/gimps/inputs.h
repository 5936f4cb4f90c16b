/* inputs.h - what a work directory holds for its jobs besides their lines: the start values of certifications, and the
 * checkpoints of the program that worked there before us. */
#pragma once
#include "gimps/work_file.h"
#include "schedule/queue.h"

/* Passes these on to the jobs of the file's lines; doing so twice is harmless. Adds to remarks, under the path of a
 * file, what the user should know about it. */
int inputs_collect(struct queue *queue, const struct work_file *file, json_t *remarks);

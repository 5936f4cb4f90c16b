/* delivery.h - hands finished work over: results to the results file, proofs to proof/, and the lines out of the queue.
 *
 * What is to be done is first committed to the store, and each step sees whether it has been done. So after a crash at
 * any point the delivery is simply made again, and no result is lost or repeated. */
#pragma once
#include "gimps/work_file.h"
#include "schedule/queue.h"

/* Whether a delivery to the file was left unfinished, or the job of one of its lines is done. */
bool delivery_is_due(struct queue *queue, const struct work_file *file);

/* The caller holds the locks of the file, which has just been read, and of its results. */
int delivery_make(struct queue *queue, struct work_file *file);

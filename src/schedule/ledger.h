/* ledger.h - enters a worker's report in the store. */
#pragma once
#include "schedule/assignment.h"
#include "search/report.h"

/* Commits the report, the job's cursor and the work done in one transaction. On success, appends to events what is
 * news: objects whose "event" is "factor", "probable prime", "prime" or "fault". */
int ledger_commit(struct queue *queue, struct assignment *assignment, const struct report *report, json_t *events);

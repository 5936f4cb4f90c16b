/* ledger.h - the accounts of a task's items: what has been given out, what came back, and what is yet to report. */
#pragma once
#include "search/report.h"
#include "search/task.h"
#include "trial/batch.h"

struct ledger;

/* The items outlive the ledger. */
struct ledger *ledger_new(const struct task_item *items, size_t count);
void ledger_free(struct ledger *ledger); /* Accepts NULL. */

/* Fills an empty batch with what comes next among the candidates below 2^bits, and leaves it empty if all of those
 * have been given out. bits never falls from call to call. */
void ledger_fill(struct ledger *ledger, struct batch *batch, const struct sieve *sieve, double budget, unsigned bits);

/* Takes back a tested batch, in the order of filling. -EIO if one of its hits is no divisor. */
int ledger_settle(struct ledger *ledger, struct batch *batch, enum backend backend);

/* Whether a factor or the end of an item is yet to report. */
bool ledger_has_news(const struct ledger *ledger);

/* Moves what has been settled into the report. */
void ledger_report(struct ledger *ledger, struct report *report);

void ledger_progress(const struct ledger *ledger, struct task_progress *ret);

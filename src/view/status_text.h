/* status_text.h - the service's status, jobs and devices, for people. */
#pragma once
#include <jansson.h>
#include <stdio.h>

/* What is running, on one line: job, progress, rate and time left. With bar_width > 0 it begins with a progress bar.
 * It has no control character, and so can be a variable of sd_notify. The caller frees it. */
char *status_summary(const json_t *status, unsigned bar_width);

/* Of a job or a device, to a tenth. It rounds down, so that 100% means done. */
double percent_done(const json_t *object);

void status_print(FILE *out, const json_t *status);

void job_print_heading(FILE *out);
void job_print(FILE *out, const json_t *job);

/* A line for each device of an inventory, and for each note. */
void inventory_print(FILE *out, const json_t *inventory);

/* What plan_explain() gives. */
void plan_print(FILE *out, const json_t *plan);

/* The reply to "show". */
void exponent_print(FILE *out, const json_t *reply);

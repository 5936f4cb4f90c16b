/* work_line.h - the lines of GIMPS work files, such as Factor=AID,p,76,77, in every dialect. */
#pragma once
#include "job/job.h"

enum { FULLY_FACTORED_BITS = 99 }; /* the depth on a line that needs no more trial factoring */

/* Whether text begins as a work line does, with a keyword and '='. */
bool is_work_line(const char *text);

/* Fills the zeroed job, except for its text. */
int work_line_parse(const char *text, struct job *job);

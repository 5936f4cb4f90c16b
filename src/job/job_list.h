/* job_list.h - jobs from a command line or a file. A zeroed list is empty. */
#pragma once
#include "job/job.h"

typedef VECTOR(struct job) job_list;

/* Adds the job that the words make when they are joined. */
int job_list_add_words(job_list *jobs, char *const *words, size_t count);

/* Adds one job a line ("-" is standard input). Comments, [sections] and titles above the first job are passed over.
 * A failure names the line. */
int job_list_add_file(job_list *jobs, const char *path);

void job_list_free(job_list *jobs);

/* job_list.h - jobs from a command line or a file. A zeroed list is empty. */
#pragma once
#include "job/job.h"

typedef VECTOR(struct job) job_list;

int job_list_add(job_list *jobs, const char *text);
/* Adds the job that the words make when they are joined. */
int job_list_add_words(job_list *jobs, char *const *words, size_t count);

/* Adds one job a line ("-" is standard input). Comments, [sections] and titles above the first job are passed over.
 * A failure names the line. */
int job_list_add_file(job_list *jobs, const char *path);

/* Adds the job for those of its exponents that are in the range, or its trial factoring of k_begin <= k < k_end. */
int job_list_add_part(job_list *jobs, const struct job *whole, struct exponent_range range);
int job_list_add_piece(job_list *jobs, const struct job *whole, uint64_t p, u128 k_begin, u128 k_end);

/* Cuts a line of a file down to its job, in place; "" for a blank line, a comment or a [section]. */
const char *job_line_text(char *line);
/* Whether such a text, above the first job, is a heading. */
bool job_line_is_title(const char *line);

void job_list_free(job_list *jobs);

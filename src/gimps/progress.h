/* progress.h - the one-line files from which AutoPrimeNet tells the server how far a job has come.
 *
 * It looks for them under the names and in the formats of mfaktc's and PRPLL's checkpoints. Ours say whose they are,
 * and a file that does not is never replaced or removed. */
#pragma once
#include "job/job.h"

/* 0 < fraction <= 1 of the job's trial factoring or primality test is done, and took about that many seconds. */
int progress_write(const char *directory, const struct job *job, double fraction, double seconds);
void progress_remove(const char *directory, const struct job *job);

bool progress_is_ours(const char *path);

/* Where PRPLL keeps the checkpoints of a test, and the pattern of their names. The caller frees both. */
char *test_folder(const char *directory, const struct job *job);
char *test_pattern(const struct job *job);

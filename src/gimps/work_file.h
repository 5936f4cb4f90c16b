/* work_file.h - one GIMPS queue, such as worktodo.txt, with its drop box and its results file. The caller holds the
 * locks of the files that a function touches. */
#pragma once
#include <sys/stat.h>

#include "job/job.h"

struct work_line {
	size_t offset, length; /* in the file, with the line's end */
	struct job job;
	char *key; /* see work_key */
};

struct work_file {
	const char *directory;
	char *path, *add_path, *results_path;

	/* As last read. */
	char *bytes;
	size_t size;
	struct stat status;             /* zero if there was no file */
	VECTOR(struct work_line) lines; /* those that are jobs */
	json_t *first_lines;            /* a key -> the index of its first line */
	json_t *refusals;               /* the text of a line that is not -> where and why */
};

/* worker is "" for worktodo.txt, and "-0" for worktodo-0.txt. The directory's name must outlast the object. */
void work_file_init(struct work_file *file, const char *directory, const char *worker);
void work_file_clear(struct work_file *file);

/* A missing file is an empty one. */
int work_file_read(struct work_file *file);

/* Moves the lines of the drop box to the end of the file, which has just been read, and reads it again. */
int work_file_take_additions(struct work_file *file);

/* Removes the chosen lines from the file, which has just been read, and reads it again. No other byte changes. */
int work_file_remove(struct work_file *file, bool (*chosen)(const struct work_line *line, const void *context),
		     const void *context);

/* What a job computes, as text that the caller frees. It stays the same when AutoPrimeNet respells the line, gives it
 * an assignment id, or brings its notes on earlier factoring up to date. */
char *work_key(const struct job *job);

/* The first line for the job's work, or NULL. */
const struct work_line *work_file_find(const struct work_file *file, const struct job *job);

static inline uint64_t work_exponent(const struct job *job)
{
	return job->exponents.items->first;
}

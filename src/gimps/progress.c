#include "gimps/progress.h"

#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#include "common/directory_scan.h"
#include "common/file.h"
#include "gimps/work_file.h"

#define SIGNATURE " " PACKAGE_NAME "-"

enum {
	PROGRESS_BYTES_MAX = 512,
	CLASSES = 10000, /* Any count but mfaktc's own two is read as equal steps. */
};

bool progress_is_ours(const char *path)
{
	char *text = NULL;
	size_t size;
	const bool ours = file_read(path, PROGRESS_BYTES_MAX, &text, &size) == 0 && strstr(text, SIGNATURE);

	free(text);
	return ours;
}

static const char *suffix_of(const struct job *job)
{
	return job->verb == JOB_LL ? "ll" : "prp";
}

char *test_folder(const char *directory, const struct job *job)
{
	return xasprintf("%s/%s%" PRIu64, directory, job->verb == JOB_LL ? "ll-" : "", work_exponent(job));
}

char *test_pattern(const struct job *job)
{
	return xasprintf("%" PRIu64 "-+([0-9]).%s", work_exponent(job), suffix_of(job));
}

static char *trial_path(const char *directory, const struct job *job)
{
	return xasprintf("%s/M%" PRIu64 ".ckp", directory, work_exponent(job));
}

/* Frees both. */
static int put(char *path, char *text)
{
	const bool is_free = access(path, F_OK) < 0 || progress_is_ours(path);
	const int rc = is_free ? file_replace(path, &(struct iovec){ text, strlen(text) }, 1) : 0;

	free(text);
	free(path);
	return rc;
}

static char *trial_text(const struct job *job, double fraction, double seconds)
{
	char line[PROGRESS_BYTES_MAX];
	const int length = snprintf(line, sizeof(line), "M%" PRIu64 " %u %" PRIu64 " %d" SIGNATURE "%s: %u 0 0 %.0f",
				    work_exponent(job), job->terms.trial_bits, job_number(job, OPTION_BITS), CLASSES,
				    PACKAGE_VERSION, MAX((unsigned)(fraction * CLASSES), 1) - 1,
				    1000 * seconds * MAX(1 / (fraction * CLASSES), 1));

	return xasprintf("%s %08lX\n", line, crc32(0, (const Bytef *)line, length));
}

static char *test_text(const struct job *job, uint64_t iteration, double seconds)
{
	const bool is_ll = job->verb == JOB_LL;

	return xasprintf("OWL %s 13 N=1*2^%" PRIu64 "-1 k=%" PRIu64 "%s time=%f\n"
			 "A progress report of" SIGNATURE PACKAGE_VERSION ". It holds no residue.\n",
			 is_ll ? "LL" : "PRP", work_exponent(job), iteration,
			 is_ll ? "" : " block=1000 res64=0000000000000000 err=0", seconds);
}

static void remove_test_reports(const char *folder, const struct job *job, const char *spared)
{
	char *pattern = test_pattern(job);
	path_list paths = directory_scan(folder, pattern);

	VECTOR_FOREACH(path, &paths)
		if (strcmp(*path, spared) != 0 && progress_is_ours(*path))
			unlink(*path);
	path_list_free(&paths);
	free(pattern);
}

int progress_write(const char *directory, const struct job *job, double fraction, double seconds)
{
	if (job->verb == JOB_FACTOR)
		return put(trial_path(directory, job), trial_text(job, fraction, seconds));

	const uint64_t p = work_exponent(job), iteration = MAX((uint64_t)(fraction * (double)p), 1);
	char *folder = test_folder(directory, job);
	char *path = xasprintf("%s/%" PRIu64 "-%09" PRIu64 ".%s", folder, p, iteration, suffix_of(job));
	const int rc = directory_make(folder) ?: put(xstrdup(path), test_text(job, iteration, seconds));

	if (rc == 0)
		remove_test_reports(folder, job, path);
	free(path);
	free(folder);
	return rc;
}

void progress_remove(const char *directory, const struct job *job)
{
	char *path = job->verb == JOB_FACTOR ? trial_path(directory, job) : test_folder(directory, job);

	if (job->verb == JOB_FACTOR && progress_is_ours(path))
		unlink(path);
	if (job->verb == JOB_PRP || job->verb == JOB_LL) {
		remove_test_reports(path, job, "");
		rmdir(path);
	}
	free(path);
}

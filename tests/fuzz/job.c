/* Job files and exponent files. A job that is accepted must come back the same from its own text. */
#include "fuzz/fuzz.h"
#include "job/exponent_file.h"
#include "job/job_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	exponent_set set = { 0 };
	struct item_sink sink = exponent_set_sink(&set);
	job_list jobs = { 0 };

	sink_add_file(&sink, path);
	vector_free(&set);
	if (!fuzz_names_a_file(data, size))
		job_list_add_file(&jobs, path);
	VECTOR_FOREACH(job, &jobs) {
		struct job again;

		if (job_parse(job->text, false, &again) < 0 || strcmp(again.text, job->text) != 0)
			abort();
		job_clear(&again);
	}
	job_list_free(&jobs);
	return 0;
}

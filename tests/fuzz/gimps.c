/* The input as a work file, as a checkpoint of PRPLL, and as a result line. */
#include "cluster/foreign.h"
#include "fuzz/fuzz.h"
#include "gimps/work_file.h"
#include "primality/prpll_file.h"

enum { EXPONENT = 29 };

static void read_as_work_file(const char *path)
{
	struct work_file file;

	work_file_init(&file, "", "");
	free(file.path);
	file.path = xstrdup(path);
	work_file_read(&file);
	VECTOR_FOREACH(line, &file.lines)
		if (line->offset + line->length > file.size || !work_file_find(&file, &line->job))
			abort();
	work_file_clear(&file);
}

static void read_as_result(const uint8_t *data, size_t size)
{
	json_t *line = json_loadb((const char *)data, size, 0, NULL), *once = NULL, *twice = NULL;

	if (foreign_result(line, EXPONENT, &once) == 0 && once &&
	    (foreign_result(once, EXPONENT, &twice) < 0 || !json_equal(once, twice)))
		abort();
	json_decref(twice);
	json_decref(once);
	json_decref(line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	struct prpll_save save;
	mpz_t value;

	read_as_work_file(path);
	read_as_result(data, size);
	mpz_init(value);
	prpll_read_save(path, EXPONENT, &save, value);
	prpll_read_point(path, EXPONENT, value);
	mpz_clear(value);
	return 0;
}

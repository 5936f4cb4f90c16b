#include "support/fixture.h"

#include <stdio.h>

#include "common/file.h"

static unsigned long setting(const char *name)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 10) : 1;
}

struct gpu *test_gpu_with_limits(struct limits limits)
{
	static struct device_list list;
	const char *cache = getenv("XDG_CACHE_HOME");
	char *cache_dir = xasprintf("%s/perfectd", cache ? cache : test_directory());
	struct gpu *gpu = NULL;

	if (list.devices.count == 0)
		device_list_scan(cache_dir, &list);
	ck_assert_msg(list.devices.count > 0, "no OpenCL device: install pocl-opencl-icd");
	ck_ok(gpu_open(&list.devices.items[0], cache_dir, limits, &gpu));
	free(cache_dir);
	return gpu;
}

struct gpu *test_gpu(void)
{
	static struct gpu *gpu;

	if (!gpu)
		gpu = test_gpu_with_limits(LIMITS_DEFAULT);
	return gpu;
}

static char directory[] = P_tmpdir "/perfectd-test-XXXXXX";

static void remove_directory(void)
{
	directory_remove(directory);
}

const char *test_directory(void)
{
	static bool made;

	if (!made) {
		ck_assert_ptr_nonnull(mkdtemp(directory));
		atexit(remove_directory);
		made = true;
	}
	return directory;
}

__gmp_randstate_struct *test_random(void)
{
	static gmp_randstate_t state;
	static bool seeded;

	if (!seeded) {
		gmp_randinit_default(state);
		gmp_randseed_ui(state, setting("TEST_SEED"));
		seeded = true;
	}
	return state;
}

uint64_t test_random_below(uint64_t bound)
{
	return gmp_urandomm_ui(test_random(), bound);
}

unsigned test_rounds(unsigned rounds)
{
	return rounds * setting("TEST_EFFORT");
}

int test_run_task(const struct task_kind *kind, const struct task_context *context, const struct task_item *items,
		  size_t count, unsigned steps_per_checkpoint, struct report *report)
{
	void *task;
	int rc = kind->start(context, items, count, &task), status = TASK_RUNNING;

	if (rc < 0)
		return rc;
	for (unsigned steps = 1; rc >= 0 && status != TASK_DONE; steps++) {
		rc = status = kind->step(task);
		if (rc >= 0 && (status != TASK_RUNNING || steps % steps_per_checkpoint == 0))
			rc = kind->checkpoint(task, report);
	}
	kind->free(task);
	return MIN(rc, 0);
}

const char *test_file(const void *content, size_t size)
{
	static char path[sizeof(directory) + 16];

	snprintf(path, sizeof(path), "%s/input", test_directory());
	ck_ok(file_replace(path, &(struct iovec){ (void *)content, size }, 1));
	return path;
}

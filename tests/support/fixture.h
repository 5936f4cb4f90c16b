/* fixture.h - what the Check programs share. Each test runs in a process of its own; the parent never uses OpenCL. */
#pragma once
#include <check.h>
#include <gmp.h>

#undef fail /* Check's deprecated macro gives way to ours */

#include "common/failure.h"
#include "gpu/gpu.h"
#include "search/report.h"
#include "search/task.h"

/* Each test program defines this. */
Suite *test_suite(void);

/* Asserts that a call did not fail, and shows the cause if it did. */
#define ck_ok(call)                                                                                                    \
	do {                                                                                                           \
		const int rc_ = (call);                                                                                \
		ck_assert_msg(rc_ >= 0, "%s gave %d: %s", #call, rc_, failure_text());                                 \
	} while (0)

/* Asserts that a call failed, with these words in its cause. */
#define ck_refused(call, words)                                                                                        \
	do {                                                                                                           \
		ck_assert_msg((call) < 0, "%s did not fail with '%s'", #call, words);                                  \
		ck_assert_msg(strstr(failure_text(), words), "'%s' is not in: %s", words, failure_text());             \
	} while (0)

/* The device that perfectd would choose: the first GPU, else the CPU. Opened on first use, with the default limits. */
struct gpu *test_gpu(void);

/* The same device, opened anew; the caller closes it. */
struct gpu *test_gpu_with_limits(struct limits limits);

/* An empty directory that lasts as long as this test. */
const char *test_directory(void);

/* The path of a file with this content, until the next call. */
const char *test_file(const void *content, size_t size);

/* Seeded from TEST_SEED, 1 by default. */
__gmp_randstate_struct *test_random(void);
/* Uniform in [0, bound). */
uint64_t test_random_below(uint64_t bound);

/* rounds times TEST_EFFORT, 1 by default. */
unsigned test_rounds(unsigned rounds);

/* Runs a task to its end as a worker would, with a checkpoint every steps_per_checkpoint steps. Returns its failure. */
int test_run_task(const struct task_kind *kind, const struct task_context *context, const struct task_item *items,
		  size_t count, unsigned steps_per_checkpoint, struct report *report);

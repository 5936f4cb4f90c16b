/* selftest.h - checks an engine's kernels against GMP. */
#pragma once
#include "square/engine.h"

enum { SELFTEST_REGISTERS = 2 };

/* Takes a random value in the last lane through every kernel, at the cost of about four products on the host.
 * Leaves the first SELFTEST_REGISTERS registers, which must hold 0, as they were. -EBADMSG: the result was wrong. */
int engine_selftest(struct engine *engine, struct engine_layout layout);

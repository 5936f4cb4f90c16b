/* selftest.h - no variant does work on a device before it has found known factors there. */
#pragma once
#include "trial/outfit.h"

/* Does nothing if the variant has passed on this outfit. */
int selftest_variant(struct outfit *outfit, const struct variant *variant);

/* The same factors through GMP. */
int selftest_host(void);

/* tuning.h - what was measured on a device, cached on disk for that device, driver, release and set of kernel sources.
 * The cache is only a short cut: a damaged or read-only one reads as empty. */
#pragma once
#include "common/backend.h"
#include "gpu/gpu.h"

/* Callers check that a value is in range. */
bool tuning_get(const struct gpu *gpu, const char *name, double *ret);
void tuning_set(struct gpu *gpu, const char *name, double value);

/* Gives the faster of the FP64 and the integer back end. The ratio of their rates is measured once, and kept as name.
 */
int tuning_faster_backend(struct gpu *gpu, const char *name,
			  int (*measure)(struct gpu *gpu, enum backend backend, double *ret_rate), enum backend *ret);

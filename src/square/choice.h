/* choice.h - which back end runs a machine. */
#pragma once
#include "gpu/gpu.h"
#include "square/engine.h"

/* Below this size a CPU device loses to GMP, through the cost of a launch. Measured with PoCL on an AMD EPYC. */
#define CPU_LEAST_FP64_EXPONENT 250000

uint64_t least_transform_exponent(void);

/* Turns a request into the back end that runs. The first automatic choice on a card measures it for about a second. */
int backend_choose(struct gpu *gpu, enum backend requested, struct engine_layout layout, enum backend *ret);

/* For GMP: all those of a CPU device, and else one, since the host is then not ours to fill. gpu may be NULL. */
unsigned host_cores(const struct gpu *gpu);

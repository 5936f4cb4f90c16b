/* transform.h - the back ends that run on a device: the floating-point and the exact transform. */
#pragma once
#include "gpu/gpu.h"
#include "square/engine.h"
#include "square/plan.h"

/* Holds one of the device's streams until it is closed. -EDOM: an exponent is outside the range of the plan's length.
 */
int transform_engine_open(struct gpu *gpu, const struct plan *plan, struct engine_layout layout, struct engine **ret);

/* shape.h - cuts a transform into work groups. */
#pragma once
#include "square/plan.h"

/* Sets the rest of a plan from its back end and length. Returns a rough time for a squaring of all lanes in
 * nanoseconds, good for comparing plans, or INFINITY if nothing fits the device. */
double shapes_choose(const struct device_info *device, size_t lanes, struct plan *plan);

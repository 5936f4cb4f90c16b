/* cost.h - a model of the time that a pass of the transform takes, good for comparing shapes. */
#pragma once
#include "square/plan.h"

#define WARP 32
#define UNIT_REGISTERS 65536

/* A pass that needs a shape. */
struct pass {
	const struct device_info *device;
	const struct plan *plan;
	size_t lanes;
	bool rows;
};

/* What a work item does in a stage of a shape; see kernels/square/transform.cl. */
struct stage {
	unsigned values, jobs, rounds; /* values for each job */
};

struct stage stage_of(const struct shape *shape, bool rows, unsigned index);

/* The least radix above this one, or 0 if there is none. */
unsigned radix_after(unsigned radix);

/* turns is what planes_pad() returned. */
double pass_nanoseconds(struct pass pass, const struct shape *shape, unsigned turns);

/* What both middle passes add. */
double middle_nanoseconds(struct pass pass, bool relayed);

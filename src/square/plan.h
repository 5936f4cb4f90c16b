/* plan.h - the lengths of transform on offer, the exponents that each takes, and how it is cut up for a device. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "common/backend.h"
#include "common/util.h"
#include "gpu/device.h"

#define ROUND_OFF_LIMIT 0.4 /* a wrong word can hide only behind an error of 0.6 */

#define PLAN_MOST_SEGMENTS 32

/* How a work group transforms two columns or two rows; see kernels/square/transform.cl. */
struct shape {
	unsigned radices[3];
	unsigned threads, planes, teams;
	unsigned strides[2]; /* in a plane, of the first two digits */
	unsigned registers;  /* for a work item, where the compiler takes a limit */
};

/* How one kernel does the row pass and both middle passes; see kernels/square/relay.cl. All 0 if they run apart. */
struct relay {
	unsigned band, lag;
};

/* words = 2 * column length * middle * row length. */
struct plan {
	enum backend backend; /* BACKEND_FP64 or BACKEND_INTEGER */
	uint32_t words;
	struct shape columns, rows;
	unsigned middle;
	unsigned segments; /* of the fused column pass, kernels/square/fused.cl; 0 to run it in two halves */
	unsigned racks;    /* of its mailboxes */
	struct relay relay;
	unsigned ahead; /* see kernels/square/matrix.cl */
};

static inline uint32_t shape_length(const struct shape *shape)
{
	return shape->radices[0] * shape->radices[1] * shape->radices[2];
}

/* The butterflies of a middle pass that a work item takes in a relay. */
static inline unsigned relay_rounds(const struct shape *rows, unsigned middle)
{
	return DIVIDE_UP(2 * shape_length(rows), middle * rows->threads);
}

/* The least length above words, or 0 if there is none. */
uint32_t length_after(uint32_t words);

/* The range of exponents that a length takes. It is empty if the back end lacks that length. */
uint64_t length_least_exponent(uint32_t words);
uint64_t length_greatest_exponent(enum backend backend, uint32_t words);

/* The greatest factor by which a product can be multiplied while its carries keep within 32 bits; may be 0. */
uint32_t plan_narrow_factor(const struct plan *plan, uint64_t p);

/* Plans the fastest transform of more than longer_than words that takes all the exponents, which ascend, and fits the
 * device. -ENOTSUP: none does. */
int plan_choose(const struct device_info *device, enum backend backend, const uint64_t *exponents, size_t lanes,
		uint32_t longer_than, struct plan *ret);

/* variant.h - the builds of the powering kernels, the candidates that each may take, and its path to 2^p. */
#pragma once
#include "common/backend.h"
#include "common/util.h"

enum {
	VARIANT_COUNT = 10,
	FP64_BITS_MAX = 91,
};

/* One of kernels/trial/power_*.cl. */
struct method {
	enum backend backend;
	const char *const *files; /* of the whole program; ends with NULL */
	/* Whether the bounds that the file derives hold for the candidate q, in a build for those below 2^bits. */
	bool (*is_sound)(double q, unsigned bits);
	unsigned start_quotient_bits; /* FP64: how far above q a power may start */
};

struct variant {
	const struct method *method;
	unsigned bits_from, bits; /* for 2^bits_from <= q < 2^bits */
};

extern const struct variant variants[VARIANT_COUNT];

/* The variant for candidates from 2^bits up, bits < 128. Past the last of FP64 it is one of the integer back end. */
const struct variant *variant_from(enum backend backend, unsigned bits);

/* Whether the variant's whole range meets the bounds of its method. */
bool variant_is_sound(const struct variant *variant);

/* A kernel starts from 2^start, then squares, and doubles too where the next bit from the top of doublings is set. */
struct schedule {
	uint64_t doublings;
	uint32_t start, squarings;
};

/* The schedule that ends at 2^p for FP64 and at 2^-p for the integer back end, for candidates from least_q up. */
struct schedule variant_schedule(const struct variant *variant, uint64_t p, u128 least_q);

/* The first squarings of a schedule, for a build to unroll. The last of them is the lowest bit of doublings. */
struct prefix {
	uint64_t doublings;
	unsigned squarings;
};

/* What two schedules have in common before their last squaring. */
struct prefix schedule_prefix(struct schedule left, struct schedule right);

#include "square/plan.h"

#include <inttypes.h>
#include <math.h>

#include "common/failure.h"
#include "square/field.h"
#include "square/shape.h"

enum {
	LEAST_WORDS = 128,
	GREATEST_WORDS = 90 << 20,
	FINE_FROM_WORDS = 1 << 18, /* from here on lengths are at most 7.2% apart */
};

uint32_t length_after(uint32_t words)
{
	static const uint32_t odd_parts[] = { 1, 3, 5, 7, 9, 15, 21, 25, 27, 35, 45, 63, 75, 105, 135 };
	const size_t count = words >= FINE_FROM_WORDS ? ARRAY_LENGTH(odd_parts) : 5;
	uint32_t least = UINT32_MAX;

	for (size_t i = 0; i < count; i++) {
		uint32_t length = odd_parts[i] * LEAST_WORDS;

		while (length <= words)
			length *= 2;
		least = MIN(least, length);
	}
	return least <= GREATEST_WORDS ? least : 0;
}

/* Let b = p / words. The kernels add a carry to two words of a chain. For a tripled product of random words the second
 * grows by 0.54 * sqrt(2 * words) in deviation, which with b >= log2(words) / 2 + 2 is well inside its own range. */
uint64_t length_least_exponent(uint32_t words)
{
	return words * (log2(words) / 2 + 2);
}

/* A weighted word is uniform over a range of 2^b times a weight, and the mean square of the weights is 3 / (2 ln 2).
 * So for random words, the standard deviation of a weighted word of the square is this times 4^b. */
static double product_deviation(uint32_t words)
{
	return sqrt(2.0 * words) * 3 / (2 * M_LN2) / 12;
}

/* Every level of the transform adds independent errors, so the round-off has the standard deviation
 * ERROR_GROWTH * sqrt(log2(words)) * 2^-53 times that of the product. A test at p = 140M rounds 10^15 words; with the
 * limit at SAFE_DEVIATIONS, only one at the very top of a length's range is likely to have to move up. */
#define ERROR_GROWTH 1.55 /* measured on powers of two, which have the most */
#define SAFE_DEVIATIONS 8.2

static double fp64_word_bits(uint32_t words)
{
	const double deviation = product_deviation(words) * ERROR_GROWTH * sqrt(log2(words)) * 0x1p-53;

	return log2(ROUND_OFF_LIMIT / (SAFE_DEVIATIONS * deviation)) / 2;
}

/* The same margin, below the magnitude that the exact kernels report. A word wraps only at 262 deviations. */
static double integer_word_bits(uint32_t words)
{
	uint32_t primes[2];

	if (!field_primes(words, primes))
		return 0;

	const double limit = ldexp((double)primes[0] * primes[1] / 2, -FIELD_GUARD_BITS);

	return log2(limit / (SAFE_DEVIATIONS * product_deviation(words))) / 2;
}

uint64_t length_greatest_exponent(enum backend backend, uint32_t words)
{
	return words * (backend == BACKEND_FP64 ? fp64_word_bits(words) : integer_word_bits(words));
}

/* A carry is a word of the product over at least 2^b. The kernels report one that overflows as they do round-off, and
 * nine deviations make that far the rarer. */
uint32_t plan_narrow_factor(const struct plan *plan, uint64_t p)
{
	const double deviation = product_deviation(plan->words) * exp2((double)p / plan->words);

	return 0x1p31 / (9 * deviation);
}

int plan_choose(const struct device_info *device, enum backend backend, const uint64_t *exponents, size_t lanes,
		uint32_t longer_than, struct plan *ret)
{
	const uint64_t p = exponents[lanes - 1];
	uint32_t longest = GREATEST_WORDS;
	double least = INFINITY;

	if (backend == BACKEND_FP64 && !device->has_fp64)
		return fail(-ENOTSUP, "%s has no double precision; use the integer back end", device->name);
	for (uint32_t words = length_after(longer_than);
	     words && words <= longest && length_least_exponent(words) <= exponents[0]; words = length_after(words)) {
		struct plan plan = { backend, words };

		if (p > length_greatest_exponent(backend, words))
			continue;

		const double nanoseconds = shapes_choose(device, lanes, &plan);

		/* Among close lengths a longer one may have the better factors. */
		if (nanoseconds < INFINITY && least == INFINITY)
			longest = words < FINE_FROM_WORDS ? words : words + words / 8;
		if (nanoseconds < least) {
			least = nanoseconds;
			*ret = plan;
		}
	}
	if (least == INFINITY)
		return fail(-ENOTSUP, "no %s transform on %s takes the exponent %" PRIu64, backend_name(backend),
			    device->name, p);
	return 0;
}

/* field.h - the constants of a transform, as the 64-bit patterns that the kernels take for real numbers.
 *
 * The exact transform works modulo primes q = -1 mod words / 2. As q = 7 mod 8, -1 has no square root and pairs x + iy
 * form a field. Its numbers with x^2 + y^2 = 1 are a cyclic group of order q + 1, so it has every root of unity that
 * the transform needs, and the inverse of each is its conjugate. 2 is a square, and the squares form a group of order
 * (q - 1) / 2, which is prime to words; so 2 has the root that the weights need. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "common/backend.h"

/* The exact kernels report a word of a product that comes within this many bits of the modulus. */
#define FIELD_GUARD_BITS 5

struct complex_bits {
	uint64_t x, y;
};

struct field {
	enum backend backend;
	uint32_t words;
	struct prime_field {
		uint64_t q, root_of_two;
		struct complex_bits root_of_unity; /* of order words / 2 */
	} primes[2];
};

/* The two greatest suitable primes between 2^26 and 2^31, ascending. False if there are fewer. */
bool field_primes(uint32_t words, uint32_t primes[2]);

/* words is a multiple of 16 with no prime factor above 7, for which an integer field has its primes. */
struct field field_make(enum backend backend, uint32_t words);

/* The kernel files with this field's arithmetic. */
struct field_files {
	const char *real, *complex, *carry;
};

struct field_files field_files(const struct field *field, bool is_cpu);

/* Their build options, which the caller frees. */
char *field_options(const struct field *field);

/* exp(-2 pi i * k / n), where n divides words / 2. */
struct complex_bits field_root(const struct field *field, uint64_t k, uint32_t n);

/* That times 2^(phase / words). */
struct complex_bits field_weighted_root(const struct field *field, uint64_t k, uint32_t n, int64_t phase);

/* 2^(phase / words) or its inverse. Of the factors of a word's weight, exactly one must be scaling: it also undoes the
 * gain of the transform and of the field's representation. */
uint64_t field_weight(const struct field *field, int64_t phase, bool inverse, bool scaling);

/* WRAPS in the kernels: how many forms they need of a word's factor. */
static inline unsigned field_wraps(enum backend backend)
{
	return backend == BACKEND_INTEGER ? 4 : 1;
}

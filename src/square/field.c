#include "square/field.h"

#include <gmp.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/util.h"

#define MONTGOMERY_R (UINT64_C(1) << 32)

static uint64_t double_bits(double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

static struct complex_bits complex_product(struct complex_bits a, struct complex_bits b, uint64_t q)
{
	return (struct complex_bits){ (a.x * b.x + a.y * (q - b.y)) % q, (a.x * b.y + a.y * b.x) % q };
}

static struct complex_bits complex_power(struct complex_bits base, uint64_t exponent, uint64_t q)
{
	struct complex_bits power = { 1, 0 };

	for (; exponent; exponent >>= 1, base = complex_product(base, base, q))
		if (exponent & 1)
			power = complex_product(power, base, q);
	return power;
}

static uint64_t real_power(uint64_t base, uint64_t exponent, uint64_t q)
{
	return complex_power((struct complex_bits){ base % q }, exponent, q).x;
}

/* value and modulus have no common factor. */
static uint64_t inverse_of(uint64_t value, uint64_t modulus)
{
	mpz_t inverse, m;

	mpz_init_set_ui(inverse, value);
	mpz_init_set_ui(m, modulus);
	mpz_invert(inverse, inverse, m);
	value = mpz_get_ui(inverse);
	mpz_clears(inverse, m, NULL);
	return value;
}

bool field_primes(uint32_t words, uint32_t primes[2])
{
	const int64_t order = words / 2;
	int missing = 2;
	mpz_t number;

	mpz_init(number);
	/* The lower limit keeps every word below both primes. */
	for (int64_t q = (INT64_C(1) << 31) / order * order - 1; missing > 0 && q > 1 << 26; q -= order) {
		mpz_set_ui(number, q);
		if (mpz_probab_prime_p(number, 25))
			primes[--missing] = q;
	}
	mpz_clear(number);
	return missing == 0;
}

static bool has_order(struct complex_bits root, uint32_t order, uint64_t q)
{
	for (uint32_t divisor = 2; divisor <= 7; divisor++)
		if (order % divisor == 0 && complex_power(root, order / divisor, q).x == 1)
			return false;
	return true;
}

static struct prime_field prime_field_make(uint64_t q, uint32_t words)
{
	const uint32_t order = words / 2;
	struct complex_bits root;
	uint64_t x = 1;

	do
		root = complex_power((struct complex_bits){ x++, 1 }, (q - 1) * ((q + 1) / order), q);
	while (!has_order(root, order, q));
	/* The kernels take a quarter turn to be -i. */
	if (complex_power(root, order / 4, q).y == 1)
		root.y = q - root.y;
	return (struct prime_field){ q, real_power(2, inverse_of(words, (q - 1) / 2), q), root };
}

struct field field_make(enum backend backend, uint32_t words)
{
	struct field field = { backend, words };
	uint32_t primes[2];

	if (backend == BACKEND_INTEGER && field_primes(words, primes))
		for (int i = 0; i < 2; i++)
			field.primes[i] = prime_field_make(primes[i], words);
	return field;
}

struct field_files field_files(const struct field *field, bool is_cpu)
{
	if (field->backend == BACKEND_FP64)
		return (struct field_files){ "square/real_fp64.cl",
					     is_cpu ? "square/complex_simd.cl" : "square/complex.cl",
					     "square/carry_fp64.cl" };
	return (struct field_files){ "square/real_modular.cl", "square/complex.cl", "square/carry_modular.cl" };
}

static int32_t centred(uint64_t value, uint64_t q)
{
	return (int32_t)((value + q / 2) % q) - (int32_t)(q / 2);
}

/* The half of a real number that belongs to prime i. */
static uint64_t residue_bits(const struct field *field, int i, uint64_t residue)
{
	return (uint64_t)(uint32_t)centred(residue * MONTGOMERY_R, field->primes[i].q) << (32 * i);
}

char *field_options(const struct field *field)
{
	const uint64_t q0 = field->primes[0].q, q1 = field->primes[1].q;

	if (field->backend == BACKEND_FP64)
		return xasprintf("-DQUARTER=%#" PRIx64 "ul", double_bits(0.25));
	return xasprintf("-DQUARTER=%#" PRIx64 "ul -DPRIMES=%" PRIu64 ",%" PRIu64 " -DINVERSES=%" PRIu64 "u,%" PRIu64
			 "u -DGARNER=(%" PRId32 ") -DGUARD_BITS=%d",
			 residue_bits(field, 0, (q0 + 1) / 4) | residue_bits(field, 1, (q1 + 1) / 4), q0, q1,
			 inverse_of(q0, MONTGOMERY_R), inverse_of(q1, MONTGOMERY_R),
			 centred(inverse_of(q0, q1) * MONTGOMERY_R, q1), FIELD_GUARD_BITS);
}

/* 2^(phase / words). The root of 2 is a square, so its order divides (q - 1) / 2. */
static uint64_t power_of_two(const struct prime_field *prime, int64_t phase)
{
	const int64_t order = (int64_t)prime->q / 2;

	return real_power(prime->root_of_two, (phase % order + order) % order, prime->q);
}

struct complex_bits field_weighted_root(const struct field *field, uint64_t k, uint32_t n, int64_t phase)
{
	struct complex_bits bits = { 0 };

	if (field->backend == BACKEND_FP64) {
		const long double angle = -2 * M_PIl * (k % n) / n, weight = exp2l((long double)phase / field->words);

		return (struct complex_bits){ double_bits(weight * cosl(angle)), double_bits(weight * sinl(angle)) };
	}
	for (int i = 0; i < 2; i++) {
		const struct prime_field *prime = &field->primes[i];
		const struct complex_bits root =
			complex_product(complex_power(prime->root_of_unity, k % n * (field->words / 2 / n), prime->q),
					(struct complex_bits){ power_of_two(prime, phase) }, prime->q);

		bits.x |= residue_bits(field, i, root.x);
		bits.y |= residue_bits(field, i, root.y);
	}
	return bits;
}

struct complex_bits field_root(const struct field *field, uint64_t k, uint32_t n)
{
	return field_weighted_root(field, k, n, 0);
}

uint64_t field_weight(const struct field *field, int64_t phase, bool inverse, bool scaling)
{
	const uint32_t gain = scaling ? field->words / 2 : 1;
	uint64_t bits = 0;

	if (field->backend == BACKEND_FP64) {
		const long double weight = exp2l((long double)phase / field->words);

		return double_bits(inverse ? 1 / (weight * gain) : weight);
	}
	for (int i = 0; i < 2; i++) {
		const uint64_t q = field->primes[i].q;
		const uint64_t weight = power_of_two(&field->primes[i], phase) * (scaling ? MONTGOMERY_R : 1) % q;

		bits |= residue_bits(field, i, inverse ? real_power(weight * gain, q - 2, q) : weight);
	}
	return bits;
}

/* Longer numbers, on GMP's limbs. GMP-ECM 7.0.5 would do, but loses memory with every curve. */
#include "arith/curves.h"

#include "common/util.h"

enum { LIMBS_MAX = CURVES_BITS_MAX / GMP_NUMB_BITS };

/* A curve costs about B1 * limbs units; this many take a few seconds. */
#define EFFORT_LIMIT 6e6

/* Under n. The limbs past those of n are 0. */
typedef struct {
	mp_limb_t limbs[LIMBS_MAX];
} element;

struct ring {
	const mp_limb_t *n;
	mp_size_t size;
};

static element add(element a, element b, const struct ring *ring)
{
	if (mpn_add_n(a.limbs, a.limbs, b.limbs, ring->size) || mpn_cmp(a.limbs, ring->n, ring->size) >= 0)
		mpn_sub_n(a.limbs, a.limbs, ring->n, ring->size);
	return a;
}

static element subtract(element a, element b, const struct ring *ring)
{
	if (mpn_sub_n(a.limbs, a.limbs, b.limbs, ring->size))
		mpn_add_n(a.limbs, a.limbs, ring->n, ring->size);
	return a;
}

static element multiply(element a, element b, const struct ring *ring)
{
	mp_limb_t product[2 * LIMBS_MAX], quotient[LIMBS_MAX + 1];

	mpn_mul_n(product, a.limbs, b.limbs, ring->size);
	mpn_tdiv_qr(quotient, a.limbs, 0, product, 2 * ring->size, ring->n, ring->size);
	return a;
}

static element element_of(mpz_t value, const mpz_t n)
{
	element a = { 0 };

	mpz_mod(value, value, n);
	mpz_export(a.limbs, NULL, -1, sizeof(*a.limbs), 0, 0, value);
	return a;
}

static void element_to_mpz(mpz_t ret, element a)
{
	mpz_import(ret, LIMBS_MAX, -1, sizeof(*a.limbs), 0, 0, a.limbs);
}

#define INLINE static
#include "arith/curves_method.h"

bool curves_split_long(mpz_t divisor, const mpz_t number)
{
	const struct ring ring = { mpz_limbs_read(number), mpz_size(number) };

	return ring.size <= LIMBS_MAX && try_curves(divisor, number, ring, EFFORT_LIMIT / (double)ring.size);
}

/* word.cl - primes, factors and orders of 2 for numbers under 2^64. It follows trial/lanes.cl on a device, and
 * src/arith/word.c compiles it as C for the host.
 *
 * Products are Montgomery's, with R = 2^64. The arithmetic of trial factoring cannot serve here: it only squares, and
 * all its lanes share one exponent. */

#define TRIAL_PRIMES 171       /* the odd primes under 2^10 */
#define SURELY_PRIME (1 << 20) /* is a number below this that none of them divides */
#define FACTORS_MAX 64
#define SIDE_BY_SIDE 4    /* a product is one long dependency, so a core needs several to stay busy */
#define FIRST_LAP 64      /* of rho: a prime above 2^10 seldom shows sooner */
#define RHO_BATCH 128     /* steps to a GCD */
#define ROOMY (1UL << 61) /* is a modulus below this */

#define FOR_EACH(i, count) _Pragma("GCC unroll 4") for (uint i = 0; (i) < (count); (i)++)

/* Multiplying by the inverse modulo R maps the multiples of the prime, and so nothing else, onto 0 to most_quotient. */
typedef struct {
	ulong prime, inverse, most_quotient;
} small_prime;

typedef struct {
	ulong n, inverse;
} word_modulus;

/* n is odd. The first guess is 1 / n to 5 bits, and each Newton step doubles them. */
INLINE word_modulus word_modulus_of(ulong n)
{
	ulong inverse = (3 * n) ^ 2;

	for (uint i = 0; i < 4; i++)
		inverse *= 2 - n * inverse;
	return (word_modulus){ n, inverse };
}

INLINE ulong high_product(ulong a, ulong b)
{
#if defined(__SIZEOF_INT128__) && GROUP == 1
	return (unsigned __int128)a * b >> 64; /* PoCL's mul_hi takes four multiplications */
#else
	return mul_hi(a, b);
#endif
}

/* a * b / R for any a and b. It is under n, or at most a * b / R. */
INLINE ulong product(ulong a, ulong b, word_modulus m)
{
	const ulong high = high_product(a, b), cut = high_product(a * b * m.inverse, m.n);

	return high < cut ? high - cut + m.n : high - cut;
}

/* Where n is roomy, a product may be left n too large, which saves a third of its time: it is at most a * b / R + n.
 * roomy must be a constant at the call. */
INLINE ulong loose_product(ulong a, ulong b, word_modulus m, bool roomy)
{
	return roomy ? high_product(a, b) + m.n - high_product(a * b * m.inverse, m.n) : product(a, b, m);
}

/* Under n if a and b are. If a = b is above n, it must be under 2^63, and the sum is 2a. */
INLINE ulong sum(ulong a, ulong b, word_modulus m)
{
	return a >= m.n - b ? a - (m.n - b) : a + b;
}

INLINE uint trailing_zeros(ulong n)
{
#if defined(__clang__) && GROUP == 1
	return __builtin_ctzl(n);
#else
	return 63 - clz(n & -n);
#endif
}

INLINE bool is_multiple(ulong n, small_prime small)
{
	return n * small.inverse <= small.most_quotient;
}

/* With f the bits of an exponent read so far, x is 2^(63 - f): so 6 bits come free, and nothing is divided by n.
 * A roomy x stays at most 2^63 - 2n, which 2 x^2 / R + n then is too. Otherwise x stays under n or at most 2^63. */
INLINE void run_ladders(ulong *exponents, uint count, word_modulus m, bool roomy)
{
	ulong x[SIDE_BY_SIDE], all = 63;

	FOR_EACH(i, count)
		all |= exponents[i];

	uint left = 58 - clz(all);

	FOR_EACH(i, count) {
		x[i] = 1UL << (63 - (exponents[i] >> left));
		x[i] -= roomy && x[i] >> 63 ? 2 * m.n : 0;
	}
	while (left-- > 0) {
		FOR_EACH(i, count) {
			const ulong doubled = ~exponents[i] >> left & 1;

			x[i] = loose_product(x[i], roomy ? x[i] << doubled : x[i], m, roomy);
			x[i] = roomy ? x[i] : sum(x[i], x[i] & -doubled, m);
		}
	}
	FOR_EACH(i, count)
		exponents[i] = product(x[i], 2, m);
}

/* Replaces each of count <= SIDE_BY_SIDE exponents e by 2^-e modulo n >= 3, which is 1 exactly when 2^e is. */
INLINE void inverse_powers(ulong *exponents, uint count, word_modulus m)
{
	if (m.n < ROOMY)
		run_ladders(exponents, count, m, true);
	else
		run_ladders(exponents, count, m, false);
}

static ulong inverse_power(ulong exponent, word_modulus m)
{
	inverse_powers(&exponent, 1, m);
	return exponent;
}

/* Multiplies each x by its base to the power 2 * bits. */
INLINE void raise_bases(ulong *x, ulong *base, ulong bits, ulong one, word_modulus m, bool roomy)
{
	for (; bits > 0; bits >>= 1) {
		FOR_EACH(i, SIDE_BY_SIDE) {
			base[i] = loose_product(base[i], base[i], m, roomy);
			x[i] = loose_product(x[i], one ^ ((one ^ base[i]) & -(bits & 1)), m, roomy);
		}
	}
}

/* The strong test of Miller and Rabin, to four bases. A base that n divides tells nothing. */
static bool passes_bases(word_modulus m, uint a, uint b, uint c, uint d)
{
	const ulong one = -m.n % m.n, minus_one = m.n - one;
	const uint twos = trailing_zeros(m.n - 1);
	ulong base[SIDE_BY_SIDE] = { a, b, c, d }, x[SIDE_BY_SIDE], r_squared = sum(one, one, m);
	bool passes = true;

	for (uint i = 0; i < 6; i++)
		r_squared = product(r_squared, r_squared, m);
	FOR_EACH(i, SIDE_BY_SIDE)
		x[i] = base[i] = product(base[i], r_squared, m);
	if (m.n < ROOMY)
		raise_bases(x, base, m.n >> twos >> 1, one, m, true);
	else
		raise_bases(x, base, m.n >> twos >> 1, one, m, false);
	FOR_EACH(i, SIDE_BY_SIDE) {
		ulong power = product(x[i], one, m);
		bool passed = (power == one) | (power == 0);

		for (uint j = 0; j < twos; j++, power = product(power, power, m))
			passed |= power == minus_one;
		passes &= passed;
	}
	return passes;
}

/* For n > 1 that no small prime divides. Both sets of bases are exact: Jaeschke's (1993) and Sinclair's (2011). */
static bool is_rough_prime(ulong n)
{
	if (n < SURELY_PRIME)
		return true;

	const word_modulus m = word_modulus_of(n);

	if (n < 1122004669633UL)
		return passes_bases(m, 2, 13, 23, 1662803);
	return passes_bases(m, 2, 325, 9375, 28178) && passes_bases(m, 450775, 9780504, 1795265022, 2);
}

static ulong gcd_with_odd(ulong a, ulong odd)
{
	while (a != 0) {
		const ulong b = a >> trailing_zeros(a), lesser = b < odd ? b : odd;

		a = b + odd - 2 * lesser;
		odd = lesser;
	}
	return odd;
}

/* Pollard's rho on y^2 + addend, with Brent's search for the cycle. Gives a divisor above 1, perhaps n itself. */
INLINE ulong rho(word_modulus m, ulong addend, uint batch, bool roomy)
{
	ulong y = 2, gathered = 1, divisor = 1;

	for (uint lap = FIRST_LAP; divisor == 1; lap *= 2) {
		const ulong x = y;

		for (uint step = 1; step <= lap && divisor == 1; step++) {
			y = loose_product(y, y, m, roomy) + addend;
			gathered = product(gathered, x > y ? x - y : y - x, m);
			if ((step & (batch - 1)) == 0 || step == lap)
				divisor = gcd_with_odd(gathered, m.n);
		}
	}
	return divisor;
}

/* n is odd and composite. Where a batch finds all of its primes at once, the next tries look more often. */
static ulong proper_divisor(ulong n)
{
	const word_modulus m = word_modulus_of(n);
	ulong divisor = n;

	for (uint addend = 1, batch = RHO_BATCH; divisor == n; addend++, batch = (batch + 3) / 4)
		divisor = n < ROOMY ? rho(m, addend, batch, true) : rho(m, addend, batch, false);
	return divisor;
}

/* Lists the primes of n >= 1, with repeats, in no order. Returns how many. */
static uint prime_factors(ulong n, global const small_prime *smalls, ulong *primes)
{
	uint count = 0;

	for (; n % 2 == 0; n /= 2)
		primes[count++] = 2;
#pragma GCC unroll 9
	for (uint i = 0; i < TRIAL_PRIMES; i++)
		for (; is_multiple(n, smalls[i]); n *= smalls[i].inverse)
			primes[count++] = smalls[i].prime;

	uint settled = count;

	if (n > 1)
		primes[count++] = n;
	while (settled < count) {
		if (is_rough_prime(primes[settled])) {
			settled++;
		} else {
			primes[count] = proper_divisor(primes[settled]);
			primes[settled] /= primes[count++];
		}
	}
	return count;
}

/* The same without repeats. */
static uint distinct_factors(ulong n, global const small_prime *smalls, ulong *primes)
{
	const uint count = prime_factors(n, smalls, primes);
	uint kept = 0;

	for (uint i = 0; i < count; i++) {
		bool is_new = true;

		for (uint j = 0; j < kept; j++)
			is_new &= primes[j] != primes[i];
		primes[kept] = primes[i];
		kept += is_new;
	}
	return kept;
}

/* A multiple of the order of 2. Euler's criterion gives one for a prime, and no proof of primality is needed. */
static ulong multiple_of_order(word_modulus m, global const small_prime *smalls, ulong *scratch)
{
	const ulong power = inverse_power(m.n / 2, m);
	ulong totient = m.n;

	if (power == 1 || power == m.n - 1)
		return power == 1 ? m.n / 2 : m.n - 1;
	for (uint i = distinct_factors(m.n, smalls, scratch); i-- > 0;)
		totient -= totient / scratch[i];
	return totient;
}

/* n is odd. */
static ulong order_of_two(ulong n, global const small_prime *smalls)
{
	if (n == 1)
		return 1;

	const word_modulus m = word_modulus_of(n);
	ulong primes[FACTORS_MAX], order = multiple_of_order(m, smalls, primes);
	const uint count = distinct_factors(order, smalls, primes);

	for (uint first = 0; first < count; first += SIDE_BY_SIDE) {
		ulong powers[SIDE_BY_SIDE];

		FOR_EACH(i, SIDE_BY_SIDE)
			powers[i] = first + i < count ? order / primes[first + i] : 0;
		inverse_powers(powers, SIDE_BY_SIDE, m);
		for (uint i = 0; i < SIDE_BY_SIDE && first + i < count; i++) {
			const ulong prime = primes[first + i];

			for (bool spare = powers[i] == 1; spare;) {
				order /= prime;
				spare = order % prime == 0 && inverse_power(order / prime, m) == 1;
			}
		}
	}
	return order;
}

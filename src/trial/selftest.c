#include "trial/selftest.h"

#include <inttypes.h>

#include "arith/candidates.h"
#include "common/failure.h"
#include "common/wide.h"
#include "search/report.h"
#include "trial/sweep.h"

enum {
	WINDOW = 1500 /* values of k on either side of a factor, which is the first in them */
};

/* The lowest and the highest level of each variant, with small and large exponents. */
static const struct known_factor {
	uint64_t exponent;
	const char *factor;
} known_factors[] = {
	{ 11, "23" },
	{ 8111, "16223" },
	{ 4723608013, "284125021981951" },
	{ 16560749269, "781004935526041" },
	{ 4020645176927, "84152103553082111" },
	{ 7733078144137, "232363532075028577" },
	{ 601983997, "60136908979114760311" },
	{ 9901, "1017688752041649660766793" },
	{ 5278056171872492147, "1555590939423635865501017" },
	{ 9000000000000011819, "4692186000000006161882927" },
	{ 9000000000000031171, "7101360000000024595165841" },
	{ 9000000000000039517, "10133352000000044493296777" },
	{ 7879, "139407648460616142019457729" },
	{ 9781, "176141975350148346616820497" },
	{ 8563, "316515574095503525384055959" },
	{ 6317, "660100700088650960499032713" },
	{ 9601, "2120920932089115033169293473" },
	{ 8831, "164856377760300429239292726292199519" },
	{ 2549, "324013067177330948216089046508086969" },
	{ 1523, "182902246957664987166063221498412840793" },
};

static int find_known(struct outfit *outfit, const struct variant *variant, uint64_t p, u128 factor)
{
	const u128 k = factor / p / 2;
	const struct task_item item = {
		.exponent = p,
		.k_begin = MAX(k - MIN(k, WINDOW), first_k_from_bits(p, variant->bits_from)),
		.k_end = MIN(k + WINDOW, MIN(first_k_from_bits(p, variant->bits), k_ceiling(p))),
	};
	struct report report = { 0 };
	struct sweep *sweep = NULL;
	int rc = sweep_start(outfit, variant->method->backend, &item, 1, &sweep);

	while (rc >= 0 && rc != TASK_DONE)
		rc = sweep_step(sweep);
	if (rc >= 0)
		rc = sweep_checkpoint(sweep, &report);
	if (rc >= 0 && (report.factors.count == 0 || u128_from_mpz(report.factors.items[0].value) != factor))
		rc = fail(-EIO, "it missed the factor %s of M%" PRIu64, u128_text(factor).digits, p);
	sweep_free(sweep);
	report_clear(&report);
	return rc;
}

static int find_all_known(struct outfit *outfit, const struct variant *variant)
{
	for (size_t i = 0; i < ARRAY_LENGTH(known_factors); i++) {
		u128 factor = 0;

		u128_from_text(known_factors[i].factor, &factor);
		if (u128_bit_length(factor) <= variant->bits_from || u128_bit_length(factor) > variant->bits)
			continue;

		const int rc = find_known(outfit, variant, known_factors[i].exponent, factor);

		if (rc < 0)
			return fail_within(rc, "self-test of %s trial factoring to 2^%u",
					   backend_name(variant->method->backend), variant->bits);
	}
	return 0;
}

int selftest_variant(struct outfit *outfit, const struct variant *variant)
{
	struct outfit_variant *state = outfit_variant(outfit, variant);
	const int rc = state->tested ? 0 : find_all_known(outfit, variant);

	state->tested = rc == 0;
	return rc;
}

int selftest_host(void)
{
	static const struct method gmp = { .backend = BACKEND_GMP };

	return find_all_known(NULL, &(struct variant){ &gmp, 0, CANDIDATE_BITS_MAX });
}

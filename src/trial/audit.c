#include "trial/audit.h"

#include <inttypes.h>

#include "common/failure.h"
#include "common/wide.h"
#include "trial/host.h"

enum { DIGIT_BITS = 30 };

struct audit {
	struct audited_row row;
	bool struck[];
};

struct audited_row audited_row_of(const struct batch *batch, size_t row, enum backend backend)
{
	const struct segment *segment = &batch->segments.items[batch->rows.items[row].segment];

	return (struct audited_row){ segment->exponent, backend, batch_row(batch, row), segment->primes };
}

struct audit *audit_new(struct audited_row row, const struct sieve *sieve)
{
	struct audit *audit = xcalloc(1, sizeof(*audit) + row.candidates.length);

	audit->row = row;
	host_sieve(row.candidates, sieve->primes, row.primes, audit->struck);
	return audit;
}

void audit_free(struct audit *audit)
{
	free(audit);
}

static u128 candidate(const struct audit *audit, uint32_t j)
{
	return audit->row.candidates.first + j * audit->row.candidates.stride;
}

/* An FP64 kernel gives 2^p, an integer one 2^-p. */
static bool residue_is_right(const struct audit *audit, const struct sample *sample)
{
	mpz_t q, power, residue, digit;

	mpz_inits(q, power, residue, digit, NULL);
	for (size_t i = ARRAY_LENGTH(sample->digits); i-- > 0;) {
		mpz_set_si(digit, sample->digits[i]);
		mpz_mul_2exp(residue, residue, DIGIT_BITS);
		mpz_add(residue, residue, digit);
	}
	u128_to_mpz(q, candidate(audit, sample->j));
	mpz_set_ui(power, 2);
	mpz_powm_ui(power, power, audit->row.exponent, q);
	if (audit->row.backend == BACKEND_INTEGER)
		mpz_invert(power, power, q);

	const bool right = mpz_congruent_p(residue, power, q);

	mpz_clears(q, power, residue, digit, NULL);
	return right;
}

static int judge(const struct audit *audit, const struct probe *probe)
{
	uint64_t survivors = 0, tested = 0;

	for (uint32_t j = 0; j < audit->row.candidates.length; j++) {
		if ((probe->struck[j / 32] >> j % 32 & 1) != audit->struck[j])
			return fail(-EIO, "its sieve is wrong about %s", u128_text(candidate(audit, j)).digits);
		survivors += !audit->struck[j];
	}
	for (size_t i = 0; i < probe->sample_count; i++) {
		const struct sample *sample = &probe->samples[i];

		if (sample->j >= audit->row.candidates.length || !residue_is_right(audit, sample))
			return fail(-EIO, "its residue modulo %s is wrong",
				    u128_text(candidate(audit, sample->j)).digits);
		tested += sample->tested;
	}
	if (tested != survivors)
		return fail(-EIO, "it tested %" PRIu64 " candidates of %" PRIu64, tested, survivors);
	return 0;
}

int audit_judge(const struct audit *audit, const struct probe *probe)
{
	const int rc = judge(audit, probe);

	return rc < 0 ? fail_within(rc, "the device failed its audit on M%" PRIu64, audit->row.exponent) : 0;
}

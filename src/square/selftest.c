#include "square/selftest.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/backend.h"
#include "common/failure.h"
#include "common/util.h"
#include "square/host.h"

/* Triples x^2 and squares it, takes two Lucas-Lehmer steps from there to z, and gives z * x - x + 7. */
static int exercise(struct engine *engine, struct engine_layout layout, const mpz_t x, mpz_t result)
{
	const struct engine_operations *operations = engine->operations;
	const size_t lane = layout.lanes - 1;
	uint32_t *counts = xcalloc(layout.lanes, sizeof(*counts));
	uint64_t *shifts = xcalloc(layout.lanes, sizeof(*shifts));
	mpz_srcptr *digits = xcalloc(layout.lanes, sizeof(mpz_srcptr));
	const mpz_t two = MPZ_ROINIT_N((mp_limb_t[]){ 2 }, 1);

	counts[lane] = 2;
	shifts[lane] = layout.exponents[lane] / 3;
	digits[lane] = two;

	int rc = operations->load(engine, 1, lane, x);

	if (rc == 0)
		rc = operations->add(engine, (struct sum){ .dst = 0, .a = 1, .b = 1 });
	if (rc == 0)
		rc = operations->square(engine, 0, &(struct run){ counts, .digits = digits });
	if (rc == 0)
		rc = operations->square(engine, 0, &(struct run){ counts, shifts });
	if (rc == 0)
		rc = operations->multiply(engine, 0, 1, false);
	if (rc == 0)
		rc = operations->add(engine, (struct sum){ .dst = 0, .a = 0, .b = 1, .sign = -1, .constant = 7 });
	if (rc == 0)
		rc = operations->store(engine, 0, lane, result);
	for (unsigned reg = 0; rc == 0 && reg < SELFTEST_REGISTERS; reg++)
		rc = operations->add(engine, (struct sum){ reg, reg, reg, .sign = -1 });
	free(digits);
	free(shifts);
	free(counts);
	return rc;
}

int engine_selftest(struct engine *engine, struct engine_layout layout)
{
	const struct engine_layout last = { layout.exponents + layout.lanes - 1, 1, SELFTEST_REGISTERS };
	const struct machine_info info = engine->operations->info(engine);
	gmp_randstate_t random;
	mpz_t x, got, expected;

	gmp_randinit_default(random);
	mpz_inits(x, got, expected, NULL);
	mpz_urandomb(x, random, last.exponents[0] / 3); /* cheap to square, and full from the second squaring on */

	int rc = exercise(engine, layout, x, got);

	if (rc == 0) {
		struct engine *host = host_engine_open(last, 1);

		rc = exercise(host, last, x, expected);
		host->operations->close(host);
	}
	if (rc == -ERANGE || (rc == 0 && mpz_cmp(got, expected) != 0))
		rc = fail(-EBADMSG, "the %s transform of %" PRIu32 " words failed its self-test at p = %" PRIu64,
			  backend_name(info.backend), info.length, last.exponents[0]);
	mpz_clears(x, got, expected, NULL);
	gmp_randclear(random);
	return rc;
}

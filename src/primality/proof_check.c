#include "primality/proof_check.h"

#include <primesieve.h>

#include "common/failure.h"
#include "primality/fermat.h"
#include "primality/points.h"
#include "primality/power.h"
#include "primality/residue.h"
#include "primality/verifier.h"

enum {
	CLAIMED,
	OF_PRIME,
	POWER, /* prepared */
	REGISTERS,
};

/* A root of a larger prime order takes a forger about that many hashes of a residue. */
#define ROOT_ORDER_MAX (UINT64_C(1) << 22)

/* The item of the algorithm. The number under test is N = Mp / F. */
struct claim {
	struct task_item item;
	struct proof proof;
	mpz_t known; /* F */
	json_t *verdict;
};

struct checking {
	struct verifier *verifier;
	bool awaits_root_test, is_disguised_prime;
};

static const struct claim *claim_of(const struct task_item *item)
{
	return (const struct claim *)item;
}

static bool says_composite(const struct claim *claim)
{
	return strcmp(json_text_at(claim->verdict, "status"), "C") == 0;
}

/* Whether the modulus divides Mp - F = F (N - 1). */
static bool divides_group_order(const struct claim *claim, uint64_t modulus)
{
	u128 power = 1;

	for (int bit = 63 - __builtin_clzll(claim->proof.p); bit >= 0; bit--)
		power = (power * power << (claim->proof.p >> bit & 1)) % modulus;
	return power == (mpz_fdiv_ui(claim->known, modulus) + 1) % modulus;
}

/* A multiple of the order of each root of unity that is looked for. 2 is one, of order p. */
static void multiply_small_orders(mpz_t ret, const struct claim *claim)
{
	primesieve_iterator primes;

	mpz_set_ui(ret, claim->proof.p);
	primesieve_init(&primes);
	for (uint64_t prime; (prime = primesieve_next_prime(&primes)) <= ROOT_ORDER_MAX;)
		for (u128 power = prime; power <= INT64_MAX && divides_group_order(claim, power); power *= prime)
			mpz_mul_ui(ret, ret, prime);
	primesieve_free_iterator(&primes);
}

/* If N is prime, x_p = 3^(F + 1) mod N. A claim that is this times a root of unity agrees with it at their order. */
static int test_for_root(struct group *group, bool *ret)
{
	const struct claim *claim = claim_of(group->items);
	struct machine *machine = group->machine;
	const struct power_table table = { machine, POWER, 1 };
	mpz_t order, value;

	mpz_inits(order, value, NULL);
	multiply_small_orders(order, claim);
	proof_residue(&claim->proof, 0, value);

	int rc = machine_load(machine, CLAIMED, 0, value) ?: power_raise(table, CLAIMED, CLAIMED, order);

	mpz_set_ui(value, 3);
	mpz_addmul(order, order, claim->known);
	rc = rc ?: machine_load(machine, OF_PRIME, 0, value);
	rc = rc ?: power_raise(table, OF_PRIME, OF_PRIME, order);
	rc = rc ?: machine_subtract(machine, CLAIMED, CLAIMED, OF_PRIME);
	rc = rc ?: machine_store(machine, CLAIMED, 0, value);
	*ret = rc == 0 && residue_vanishes(value, claim->known, claim->proof.p);
	mpz_clears(order, value, NULL);
	return rc;
}

/* The GCD takes a minute at 140M, which only a probable prime has to wait. */
static bool is_unit(const mpz_t value, const struct claim *claim)
{
	mpz_t divisor;

	mpz_init(divisor);
	mersenne_number(divisor, claim->proof.p);
	mpz_divexact(divisor, divisor, claim->known);
	mpz_gcd(divisor, divisor, value);

	const bool is_coprime = mpz_cmp_ui(divisor, 1) == 0;

	mpz_clear(divisor);
	return is_coprime;
}

static double checking_squarings(const struct task_item *item)
{
	return proof_span(item->exponent, claim_of(item)->proof.power);
}

static int checking_open(struct group *group)
{
	const struct claim *claim = claim_of(group->items);
	struct checking *checking = group->run = xcalloc(1, sizeof(*checking));

	*checking = (struct checking){ verifier_open(group, &claim->proof), says_composite(claim) };
	return 0;
}

static void checking_close(struct group *group)
{
	verifier_close(((struct checking *)group->run)->verifier);
	free(group->run);
}

static int checking_poll(struct group *group, double seconds)
{
	const struct claim *claim = claim_of(group->items);
	const struct checking *checking = group->run;

	(void)seconds;
	if (!verifier_done(checking->verifier))
		return NEED_DEVICE;
	if (!verifier_accepts(checking->verifier))
		return fail(-EBADMSG, "its residues do not prove the test: it was altered, or made wrongly");
	if (checking->is_disguised_prime)
		return fail(-EBADMSG, "it proves nothing: its residue is that of a prime, times a root of unity");
	if (!says_composite(claim) && !is_unit(verifier_last_value(checking->verifier), claim))
		return fail(-EBADMSG, "it proves nothing: its residues share a factor with the number");

	json_t *outcome = json_pack("{s:I}", "exponent", (json_int_t)claim->proof.p);

	json_object_update(outcome, claim->verdict);
	json_object_set_new(outcome, "proof", proof_summary(&claim->proof));
	group_report_outcome(group, 0, outcome);
	return NEED_NOTHING;
}

static int checking_load(struct group *group)
{
	const struct checking *checking = group->run;

	return checking->awaits_root_test ? group_use_machine(group, REGISTERS) : verifier_load(checking->verifier);
}

static int checking_advance(struct group *group)
{
	struct checking *checking = group->run;

	if (!checking->awaits_root_test)
		return verifier_advance(checking->verifier);

	const int rc = test_for_root(group, &checking->is_disguised_prime);

	checking->awaits_root_test = rc < 0;
	group_reload(group);
	return rc;
}

static const struct algorithm checking_algorithm = {
	.squarings = checking_squarings,
	.open = checking_open,
	.close = checking_close,
	.poll = checking_poll,
	.load = checking_load,
	.advance = checking_advance,
};

int proof_check_file(const struct task_context *context, const char *path, json_t **ret)
{
	struct claim claim = { 0 };
	mpz_t last;
	int rc = proof_read(path, &claim.proof);

	if (rc < 0)
		return fail_within(rc, "%s", path);
	claim.item.exponent = claim.proof.p;
	mpz_inits(claim.known, last, NULL);
	factors_multiple(claim.known, claim.proof.known_factors);
	proof_residue(&claim.proof, 0, last);
	claim.verdict = fermat_verdict(last, claim.proof.p, claim.proof.known_factors);
	rc = batch_run(&checking_algorithm, context, &claim.item, ret);
	mpz_clears(claim.known, last, NULL);
	json_decref(claim.verdict);
	proof_clear(&claim.proof);
	return rc < 0 ? fail_within(rc, "%s", path) : 0;
}

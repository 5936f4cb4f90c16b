#include "primality/verifier.h"

#include "primality/points.h"
#include "primality/power.h"
#include "primality/residue.h"

enum {
	A,
	B,
	MIDDLE,
	POWER, /* prepared */
	REGISTERS,
};

struct verifier {
	struct group *group;
	const struct proof *proof;
	struct challenges challenges;
	unsigned level;
	struct chain chain; /* from the last A */
	mpz_t claimed;      /* the last B */
	bool halved, vanishes;
};

struct verifier *verifier_open(struct group *group, const struct proof *proof)
{
	struct verifier *verifier = xcalloc(1, sizeof(*verifier));

	*verifier = (struct verifier){ group, proof };
	chain_open(&verifier->chain, group);
	verifier->chain.lanes->end = proof_span(proof->p, proof->power);
	mpz_init(verifier->claimed);
	return verifier;
}

void verifier_close(struct verifier *verifier)
{
	if (!verifier)
		return;
	chain_close(&verifier->chain);
	mpz_clear(verifier->claimed);
	free(verifier);
}

int verifier_load(struct verifier *verifier)
{
	struct group *group = verifier->group;
	mpz_t three;

	if (verifier->halved)
		return chain_load(&verifier->chain);
	verifier->level = 0;
	verifier->challenges = (struct challenges){ 0 };
	proof_residue(verifier->proof, 0, verifier->claimed);

	const int rc = group_use_machine(group, REGISTERS) ?: machine_load(group->machine, B, 0, verifier->claimed);

	return rc ?: machine_load(group->machine, A, 0, mpz_roinit_n(three, &(mp_limb_t){ 3 }, 1));
}

static int halve(struct verifier *verifier)
{
	struct machine *machine = verifier->group->machine;
	const struct power_table table = { machine, POWER, 1 };
	const struct proof *proof = verifier->proof;
	mpz_t middle, challenge;

	mpz_init(middle);
	mpz_init_set_ui(challenge, challenges_next(&verifier->challenges, proof));
	proof_residue(proof, verifier->level + 1, middle);

	int rc = machine_load(machine, MIDDLE, 0, middle);

	if (proof_span(proof->p, verifier->level) % 2 == 1)
		rc = rc ?: machine_multiply(machine, B, B);
	rc = rc ?: power_raise(table, A, A, challenge);
	rc = rc ?: machine_multiply(machine, A, MIDDLE);
	rc = rc ?: power_raise(table, MIDDLE, MIDDLE, challenge);
	rc = rc ?: machine_multiply(machine, B, MIDDLE);
	verifier->level++;
	mpz_clears(middle, challenge, NULL);
	return rc;
}

/* Middles that are multiples of the number under test would make any claim about it hold. */
static bool vanishes(const mpz_t value, const struct proof *proof)
{
	mpz_t known;

	mpz_init(known);
	factors_multiple(known, proof->known_factors);

	const bool is_zero = residue_vanishes(value, known, proof->p);

	mpz_clear(known);
	return is_zero;
}

int verifier_advance(struct verifier *verifier)
{
	struct machine *machine = verifier->group->machine;
	mpz_ptr start = verifier->chain.lanes->value;

	if (verifier->halved)
		return chain_advance(&verifier->chain);
	if (verifier->level < verifier->proof->power)
		return halve(verifier);

	const int rc = machine_store(machine, A, 0, start) ?: machine_store(machine, B, 0, verifier->claimed);

	if (rc < 0)
		return rc;
	verifier->halved = true;
	verifier->vanishes = vanishes(start, verifier->proof);
	group_reload(verifier->group);
	return 0;
}

bool verifier_done(const struct verifier *verifier)
{
	return verifier->vanishes || chain_done(&verifier->chain);
}

bool verifier_accepts(const struct verifier *verifier)
{
	return !verifier->vanishes && mpz_cmp(verifier->chain.lanes->value, verifier->claimed) == 0;
}

mpz_srcptr verifier_last_value(const struct verifier *verifier)
{
	return verifier->claimed;
}

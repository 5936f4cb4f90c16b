#include "primality/prover.h"

#include <inttypes.h>

#include "common/failure.h"
#include "common/log.h"
#include "primality/points.h"
#include "primality/power.h"

enum {
	WINDOW = 2,
	SCRATCH = 0,
	TABLE,
	STACK = TABLE + POWER_TABLE_REGISTERS(WINDOW), /* the roots of the subtrees so far, the largest first */
};

struct prover {
	struct group *group;
	struct proof proof;
	unsigned power; /* of the points */
	bool done;
	struct challenges chain;
	uint64_t challenges[PROOF_POWER_MAX];
	uint32_t leaves; /* of the middle that is being built */
	mpz_t value;
};

int prover_open(struct group *group, json_t *known_factors, struct prover **ret)
{
	struct prover *prover = xcalloc(1, sizeof(*prover));

	prover->group = group;
	prover->power = json_count_at(group->checkpoints->state, "power");
	mpz_init(prover->value);

	const int rc = points_read(group->checkpoints, 1U << prover->power, prover->value);

	if (rc < 0) {
		prover_close(prover);
		return rc;
	}
	proof_init(&prover->proof, group->items->exponent, known_factors, prover->value);
	*ret = prover;
	return 0;
}

void prover_close(struct prover *prover)
{
	if (!prover)
		return;
	proof_clear(&prover->proof);
	mpz_clear(prover->value);
	free(prover);
}

int prover_load(struct prover *prover)
{
	prover->leaves = 0;
	return group_use_machine(prover->group, STACK + prover->power);
}

/* Pushes the value as the next leaf, and joins the subtrees that it completes. */
static int add_leaf(struct prover *prover)
{
	struct machine *machine = prover->group->machine;
	const struct power_table table = { machine, TABLE, WINDOW, SCRATCH };
	unsigned top = STACK + __builtin_popcount(prover->leaves), depth = prover->proof.power;
	int rc = machine_load(machine, top, 0, prover->value);
	mpz_t challenge;

	mpz_init(challenge);
	for (uint32_t path = prover->leaves++; path % 2 == 1 && rc == 0; path /= 2, top--) {
		mpz_set_ui(challenge, prover->challenges[--depth]);
		rc = power_raise(table, top - 1, top - 1, challenge) ?: machine_multiply(machine, top - 1, top);
	}
	mpz_clear(challenge);
	return rc;
}

static int end_middle(struct prover *prover)
{
	struct proof *proof = &prover->proof;
	const int rc = machine_store(prover->group->machine, STACK, 0, prover->value);

	if (rc < 0)
		return rc;
	proof_add_middle(proof, prover->value);
	prover->challenges[proof->power - 1] = challenges_next(&prover->chain, proof);
	prover->leaves = 0;
	prover->done = proof->power == prover->power;
	return 0;
}

int prover_advance(struct prover *prover)
{
	const unsigned level = prover->proof.power;
	const uint32_t point = (2 * prover->leaves + 1) << (prover->power - 1 - level);
	int rc = points_read(prover->group->checkpoints, point, prover->value);

	if (checkpoint_is_damaged(rc)) {
		log_about((struct log_subject){ prover->proof.p }, LOG_WARNING,
			  "M%" PRIu64 ": %s, which leaves a proof of power %u", prover->proof.p, failure_text(), level);
		prover->done = true;
		return 0;
	}
	rc = rc ?: add_leaf(prover);
	prover->group->squarings += PROVER_POINT_SQUARINGS;
	return rc == 0 && prover->leaves == 1U << level ? end_middle(prover) : rc;
}

const struct proof *prover_result(const struct prover *prover)
{
	return prover->done ? &prover->proof : NULL;
}

#include "primality/prp.h"

#include "primality/background.h"
#include "primality/chain.h"
#include "primality/residue.h"

struct prp {
	struct chain chain;
	struct background *judging;
};

/* From x_p = 3^(2^p) to the residue and the verdict. A cofactor costs a squaring for each bit of the known factors. */
struct judgement {
	uint64_t p;
	mpz_t value, known;
	bool wanted, probable_prime;
};

typedef VECTOR(struct judgement) judgement_list;

static bool is_interim(const struct task_item *item)
{
	return json_object_get(item->options, "iterations");
}

static uint64_t last_iteration(const struct task_item *item)
{
	return is_interim(item) ? MIN(json_count(item->options, "iterations"), item->exponent) : item->exponent;
}

double prp_squarings_left(const struct task_item *item)
{
	return last_iteration(item) - chain_saved_position(item->state);
}

/* With Mp = F C, 3^(Mp - 1) = 3^(F - 1) mod C if C is prime; and C divides a number if Mp divides F times it. */
static bool cofactor_passes(const mpz_t residue, const mpz_t known, uint64_t p)
{
	mpz_t power;

	mpz_init_set_ui(power, 1);
	for (size_t bit = mpz_sizeinbase(known, 2); bit-- > 0;) {
		mpz_mul(power, power, power);
		if (bit > 0 && mpz_tstbit(known, bit)) /* F is odd, so F - 1 is F without its lowest bit. */
			mpz_mul_ui(power, power, 3);
		residue_reduce(power, p);
	}
	mpz_sub(power, power, residue);
	mpz_mul(power, power, known);
	residue_reduce(power, p);

	const bool passes = mpz_sgn(power) == 0;

	mpz_clear(power);
	return passes;
}

static void judge(void *data)
{
	VECTOR_FOREACH(judgement, (judgement_list *)data) {
		if (!judgement->wanted)
			continue;
		if (judgement->p == 2) { /* M2 is the base itself, and prime. */
			mpz_set_ui(judgement->value, 1);
		} else {
			residue_divide_by_three(judgement->value, judgement->p);
			residue_divide_by_three(judgement->value, judgement->p);
		}
		judgement->probable_prime = cofactor_passes(judgement->value, judgement->known, judgement->p);
	}
}

static void free_judgements(void *data)
{
	judgement_list *list = data;

	VECTOR_FOREACH(judgement, list)
		mpz_clears(judgement->value, judgement->known, NULL);
	vector_free(list);
	free(list);
}

static struct background *start_judging(const struct group *group, const struct chain *chain)
{
	judgement_list *list = xcalloc(1, sizeof(*list));

	for (size_t lane = 0; lane < group->lanes; lane++) {
		struct judgement *judgement = vector_push(list);

		judgement->p = group->items[lane].exponent;
		judgement->wanted = !is_interim(&group->items[lane]);
		mpz_init_set(judgement->value, chain->lanes[lane].value);
		mpz_init(judgement->known);
		factors_multiple(judgement->known, json_object_get(group->items[lane].options, "known-factors"));
	}
	return background_start(judge, free_judgements, list);
}

static json_t *outcome_of(const struct task_item *item, const struct judgement *judgement)
{
	json_t *known = json_object_get(item->options, "known-factors"), *outcome;

	if (is_interim(item))
		outcome = json_pack("{s:s, s:I, s:o}", "worktype", "PRP-3", "iteration",
				    (json_int_t)last_iteration(item), "res64", residue_hex(judgement->value, 64));
	else
		outcome = json_pack("{s:s, s:s, s:O*, s:o, s:i, s:o}", "worktype", "PRP-3", "status",
				    judgement->probable_prime ? "P" : "C", "known-factors", known, "res64",
				    residue_hex(judgement->value, 64), "residue-type", known ? 5 : 1, "res2048",
				    residue_hex(judgement->value, 2048));
	json_object_update_new(outcome, json_pack("{s:i, s:{s:i}}", "shift-count", 0, "errors", ERROR_GERBICZ, 0));
	return outcome;
}

static int prp_poll(struct group *group, double seconds)
{
	struct prp *prp = group->run;

	if (!chain_done(&prp->chain))
		return NEED_DEVICE;
	if (!prp->judging)
		prp->judging = start_judging(group, &prp->chain);

	const judgement_list *list = background_result(prp->judging, MAX(seconds, BRIEF_WAIT_SECONDS));

	if (!list)
		return NEED_HOST;
	for (size_t lane = 0; lane < group->lanes; lane++) {
		group_report_outcome(group, lane, outcome_of(&group->items[lane], &list->items[lane]));
		report_state(group->report, group->items[lane].exponent, NULL);
	}
	return NEED_NOTHING;
}

static int prp_open(struct group *group)
{
	struct prp *prp = group->run = xcalloc(1, sizeof(*prp));

	chain_open(&prp->chain, group);
	for (size_t lane = 0; lane < group->lanes; lane++) {
		mpz_set_ui(prp->chain.lanes[lane].value, 3);
		prp->chain.lanes[lane].end = last_iteration(&group->items[lane]);
	}
	return chain_restore(&prp->chain);
}

static void prp_close(struct group *group)
{
	struct prp *prp = group->run;

	background_drop(prp->judging);
	chain_close(&prp->chain);
	free(prp);
}

static bool prp_shares(const struct task_item *item)
{
	(void)item;
	return true;
}

static int prp_load(struct group *group)
{
	return chain_load(&((struct prp *)group->run)->chain);
}

static int prp_advance(struct group *group)
{
	return chain_advance(&((struct prp *)group->run)->chain);
}

static int prp_secure(struct group *group)
{
	return chain_secure(&((struct prp *)group->run)->chain);
}

static int prp_save(struct group *group)
{
	return chain_save(&((struct prp *)group->run)->chain);
}

static const struct algorithm prp_algorithm = {
	.shares = prp_shares,
	.squarings = prp_squarings_left,
	.open = prp_open,
	.close = prp_close,
	.poll = prp_poll,
	.save = prp_save,
	.load = prp_load,
	.advance = prp_advance,
	.secure = prp_secure,
};

static int prp_start(const struct task_context *context, const struct task_item *items, size_t count, void **ret)
{
	return batch_start(&prp_algorithm, context, items, count, ret);
}

static int prp_self_test(const struct task_context *context)
{
	return batch_self_test(&prp_algorithm, context, 216091, "{\"iterations\": 300}",
			       "{\"res64\": \"6D8ACA46836AA2A5\"}");
}

const struct task_kind prp_task = { .name = "prp", .self_test = prp_self_test, .start = prp_start, BATCH_OPERATIONS };

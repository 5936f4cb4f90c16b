#include "primality/prp.h"

#include "primality/background.h"
#include "primality/fermat.h"
#include "primality/points.h"
#include "primality/residue.h"

struct prp {
	struct chain chain;
	struct points_writer points;
	struct background *judging;
};

/* The host's work on the last value of one lane. It shares no JSON with the task, which may end first. */
struct judgement {
	uint64_t p, iteration;
	bool is_interim;
	mpz_t value;
	json_t *known_factors, *outcome;
};

typedef VECTOR(struct judgement) judgement_list;

static bool is_interim(const struct task_item *item)
{
	return json_object_get(item->options, "iterations");
}

static uint64_t last_iteration(const struct task_item *item)
{
	return is_interim(item) ? MIN(json_count_at(item->options, "iterations"), item->exponent) : item->exponent;
}

double prp_squarings_left(const struct task_item *item)
{
	return last_iteration(item) - chain_saved_position(item->state);
}

bool prp_state_awaits_proof(const json_t *state)
{
	return json_object_get(state, "judged");
}

static void judge(void *data)
{
	VECTOR_FOREACH(lane, (judgement_list *)data) {
		if (lane->is_interim)
			lane->outcome = json_pack("{s:s, s:I, s:o}", "worktype", "PRP-3", "iteration",
						  (json_int_t)lane->iteration, "res64", residue_hex(lane->value, 64));
		else
			lane->outcome = fermat_verdict(lane->value, lane->p, lane->known_factors);
	}
}

static void free_judgements(void *data)
{
	judgement_list *list = data;

	VECTOR_FOREACH(judgement, list) {
		mpz_clear(judgement->value);
		json_decref(judgement->known_factors);
		json_decref(judgement->outcome);
	}
	vector_free(list);
	free(list);
}

static struct background *start_judging(const struct group *group, const struct chain *chain)
{
	judgement_list *list = xcalloc(1, sizeof(*list));

	for (size_t lane = 0; lane < group->lanes; lane++) {
		const struct task_item *item = &group->items[lane];
		struct judgement *judgement = vector_push(list);

		*judgement = (struct judgement){ item->exponent, last_iteration(item), is_interim(item) };
		mpz_init_set(judgement->value, chain->lanes[lane].value);
		judgement->known_factors = json_deep_copy(json_object_get(item->options, "known-factors"));
	}
	return background_start(judge, free_judgements, list);
}

/* The verdict is stored now, whatever becomes of the proof, whose outcome will replace it. */
static void finish_lane(struct group *group, size_t lane, json_t *outcome)
{
	struct checkpoint *checkpoint = &group->checkpoints[lane];

	json_object_update_new(outcome, json_pack("{s:i, s:{s:i}, s:s}", "shift-count", 0, "errors", ERROR_GERBICZ, 0,
						  "run", checkpoint_run(checkpoint)));
	group_report_outcome(group, lane, json_incref(outcome));
	checkpoint_forget(checkpoint);
	json_object_set_new(checkpoint->state, "judged", json_true());
	if (!json_object_get(checkpoint->state, "points") || checkpoint_commit(checkpoint, 1, group->report) < 0)
		report_state(group->report, checkpoint->p, NULL);
}

static int prp_poll(struct group *group, double seconds)
{
	struct prp *prp = group->run;

	if (!chain_done(&prp->chain))
		return NEED_DEVICE;
	prp->judging = prp->judging ?: start_judging(group, &prp->chain);

	const judgement_list *list = background_result(prp->judging, MAX(seconds, BRIEF_WAIT_SECONDS));

	if (!list)
		return NEED_HOST;
	points_flush(&prp->points);
	for (size_t lane = 0; lane < group->lanes; lane++)
		finish_lane(group, lane, list->items[lane].outcome);
	return NEED_NOTHING;
}

static bool prp_shares(const struct task_item *item)
{
	return json_count_at(item->options, "proof") == 0 && !json_object_get(item->state, "points");
}

static int prp_open(struct group *group)
{
	struct prp *prp = group->run = xcalloc(1, sizeof(*prp));
	const unsigned power = json_count_at(group->items->options, "proof");

	chain_open(&prp->chain, group);
	for (size_t lane = 0; lane < group->lanes; lane++) {
		mpz_set_ui(prp->chain.lanes[lane].value, 3);
		prp->chain.lanes[lane].end = last_iteration(&group->items[lane]);
	}
	if (!prp_shares(group->items)) {
		prp->points.checkpoint = group->checkpoints;
		prp->chain.watcher = points_watcher(&prp->points);
	}

	const int rc = chain_restore(&prp->chain);

	if (rc == 0 && power > 0 && prp->chain.lanes->position == 0 &&
	    !json_object_get(group->checkpoints->state, "points")) {
		points_reserve(group->checkpoints, power, group->context->proof_disk_bytes);
		group->wants_checkpoint =
			true; /* A file that no stored state names would hold the budget for nothing. */
	}
	return rc;
}

static void prp_close(struct group *group)
{
	struct prp *prp = group->run;

	points_flush(&prp->points);
	background_drop(prp->judging);
	chain_close(&prp->chain);
	free(prp);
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
	struct prp *prp = group->run;

	points_flush(&prp->points);
	return chain_save(&prp->chain);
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

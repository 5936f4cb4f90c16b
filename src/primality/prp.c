#include "primality/prp.h"

#include "primality/background.h"
#include "primality/fermat.h"
#include "primality/points.h"
#include "primality/residue.h"

/* Each proof in the making has a file of its own, and stops all lanes at its points. */
enum { PROVING_LANES_MAX = 64 };

struct prp {
	struct chain chain;
	struct points_writer *points; /* per lane */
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
static int finish_lane(struct group *group, size_t lane, json_t *outcome)
{
	struct checkpoint *checkpoint = &group->checkpoints[lane];

	json_object_update_new(outcome, json_pack("{s:i, s:{s:i}, s:s}", "shift-count", 0, "errors", ERROR_GERBICZ, 0,
						  "run", checkpoint_run(checkpoint)));
	group_report_outcome(group, lane, json_incref(outcome));
	checkpoint_forget(checkpoint);
	json_object_set_new(checkpoint->state, "judged", json_true());
	if (json_object_get(checkpoint->state, "points"))
		return checkpoint_commit(checkpoint, 1, group->report);
	report_state(group->report, checkpoint->p, NULL);
	return 0;
}

/* No checkpoint or verdict may pass a point that is not on disk. Waits for every lane, even after a failure. */
static int flush_points(const struct group *group)
{
	const struct prp *prp = group->run;
	int rc = 0;

	for (size_t lane = 0; lane < group->lanes; lane++)
		rc = points_flush(&prp->points[lane]) ?: rc;
	return rc;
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

	int rc = flush_points(group);

	for (size_t lane = 0; lane < group->lanes && rc == 0; lane++)
		rc = finish_lane(group, lane, list->items[lane].outcome);
	return rc ?: NEED_NOTHING;
}

static bool saves_points(const struct task_item *item)
{
	return json_count_at(item->options, "proof") > 0 || json_object_get(item->state, "points");
}

static bool prp_shares(const struct task_item *item, size_t lane)
{
	return lane < PROVING_LANES_MAX || !saves_points(item);
}

/* A new run reserves the room for its points. */
static int begin_points(struct group *group, size_t lane)
{
	struct prp *prp = group->run;
	struct checkpoint *checkpoint = &group->checkpoints[lane];

	prp->points[lane].checkpoint = checkpoint;
	prp->chain.lanes[lane].watcher = points_watcher(&prp->points[lane]);
	if (prp->chain.lanes[lane].position > 0 || json_object_get(checkpoint->state, "points"))
		return 0;
	/* A file that no stored state names would hold the budget for nothing. */
	group->wants_checkpoint = true;
	return points_reserve(checkpoint, json_count_at(group->items[lane].options, "proof"),
			      group->context->proof_disk_bytes);
}

static int prp_open(struct group *group)
{
	struct prp *prp = group->run = xcalloc(1, sizeof(*prp));

	prp->points = xcalloc(group->lanes, sizeof(*prp->points));
	chain_open(&prp->chain, group);
	for (size_t lane = 0; lane < group->lanes; lane++) {
		mpz_set_ui(prp->chain.lanes[lane].value, 3);
		prp->chain.lanes[lane].end = last_iteration(&group->items[lane]);
	}

	int rc = chain_restore(&prp->chain);

	for (size_t lane = 0; lane < group->lanes && rc == 0; lane++)
		if (saves_points(&group->items[lane]))
			rc = begin_points(group, lane);
	return rc;
}

static void prp_close(struct group *group)
{
	struct prp *prp = group->run;

	flush_points(group);
	background_drop(prp->judging);
	chain_close(&prp->chain);
	free(prp->points);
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
	return flush_points(group) ?: chain_save(&((struct prp *)group->run)->chain);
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
	return batch_self_test(&prp_algorithm, context, 756839, "{\"iterations\": 300}",
			       "{\"res64\": \"F44B3BA6FA735D78\"}");
}

const struct task_kind prp_task = { .name = "prp", .self_test = prp_self_test, .start = prp_start, BATCH_OPERATIONS };

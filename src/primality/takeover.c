#include "primality/takeover.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/directory_scan.h"
#include "common/failure.h"
#include "common/log.h"
#include "primality/jacobi.h"
#include "primality/points.h"
#include "primality/prpll_file.h"
#include "primality/residue.h"

#define TAKEOVER "takeover"
#define USUAL_BLOCK 1000.0

struct takeover {
	const char *folder;
	path_list paths;
	size_t untried;   /* so many of the paths, from the oldest on */
	const char *path; /* of the checkpoint at hand; NULL if none can be used */
	struct prpll_save save;
	mpz_t value, all_ones;
	struct chain chain; /* raises a PRP test's value to the power all_ones */
	bool awaits_check;

	struct points_writer points;
	uint64_t points_copied_to;
};

json_t *takeover_state(const char *folder, const char *pattern)
{
	return json_pack("{s:o, s:{s:s, s:s}}", "run", json_sprintf("%016" PRIx64, random_uint64()), TAKEOVER, "folder",
			 folder, "pattern", pattern);
}

bool state_awaits_takeover(const json_t *state)
{
	return json_object_get(state, TAKEOVER);
}

double takeover_squarings_left(const struct task_item *item)
{
	(void)item;
	return USUAL_BLOCK;
}

static void pass_over(uint64_t p)
{
	log_about((struct log_subject){ p }, LOG_WARNING, "M%" PRIu64 ": a checkpoint cannot be used: %s", p,
		  failure_text());
}

static bool passes_jacobi(const mpz_t value, uint64_t p)
{
	mpz_t divisor;

	mpz_init(divisor);

	const bool passes = !is_stuck(value, p) && jacobi_check(value, p, divisor);

	mpz_clear(divisor);
	return passes;
}

static int read_checkpoint(struct takeover *takeover, const char *path, uint64_t p)
{
	const int rc = prpll_read_save(path, p, &takeover->save, takeover->value);

	if (rc < 0)
		return rc;
	if (takeover->save.is_prp != (strcmp(strrchr(path, '.'), ".prp") == 0))
		return fail(-EBADMSG, "%s is from another kind of test", path);
	if (!takeover->save.is_prp && !passes_jacobi(takeover->value, p))
		return fail(-EBADMSG, "%s fails its Jacobi check", path);
	return 0;
}

/* Takes up the newest checkpoint that is left and sound, as far as the host can tell. */
static void take_next(struct group *group, struct takeover *takeover)
{
	takeover->path = NULL;
	while (!takeover->path && takeover->untried > 0) {
		const char *path = takeover->paths.items[--takeover->untried];

		if (read_checkpoint(takeover, path, group->items->exponent) == 0)
			takeover->path = path;
		else
			pass_over(group->items->exponent);
	}
	takeover->awaits_check = takeover->path && takeover->save.is_prp;
	if (!takeover->awaits_check)
		return;
	mersenne_number(takeover->all_ones, takeover->save.block);
	mpz_set_ui(takeover->chain.lanes->value, 1);
	takeover->chain.lanes->position = 0;
	takeover->chain.lanes->end = takeover->save.block;
	group_reload(group);
}

static int takeover_open(struct group *group)
{
	struct takeover *takeover = group->run = xcalloc(1, sizeof(*takeover));
	const json_t *source = json_object_get(group->items->state, TAKEOVER);

	takeover->folder = json_text_at(source, "folder");
	takeover->paths = directory_scan(takeover->folder, json_text_at(source, "pattern"));
	takeover->untried = takeover->paths.count;
	takeover->points.checkpoint = group->checkpoints;
	mpz_inits(takeover->value, takeover->all_ones, NULL);
	chain_open(&takeover->chain, group);
	takeover->chain.base = takeover->value;
	takeover->chain.exponent = takeover->all_ones;
	take_next(group, takeover);
	return 0;
}

static void takeover_close(struct group *group)
{
	struct takeover *takeover = group->run;

	points_flush(&takeover->points);
	chain_close(&takeover->chain);
	mpz_clears(takeover->value, takeover->all_ones, NULL);
	path_list_free(&takeover->paths);
	free(takeover);
}

static char *point_path(const struct takeover *takeover, uint64_t iteration)
{
	return xasprintf("%s/proof/%" PRIu64, takeover->folder, iteration);
}

/* The points of a power include those of every lower one, and begin at its last span. */
static unsigned power_within_reach(const struct takeover *takeover, uint64_t p, unsigned wanted)
{
	for (unsigned power = wanted ?: PROOF_POWER_MAX; power > 0; power--) {
		char *first = point_path(takeover, proof_span(p, power));
		const bool is_saved = access(first, F_OK) == 0;

		free(first);
		if (is_saved || (wanted && proof_span(p, power) > takeover->save.iteration))
			return power;
	}
	return 0;
}

static int reserve_points(struct group *group, const struct takeover *takeover)
{
	const unsigned wanted = json_count_at(group->items->options, "proof");
	const unsigned power = power_within_reach(takeover, group->items->exponent, wanted);

	if (power > 0 && !json_object_get(group->checkpoints->state, "points")) {
		group->wants_checkpoint = true;
		return points_reserve(group->checkpoints, power, group->context->proof_disk_bytes);
	}
	if (power == 0 && wanted > 0) {
		failure_set("the residues for one are not in %s/proof", takeover->folder);
		points_give_up(group->checkpoints);
	}
	return 0;
}

static int check_prp(struct group *group, struct takeover *takeover)
{
	const uint64_t p = group->items->exponent;

	mpz_mul_ui(takeover->value, takeover->chain.lanes->value, 3);
	residue_reduce(takeover->value, p);
	takeover->awaits_check = false;
	if (mpz_get_ui(takeover->value) == takeover->save.res64)
		return reserve_points(group, takeover);
	failure_set("%s fails its Gerbicz check", takeover->path);
	pass_over(p);
	take_next(group, takeover);
	return 0;
}

/* False once there is no more to copy. The last write must have ended. */
static bool copy_point(struct group *group, struct takeover *takeover)
{
	const struct chain_watcher watcher = points_watcher(&takeover->points);
	const uint64_t iteration = watcher.next(watcher.context, takeover->points_copied_to);

	if (iteration > takeover->save.iteration)
		return false;

	char *path = point_path(takeover, iteration);
	mpz_t point;

	mpz_init(point);
	if (prpll_read_point(path, group->items->exponent, point) < 0)
		points_give_up(group->checkpoints);
	else
		watcher.see(watcher.context, iteration, point);
	takeover->points_copied_to = iteration;
	mpz_clear(point);
	free(path);
	return true;
}

static int adopt(struct checkpoint *checkpoint, const struct takeover *takeover)
{
	const struct prpll_save *save = &takeover->save;

	json_object_set_new(checkpoint->state, INHERITED_ITERATIONS, json_integer((json_int_t)save->iteration));
	if (!save->is_prp) /* PRPLL has no shift, and the result must not claim one. */
		json_object_set_new(checkpoint->state, "shift", json_integer(0));
	else if (save->errors > 0)
		json_object_set_new(checkpoint->state, "errors",
				    json_pack("{s:I}", ERROR_GERBICZ, (json_int_t)MIN(save->errors, INT32_MAX)));
	log_about((struct log_subject){ checkpoint->p }, LOG_NOTICE,
		  "M%" PRIu64 ": going on from iteration %" PRIu64 " of %s", checkpoint->p, save->iteration,
		  takeover->path);
	return checkpoint_write(checkpoint, COPY_LATEST, json_pack("{s:I}", "iteration", (json_int_t)save->iteration),
				takeover->value);
}

static int takeover_poll(struct group *group, double seconds)
{
	struct takeover *takeover = group->run;
	struct checkpoint *checkpoint = group->checkpoints;
	int rc = points_flush(&takeover->points);

	(void)seconds;
	if (rc == 0 && takeover->awaits_check && chain_done(&takeover->chain))
		rc = check_prp(group, takeover);
	if (rc < 0 || takeover->awaits_check)
		return rc ?: NEED_DEVICE;
	if (takeover->path && takeover->save.is_prp && copy_point(group, takeover))
		return NEED_HOST;
	json_object_del(checkpoint->state, TAKEOVER);
	if (!takeover->path)
		log_about((struct log_subject){ checkpoint->p }, LOG_WARNING,
			  "M%" PRIu64 ": nothing in %s can be used, so the whole test is redone", checkpoint->p,
			  takeover->folder);
	rc = takeover->path ? adopt(checkpoint, takeover) : 0;
	return rc ?: checkpoint_commit(checkpoint, 1, group->report) ?: NEED_NOTHING;
}

/* The work is short and starts over, but the state has to name the file that is reserved for the points. */
static int takeover_save(struct group *group)
{
	return points_flush(&((struct takeover *)group->run)->points);
}

static int takeover_load(struct group *group)
{
	return chain_load(&((struct takeover *)group->run)->chain);
}

static int takeover_advance(struct group *group)
{
	return chain_advance(&((struct takeover *)group->run)->chain);
}

static int takeover_secure(struct group *group)
{
	return chain_secure(&((struct takeover *)group->run)->chain);
}

static const struct algorithm takeover_algorithm = {
	.squarings = takeover_squarings_left,
	.open = takeover_open,
	.close = takeover_close,
	.poll = takeover_poll,
	.save = takeover_save,
	.load = takeover_load,
	.advance = takeover_advance,
	.secure = takeover_secure,
};

static int takeover_start(const struct task_context *context, const struct task_item *items, size_t count, void **ret)
{
	return batch_start(&takeover_algorithm, context, items, count, ret);
}

const struct task_kind takeover_task = { .name = "takeover", .start = takeover_start, BATCH_OPERATIONS };

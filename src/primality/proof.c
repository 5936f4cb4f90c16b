#include "primality/proof.h"

#include <inttypes.h>

#include "common/failure.h"
#include "common/file.h"
#include "common/log.h"
#include "primality/points.h"
#include "primality/prover.h"
#include "primality/verifier.h"

enum {
	ATTEMPTS = 2,        /* the device may have erred in building or in verifying */
	POWERS_LOST_MAX = 4, /* each doubles what verifying costs */
};

struct proving {
	struct prover *prover;
	struct verifier *verifier;
	unsigned attempts;
};

double proof_squarings_left(const struct task_item *item)
{
	const unsigned power = json_count_at(item->state, "power");

	return PROVER_POINT_SQUARINGS * (1U << power) + proof_span(item->exponent, power);
}

static json_t *verdict_of(const struct group *group)
{
	return json_object_get(group->items->options, "verdict");
}

/* The proofs of cofactors are named for how many factors are known. */
char *proof_file_name(uint64_t p, unsigned power, size_t known_factors)
{
	if (known_factors > 0)
		return xasprintf("%" PRIu64 "-%u-cofactor%zu.proof", p, power, known_factors);
	return xasprintf("%" PRIu64 "-%u.proof", p, power);
}

static int publish(struct group *group, const struct proof *proof)
{
	char *name = proof_file_name(proof->p, proof->power, json_array_size(proof->known_factors));
	char *directory = xasprintf("%s/proofs", group->context->state_dir),
	     *path = xasprintf("%s/%s", directory, name);
	json_t *summary;
	const int rc = directory_make(directory) ?: proof_write(proof, path, &summary);

	if (rc == 0) {
		json_t *outcome = json_deep_copy(verdict_of(group));

		json_object_set_new(outcome, "proof", summary);
		report_outcome(group->report, proof->p, outcome);
		log_about((struct log_subject){ proof->p }, LOG_INFO, "M%" PRIu64 ": the verified proof is %s",
			  proof->p, path);
	}
	free(path);
	free(directory);
	free(name);
	/* Anything else would blame the device, or give up the proof. */
	return rc == 0 || disk_is_full(rc) ? rc : fail_within(-EINVAL, "the proof has to wait");
}

static void end_attempt(struct proving *proving)
{
	verifier_close(proving->verifier);
	prover_close(proving->prover);
	*proving = (struct proving){ .attempts = proving->attempts + 1 };
}

/* Returns the need. A failure that counts as damage means that there will be no proof. */
static int follow_attempt(struct group *group)
{
	struct proving *proving = group->run;

	if (proving->verifier && verifier_done(proving->verifier)) {
		if (verifier_accepts(proving->verifier))
			return publish(group, prover_result(proving->prover)) ?: NEED_NOTHING;
		end_attempt(proving);
	}
	if (proving->attempts == ATTEMPTS)
		return fail(-EBADMSG, "the one that was built does not verify");
	if (!proving->prover) {
		group_reload(group);
		return prover_open(group, json_object_get(verdict_of(group), "known-factors"), &proving->prover)
			       ?: NEED_DEVICE;
	}

	const struct proof *proof = prover_result(proving->prover);

	if (proof && !proving->verifier) {
		if (proof->power == 0 ||
		    proof->power + POWERS_LOST_MAX < json_count_at(group->checkpoints->state, "power"))
			return fail(-EBADMSG, "too little of it is left");
		proving->verifier = verifier_open(group, proof);
		group_reload(group);
	}
	return NEED_DEVICE;
}

static int proving_poll(struct group *group, double seconds)
{
	const uint64_t p = group->items->exponent;
	const int need = verdict_of(group) ? follow_attempt(group) : fail(-ENOENT, "its verdict is lost");

	(void)seconds;
	if (need == NEED_DEVICE || (need < 0 && !checkpoint_is_damaged(need)))
		return need;
	if (need < 0)
		log_about((struct log_subject){ p }, LOG_WARNING, "M%" PRIu64 " has no proof: %s", p, failure_text());
	report_state(group->report, p, NULL);
	return NEED_NOTHING;
}

static int proving_open(struct group *group)
{
	group->run = xcalloc(1, sizeof(struct proving));
	return 0;
}

static void proving_close(struct group *group)
{
	end_attempt(group->run);
	free(group->run);
}

static int proving_load(struct group *group)
{
	const struct proving *proving = group->run;

	return proving->verifier ? verifier_load(proving->verifier) : prover_load(proving->prover);
}

static int proving_advance(struct group *group)
{
	const struct proving *proving = group->run;

	return proving->verifier ? verifier_advance(proving->verifier) : prover_advance(proving->prover);
}

static const struct algorithm proving_algorithm = {
	.squarings = proof_squarings_left,
	.open = proving_open,
	.close = proving_close,
	.poll = proving_poll,
	.load = proving_load,
	.advance = proving_advance,
};

static int proof_start(const struct task_context *context, const struct task_item *items, size_t count, void **ret)
{
	return batch_start(&proving_algorithm, context, items, count, ret);
}

const struct task_kind proof_task = { .name = "proof", .start = proof_start, BATCH_OPERATIONS };

#include "trial/sweep.h"

#include "arith/candidates.h"
#include "trial/audit.h"
#include "trial/device_sieve.h"
#include "trial/host.h"
#include "trial/ledger.h"

enum {
	HOST_BLOCK_BITS = 1 << 16,
	HOST_SIEVE_LIMIT = 1 << 13,
	HOST_BUDGET = 1 << 19, /* some tens of milliseconds */
};

/* A checkpoint drains the device, so news of a run of short items waits this long. */
#define NEWS_SECONDS 1.0

/* Slots take turns, so that one runs while the next is emptied and filled. */
struct slot {
	struct launch *launch;
	struct batch batch;
	const struct variant *variant; /* NULL unless the batch is in flight */
};

struct sweep {
	struct outfit *outfit;
	enum backend backend;
	struct sieve host_sieve;
	struct ledger *ledger;
	unsigned bits_done; /* every candidate below this has been given out */
	struct slot slots[STREAMS_MAX];
	size_t slot_count, turn;
	double last_checkpoint;

	uint32_t launches;
	struct launch *unaudited; /* the last launch, until it has been audited */
	struct audited_row probed;
};

int sweep_start(struct outfit *outfit, enum backend backend, const struct task_item *items, size_t count,
		struct sweep **ret)
{
	struct sweep *sweep = xcalloc(1, sizeof(*sweep));
	int rc = 0;

	sweep->outfit = outfit;
	sweep->backend = backend;
	sweep->ledger = ledger_new(items, count);
	sweep->last_checkpoint = monotonic_seconds();
	if (outfit)
		sweep->slot_count = gpu_limits(outfit->gpu).streams;
	else
		sieve_init(&sweep->host_sieve, HOST_BLOCK_BITS, HOST_SIEVE_LIMIT);
	for (size_t i = 0; i < sweep->slot_count && rc == 0; i++)
		rc = launch_open(outfit, &sweep->slots[i].launch);
	if (rc < 0)
		sweep_free(sweep);
	else
		*ret = sweep;
	return rc;
}

void sweep_free(struct sweep *sweep)
{
	if (!sweep)
		return;
	for (size_t i = 0; i < STREAMS_MAX; i++) {
		launch_close(sweep->slots[i].launch);
		batch_clear(&sweep->slots[i].batch);
	}
	sieve_clear(&sweep->host_sieve);
	ledger_free(sweep->ledger);
	free(sweep);
}

static int step_on_host(struct sweep *sweep)
{
	struct batch *batch = &sweep->slots[0].batch;

	batch_reset(batch);
	ledger_fill(sweep->ledger, batch, &sweep->host_sieve, HOST_BUDGET, CANDIDATE_BITS_MAX);
	if (batch->segments.count == 0)
		return TASK_DONE;
	host_test_batch(batch, &sweep->host_sieve);
	return ledger_settle(sweep->ledger, batch, BACKEND_GMP);
}

static int collect(struct sweep *sweep, struct slot *slot)
{
	const struct variant *variant = slot->variant;

	if (!variant)
		return 0;
	slot->variant = NULL;

	const int rc = slot->batch.rows.count > 0 ? launch_collect(slot->launch, &slot->batch) : 0;

	return rc < 0 ? rc : ledger_settle(sweep->ledger, &slot->batch, variant->method->backend);
}

/* Collects every batch, oldest first, and audits the last launch. */
static int drain(struct sweep *sweep)
{
	struct audit *audit = sweep->unaudited ? audit_new(sweep->probed, &sweep->outfit->sieve) : NULL;
	struct probe probe;
	int rc = 0;

	for (size_t i = 0; i < sweep->slot_count && rc == 0; i++)
		rc = collect(sweep, &sweep->slots[(sweep->turn + i) % sweep->slot_count]);
	if (audit && rc == 0)
		rc = launch_probe(sweep->unaudited, &probe);
	if (audit && rc == 0)
		rc = audit_judge(audit, &probe);
	sweep->unaudited = NULL;
	audit_free(audit);
	return rc;
}

/* Leaves the slot without a variant once everything has been given out. */
static void fill(struct sweep *sweep, struct slot *slot)
{
	batch_reset(&slot->batch);
	while (!slot->variant && sweep->bits_done < CANDIDATE_BITS_MAX) {
		const struct variant *variant = variant_from(sweep->backend, sweep->bits_done);
		const double budget = pace_units(&outfit_variant(sweep->outfit, variant)->pace, sweep->outfit->gpu);

		ledger_fill(sweep->ledger, &slot->batch, &sweep->outfit->sieve, budget, variant->bits);
		if (slot->batch.segments.count > 0)
			slot->variant = variant;
		else
			sweep->bits_done = variant->bits;
	}
}

static int start_slot(struct sweep *sweep, struct slot *slot)
{
	if (slot->batch.rows.count == 0)
		return 0; /* the wheel left nothing of a few k */

	const uint32_t row = audited_part(++sweep->launches, slot->batch.rows.count);
	const int rc = outfit_build(sweep->outfit, slot->variant);

	sweep->unaudited = slot->launch;
	sweep->probed = audited_row_of(&slot->batch, row, slot->variant->method->backend);
	return rc < 0 ? rc : launch_start(slot->launch, &slot->batch, slot->variant, row);
}

static int step_on_device(struct sweep *sweep)
{
	struct slot *slot = &sweep->slots[sweep->turn];
	int rc = collect(sweep, slot);

	if (rc < 0)
		return rc;
	fill(sweep, slot);
	if (!slot->variant) {
		rc = drain(sweep);
		return rc < 0 ? rc : TASK_DONE;
	}
	sweep->turn = (sweep->turn + 1) % sweep->slot_count;
	return start_slot(sweep, slot);
}

int sweep_step(struct sweep *sweep)
{
	const int rc = sweep->outfit ? step_on_device(sweep) : step_on_host(sweep);

	if (rc != TASK_RUNNING)
		return rc;
	return ledger_has_news(sweep->ledger) && monotonic_seconds() >= sweep->last_checkpoint + NEWS_SECONDS
		       ? TASK_WANTS_CHECKPOINT
		       : TASK_RUNNING;
}

int sweep_checkpoint(struct sweep *sweep, struct report *report)
{
	const int rc = drain(sweep);

	if (rc < 0)
		return rc;
	ledger_report(sweep->ledger, report);
	sweep->last_checkpoint = monotonic_seconds();
	return 0;
}

void sweep_progress(const struct sweep *sweep, struct task_progress *ret)
{
	ledger_progress(sweep->ledger, ret);
}

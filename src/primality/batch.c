#include "primality/batch.h"

#include <inttypes.h>

#include "common/failure.h"
#include "common/log.h"
#include "primality/residue.h"
#include "square/host.h"

enum {
	GROUPS_MAX = 3,       /* one on the device, the others waiting for the host */
	SETBACKS_TO_GROW = 2, /* an error that repeats may be round-off that went unseen */
	SETBACKS_TO_FAIL = 5,
};

#define HANDED_OVER "handed-over"

#define HOST_WAIT_SECONDS 0.05
/* Lanes are many and short, so their files are not written for less work than this. */
#define LANES_SAVE_SECONDS 2.0

/* A group, with what only the batch needs to know of it. */
struct member {
	struct group group;
	enum need need;
	unsigned registers;              /* of the open machine */
	unsigned growth, growth_applied; /* steps above the usual transform size */
	unsigned setbacks;               /* since the last check that passed */
	bool loaded, failed_check;
	double saved_at;
	double planned_squarings, weight;
};

struct batch {
	const struct algorithm *algorithm;
	const struct task_context *context;
	const struct task_item *items;
	uint64_t *exponents;
	size_t count, begun;
	VECTOR(struct member *) members; /* oldest first */
	struct member *on_device;
	struct report report;
	double weight, finished_weight, finished_squarings;
};

static struct member *member_of(struct group *group)
{
	return (struct member *)group;
}

static void close_machine(struct member *member)
{
	machine_close(member->group.machine);
	member->group.machine = NULL;
	member->loaded = false;
}

int group_use_machine(struct group *group, unsigned registers)
{
	struct member *member = member_of(group);
	int rc = 0;

	if (!group->machine || member->registers != registers) {
		uint64_t *exponents = xcalloc(group->lanes, sizeof(*exponents));

		for (size_t lane = 0; lane < group->lanes; lane++)
			exponents[lane] = group->items[lane].exponent;
		close_machine(member);
		member->registers = registers;
		member->growth_applied = 0;
		rc = machine_open(group->context->gpu, group->context->backend, exponents, group->lanes, registers,
				  &group->machine);
		free(exponents);
	}
	for (; rc == 0 && member->growth_applied < member->growth; member->growth_applied++)
		rc = machine_enlarge(group->machine);
	if (rc < 0)
		return rc;

	const struct machine_info info = machine_info(group->machine);

	for (size_t lane = 0; lane < group->lanes; lane++) {
		json_object_set_new(group->checkpoints[lane].state, "backend", json_string(backend_name(info.backend)));
		json_object_set_new(group->checkpoints[lane].state, "length", json_integer(info.length));
	}
	return 0;
}

void group_reload(struct group *group)
{
	member_of(group)->loaded = false;
}

static void count_error(struct checkpoint *checkpoint, const char *error)
{
	json_t *errors = json_object_get(checkpoint->state, "errors");

	if (!errors)
		json_object_set_new(checkpoint->state, "errors", errors = json_object());
	json_object_set_new(errors, error, json_integer(json_count_at(errors, error) + 1));
}

void group_check_failed(struct group *group, size_t lane, const char *error)
{
	const uint64_t p = group->items[lane].exponent;

	log_about((struct log_subject){ p }, LOG_WARNING,
		  "M%" PRIu64 ": a check failed (%s); going back to the last good value", p, error);
	count_error(&group->checkpoints[lane], error);
	member_of(group)->failed_check = true;
}

void group_check_passed(struct group *group)
{
	member_of(group)->setbacks = 0;
}

/* The saturating counters of the error code that GIMPS defines. */
static json_t *error_code(const json_t *errors)
{
	return json_sprintf("%08" PRIX64, MIN(json_count_at(errors, ERROR_JACOBI), 15) << 4 |
						  MIN(json_count_at(errors, ERROR_ROUND_OFF), 63) << 8 |
						  MIN(json_count_at(errors, ERROR_OTHER), 15) << 16 |
						  MIN(json_count_at(errors, ERROR_GERBICZ), 15) << 20);
}

void group_report_outcome(struct group *group, size_t lane, json_t *outcome)
{
	const json_t *state = group->checkpoints[lane].state;
	json_t *errors = json_object_get(state, "errors"), *backend = json_object_get(state, "backend");

	if (json_count_at(state, "length") > 0)
		json_object_set(outcome, "fft-length", json_object_get(state, "length"));
	if (json_object_get(state, INHERITED_ITERATIONS))
		json_object_set(outcome, INHERITED_ITERATIONS, json_object_get(state, INHERITED_ITERATIONS));
	json_object_set_new(outcome, "error-code", error_code(errors));
	if (errors && json_object_update(json_object_get(outcome, "errors"), errors) < 0)
		json_object_set_new(outcome, "errors", json_copy(errors));
	json_object_set_new(outcome, "backend",
			    backend ? json_incref(backend) : json_string(backend_name(BACKEND_GMP)));
	report_outcome(group->report, group->items[lane].exponent, outcome);
}

/* Takes the result of a call to the algorithm, and arranges for a new try where one can help. */
static int recover(struct member *member, int rc)
{
	struct group *group = &member->group;
	const uint64_t p = group->items[group->lanes - 1].exponent;

	if (rc == -ERANGE) {
		log_about((struct log_subject){ p }, LOG_WARNING,
			  "M%" PRIu64 ": round-off is too high; moving to a larger transform", p);
		for (size_t lane = 0; lane < group->lanes; lane++)
			count_error(&group->checkpoints[lane], ERROR_ROUND_OFF);
		member->growth++;
	} else if (rc < 0 || !member->failed_check) {
		return rc;
	} else if (member->setbacks + 1 == SETBACKS_TO_GROW) {
		member->growth++;
	}
	member->loaded = member->failed_check = false;
	if (++member->setbacks >= SETBACKS_TO_FAIL)
		return fail(-EIO, "M%" PRIu64 " failed its checks %d times in a row", p, SETBACKS_TO_FAIL);
	return rc == -ERANGE ? 0 : rc;
}

static double item_weight(const struct batch *batch, const struct task_item *item)
{
	return MAX(batch->algorithm->squarings(item), 1) * host_squaring_seconds(item->exponent);
}

bool state_is_handed_over(const json_t *state)
{
	return json_object_get(state, HANDED_OVER);
}

static bool is_host_only(const struct task_item *item)
{
	return json_is_true(json_object_get(item->options, "host-only"));
}

static bool hands_over(const struct task_item *item)
{
	return json_is_true(json_object_get(item->options, "hand-over"));
}

static bool can_share(const struct algorithm *algorithm, const struct task_item *item, size_t lane)
{
	return algorithm->shares && algorithm->shares(item, lane) && !hands_over(item) && !is_host_only(item);
}

static size_t next_lanes(const struct batch *batch)
{
	const struct task_item *items = batch->items + batch->begun;
	const size_t allowed = machine_lanes(batch->context->gpu, batch->context->backend,
					     batch->exponents + batch->begun, batch->count - batch->begun);
	size_t lanes = 0;

	while (lanes < allowed && can_share(batch->algorithm, &items[lanes], lanes))
		lanes++;
	return MAX(lanes, 1);
}

static int begin_group(struct batch *batch)
{
	struct member *member = xcalloc(1, sizeof(*member));
	struct group *group = &member->group;

	*vector_push(&batch->members) = member;
	group->context = batch->context;
	group->items = batch->items + batch->begun;
	group->lanes = next_lanes(batch);
	group->checkpoints = xcalloc(group->lanes, sizeof(*group->checkpoints));
	group->report = &batch->report;
	group->hands_over = hands_over(group->items);
	for (size_t lane = 0; lane < group->lanes; lane++) {
		checkpoint_open(&group->checkpoints[lane], batch->context->state_dir, &group->items[lane]);
		json_object_del(group->checkpoints[lane].state, HANDED_OVER);
		member->planned_squarings += batch->algorithm->squarings(&group->items[lane]);
		member->weight += item_weight(batch, &group->items[lane]);
	}
	member->setbacks = json_count_at(group->checkpoints->state, "setbacks");
	json_object_del(group->checkpoints->state, "setbacks");
	member->saved_at = monotonic_seconds();
	batch->begun += group->lanes;
	return batch->algorithm->open(group);
}

static void end_group(struct batch *batch, size_t index)
{
	struct member *member = batch->members.items[index];

	batch->finished_weight += member->weight;
	batch->finished_squarings += member->group.squarings;
	batch->algorithm->close(&member->group);
	close_machine(member);
	for (size_t lane = 0; lane < member->group.lanes; lane++)
		checkpoint_close(&member->group.checkpoints[lane]);
	free(member->group.checkpoints);
	free(member);
	vector_erase(&batch->members, index, 1);
}

int batch_start(const struct algorithm *algorithm, const struct task_context *context, const struct task_item *items,
		size_t count, void **ret)
{
	struct batch *batch = xcalloc(1, sizeof(*batch));

	*batch = (struct batch){ algorithm, context, items, xcalloc(count, sizeof(uint64_t)), count };
	for (size_t i = 0; i < count; i++) {
		batch->exponents[i] = items[i].exponent;
		batch->weight += item_weight(batch, &items[i]);
	}
	*ret = batch;
	return 0;
}

/* Returns the need of a group, which is NEED_NOTHING if another task has to meet it. */
static int poll_group(struct batch *batch, struct member *member, double seconds)
{
	struct group *group = &member->group;
	const int need = recover(member, batch->algorithm->poll(group, seconds));

	if (need == NEED_HOST && group->hands_over)
		json_object_set_new(group->checkpoints->state, HANDED_OVER, json_true());
	else if (need != NEED_DEVICE || !is_host_only(group->items))
		return need;
	json_object_set_new(group->checkpoints->state, "setbacks", json_integer(member->setbacks));
	return (batch->algorithm->save(group) ?: checkpoint_commit(group->checkpoints, 1, group->report))
		       ?: NEED_NOTHING;
}

/* Learns what each group needs, ends those that are done, and gives the device to the oldest that needs it. */
static int poll_groups(struct batch *batch, double seconds, bool *wants_checkpoint)
{
	for (size_t i = 0; i < batch->members.count;) {
		struct member *member = batch->members.items[i];
		const int need = poll_group(batch, member, i == 0 ? seconds : 0);

		if (need < 0)
			return need;
		member->need = need;
		if (need != NEED_DEVICE && batch->on_device == member) {
			close_machine(member);
			batch->on_device = NULL;
		}
		*wants_checkpoint |= member->group.wants_checkpoint || need == NEED_NOTHING;
		if (need == NEED_NOTHING)
			end_group(batch, i);
		else
			i++;
	}
	VECTOR_FOREACH(member, &batch->members)
		if (!batch->on_device && (*member)->need == NEED_DEVICE)
			batch->on_device = *member;
	return 0;
}

static int work_on_device(struct batch *batch)
{
	struct member *member = batch->on_device;
	int rc = member->loaded ? 0 : batch->algorithm->load(&member->group);

	member->loaded = true;
	if (rc == 0 && !member->failed_check)
		rc = batch->algorithm->advance(&member->group);
	return recover(member, rc);
}

int batch_step(void *task)
{
	struct batch *batch = task;
	bool wants_checkpoint = false;
	double wait = 0;
	int rc = 0;

	if (batch->on_device)
		rc = work_on_device(batch);
	else if (batch->begun < batch->count && batch->members.count < GROUPS_MAX)
		rc = begin_group(batch);
	else
		wait = HOST_WAIT_SECONDS;
	if (rc == 0)
		rc = poll_groups(batch, wait, &wants_checkpoint);
	if (rc < 0)
		return rc;
	if (batch->begun == batch->count && batch->members.count == 0)
		return TASK_DONE;
	return wants_checkpoint ? TASK_WANTS_CHECKPOINT : TASK_RUNNING;
}

static int save_group(struct batch *batch, struct member *member)
{
	struct group *group = &member->group;
	const bool too_soon = group->lanes > 1 && monotonic_seconds() - member->saved_at < LANES_SAVE_SECONDS;
	int rc = 0;

	if (!batch->algorithm->save || (too_soon && !group->wants_checkpoint))
		return 0;
	if (member->loaded)
		rc = recover(member, batch->algorithm->secure(group));
	if (rc == 0)
		rc = batch->algorithm->save(group);
	if (rc == 0)
		rc = checkpoint_commit(group->checkpoints, group->lanes, group->report);
	member->saved_at = monotonic_seconds();
	return rc;
}

int batch_checkpoint(void *task, struct report *report)
{
	struct batch *batch = task;
	bool wants_checkpoint = false;

	VECTOR_FOREACH(member, &batch->members) {
		const int rc = save_group(batch, *member);

		if (rc < 0)
			return rc;
		(*member)->group.wants_checkpoint = false;
	}

	/* Securing may have finished a group's work on the device. */
	const int rc = poll_groups(batch, 0, &wants_checkpoint);

	if (rc == 0)
		report_move(report, &batch->report);
	return rc;
}

void batch_progress(const void *task, struct task_progress *ret)
{
	const struct batch *batch = task;
	double weight = batch->finished_weight;

	*ret = (struct task_progress){ .exponent = batch->exponents[MAX(batch->begun, 1) - 1],
				       .work = batch->finished_squarings };
	VECTOR_FOREACH(entry, &batch->members) {
		const struct member *member = *entry;

		weight += member->weight * MIN(member->group.squarings / MAX(member->planned_squarings, 1), 1);
		ret->work += member->group.squarings;
		for (size_t lane = 0; lane < member->group.lanes; lane++)
			ret->checkpoint_bytes += residue_record_size(member->group.items[lane].exponent);
	}
	ret->fraction = MIN(weight / batch->weight, 1);
}

void batch_free(void *task)
{
	struct batch *batch = task;

	while (batch->members.count > 0)
		end_group(batch, 0);
	vector_free(&batch->members);
	report_clear(&batch->report);
	free(batch->exponents);
	free(batch);
}

int batch_run(const struct algorithm *algorithm, const struct task_context *context, const struct task_item *item,
	      json_t **ret)
{
	void *task;
	int rc = batch_start(algorithm, context, item, 1, &task);
	const struct report *report = &((struct batch *)task)->report;

	while (rc >= 0 && rc != TASK_DONE)
		rc = batch_step(task);
	*ret = NULL;
	if (rc >= 0 && report->outcomes.count > 0)
		*ret = json_incref(report->outcomes.items[report->outcomes.count - 1].value);
	batch_free(task);
	return MIN(rc, 0);
}

int batch_self_test(const struct algorithm *algorithm, const struct task_context *context, uint64_t p,
		    const char *options, const char *expected)
{
	const struct task_item item = { .exponent = p, .options = json_loads(options, 0, NULL) };
	json_t *wanted = json_loads(expected, 0, NULL), *outcome, *value;
	const char *key;
	int rc = batch_run(algorithm, context, &item, &outcome);

	json_object_foreach(wanted, key, value)
		if (rc == 0 && !json_equal(value, json_object_get(outcome, key)))
			rc = fail(-EBADMSG, "the self-test on M%" PRIu64 " gave the wrong %s", p, key);
	json_decref(outcome);
	json_decref(wanted);
	json_decref(item.options);
	return rc;
}

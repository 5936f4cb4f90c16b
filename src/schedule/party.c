#include "schedule/party.h"

#include "worker/wire.h"

enum { MEMBERS_MAX = 128 }; /* claims are searched one by one */

/* A hand-over is then about 1% of the task, and nobody notices that the first result waits for the last. */
#define BRIEF_SECONDS 0.25

struct party {
	struct assignment *lead, *last;
	const struct task_item *least, *greatest;
	size_t members;
	double seconds, exponent_sum;
};

static const struct task_item *item_of(const struct assignment *member)
{
	return &member->steps.items->item;
}

static bool is_sociable(const struct queued_job *job)
{
	const exponent_set *set = &job->job.exponents;

	return !job->runs_alone && !job->in_party && set->count == 1 && set->items->first == set->items->last &&
	       !is_listing_id(set->items->first);
}

static struct party with_member(struct party party, struct assignment *member, const struct appetite *appetite)
{
	const struct task_item *item = item_of(member);

	party.last = member;
	party.least = party.least && party.least->exponent < item->exponent ? party.least : item;
	party.greatest = party.greatest && party.greatest->exponent > item->exponent ? party.greatest : item;
	party.members++;
	party.seconds += appetite_seconds(appetite, member->steps.items);
	party.exponent_sum += item->exponent;
	return party;
}

static bool has_a_lane(const struct party *party, const struct appetite *appetite, const struct task_item *item)
{
	const struct stage *stage = party->lead->stage;
	const struct company others = appetite_company(appetite, party->least, party->exponent_sum - item->exponent);

	return appetite->on_card && stage->rides_along && stage->rides_along(item, &others);
}

/* Of a party whose last member is new. */
static bool holds_together(const struct party *party, const struct appetite *appetite)
{
	const struct task_item *newcomer = item_of(party->last);

	return party->last->stage == party->lead->stage && !party_find(party->lead, newcomer->exponent).step &&
	       (party->seconds <= BRIEF_SECONDS ||
		(has_a_lane(party, appetite, newcomer) && has_a_lane(party, appetite, party->greatest)));
}

void party_invite(struct assignment *lead, struct queue *queue, const struct claims *claims,
		  const struct appetite *appetite, uint64_t refusal_bit)
{
	/* A party cannot be split once it runs, so it takes no more than one device's share of the queue. */
	const size_t most = MIN(DIVIDE_UP(queue->counts[JOB_PENDING], appetite->devices), MEMBERS_MAX);
	struct party party = with_member((struct party){ .lead = lead }, lead, appetite);
	struct queued_job *job = lead->job;

	if (!is_sociable(job))
		return;
	while (party.members < most && (job = TAILQ_NEXT(job, link)) && is_sociable(job) &&
	       queued_job_priority(job) == queued_job_priority(lead->job) && !(job->refused_by & refusal_bit)) {
		struct gathering found;

		/* A failure shows again when the job's own turn comes. */
		if (assignment_gather(queue->facts, job, claims, appetite, &found) < 0 || !found.assignment)
			return;

		const struct party grown = with_member(party, found.assignment, appetite);

		if (!holds_together(&grown, appetite)) {
			assignment_free(found.assignment);
			return;
		}
		party.last->next_member = found.assignment;
		party = grown;
	}
}

void party_claim(struct assignment *lead, struct claims *claims)
{
	PARTY_FOREACH(member, lead) {
		TAILQ_INSERT_TAIL(claims, member, link);
		member->job->in_party |= lead->next_member != NULL;
	}
}

void party_release(struct assignment *lead, struct claims *claims)
{
	const bool had_company = lead->next_member;

	for (struct assignment *member = lead, *next; member; member = next) {
		next = member->next_member;
		member->job->in_party &= !had_company;
		TAILQ_REMOVE(claims, member, link);
		assignment_free(member);
	}
}

void party_break_up(const struct assignment *lead)
{
	PARTY_FOREACH(member, lead)
		member->job->runs_alone = true;
}

double party_host_seconds(const struct assignment *lead)
{
	double seconds = 0;

	PARTY_FOREACH(member, lead)
		seconds += member->host_seconds;
	return seconds;
}

size_t party_step_count(const struct assignment *lead)
{
	size_t count = 0;

	PARTY_FOREACH(member, lead)
		count += member->steps.count;
	return count;
}

struct party_place party_find(const struct assignment *lead, uint64_t p)
{
	size_t before = 0;

	PARTY_FOREACH(member, lead) {
		const struct step *step = assignment_step(member, p);

		if (step)
			return (struct party_place){ member->job, step, before + (step - member->steps.items) };
		before += member->steps.count;
	}
	return (struct party_place){ 0 };
}

json_t *party_message(const struct assignment *lead)
{
	const size_t count = party_step_count(lead);
	uint64_t *exponents = xcalloc(count, sizeof(*exponents)), *next = exponents;
	json_t *items = json_array();

	PARTY_FOREACH(member, lead)
		VECTOR_FOREACH(step, &member->steps)
			*next++ = step->item.exponent;
	qsort(exponents, count, sizeof(*exponents), compare_uint64);
	for (size_t i = 0; i < count; i++)
		json_array_append_new(items, wire_from_item(&party_find(lead, exponents[i]).step->item));
	free(exponents);
	return json_pack("{s:s, s:I, s:s, s:o}", "type", "task", "id", (json_int_t)lead->id, "stage",
			 lead->stage->task->name, "items", items);
}

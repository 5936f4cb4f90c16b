#include "schedule/party.h"

#include "square/machine.h"
#include "worker/wire.h"

enum { MEMBERS_MAX = 64 }; /* so many tests with proofs fit one machine */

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

static bool rides_along(const struct party *party, const struct appetite *appetite, const struct task_item *item)
{
	const struct stage *stage = party->lead->stage;
	const struct company others = appetite_company(appetite, party->least, party->exponent_sum - item->exponent);

	return stage->rides_along && stage->rides_along(item, &others);
}

/* Lanes move and end together, so the task's progress stands for each, and no result waits for another machine. */
static bool is_one_machine(const struct party *party, const struct appetite *appetite)
{
	const uint64_t greatest = party->greatest->exponent;

	return appetite->on_card && greatest <= machine_greatest_partner(party->least->exponent) &&
	       party->members * greatest <= MACHINE_SHARED_BITS && rides_along(party, appetite, item_of(party->last)) &&
	       rides_along(party, appetite, party->greatest);
}

/* Of a party whose last member is new. */
static bool holds_together(const struct party *party, const struct appetite *appetite)
{
	return party->last->stage == party->lead->stage &&
	       !party_find(party->lead, item_of(party->last)->exponent).step &&
	       (party->seconds <= BRIEF_SECONDS || is_one_machine(party, appetite));
}

static void keep_members(struct assignment *lead, size_t count)
{
	struct assignment *last = lead;

	while (--count > 0)
		last = last->next_member;
	while (last->next_member) {
		struct assignment *spare = last->next_member;

		last->next_member = spare->next_member;
		assignment_free(spare);
	}
}

void party_invite(struct assignment *lead, const struct invitation *invitation)
{
	const struct appetite *appetite = invitation->appetite;
	struct party party = with_member((struct party){ .lead = lead }, lead, appetite);
	struct queued_job *job = lead->job;

	if (!is_sociable(job))
		return;
	while (party.members < MEMBERS_MAX && (job = TAILQ_NEXT(job, link)) && is_sociable(job) &&
	       queued_job_priority(job) == queued_job_priority(lead->job) &&
	       queued_job_suits(job, invitation->worker_bit)) {
		struct gathering found;

		/* A failure shows again when the job's own turn comes. */
		if (assignment_gather(invitation->facts, job, invitation->claims, appetite, &found) < 0 ||
		    !found.assignment)
			break;

		const struct party grown = with_member(party, found.assignment, appetite);

		if (!holds_together(&grown, appetite)) {
			assignment_free(found.assignment);
			break;
		}
		party.last->next_member = found.assignment;
		party = grown;
	}
	lead->is_brief = party.seconds <= BRIEF_SECONDS;
	keep_members(lead, DIVIDE_UP(party.members, 1 + invitation->rivals));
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

/* A brief party settles its members one by one, and is not worth stopping for the sake of some. */
bool party_is_unwanted(const struct assignment *lead)
{
	bool some = false, all = true;

	PARTY_FOREACH(member, lead) {
		some |= member->job->state != JOB_PENDING;
		all &= member->job->state != JOB_PENDING;
	}
	return lead->is_brief ? all : some;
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

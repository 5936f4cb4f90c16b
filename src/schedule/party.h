/* party.h - neighbours in the queue that run as one task. Small tests then share launches, and jobs of little work
 * share a hand-over and a commit.
 *
 * Each member is the assignment of a job with one exponent, and a claim of its own. The first leads, and stands for
 * the task. Every assignment is a party, if only of one. */
#pragma once
#include "schedule/assignment.h"

#define PARTY_FOREACH(member, lead) for (typeof (&*(lead))(member) = (lead); (member); (member) = (member)->next_member)

struct invitation {
	struct facts_cache *facts;
	const struct claims *claims;
	const struct appetite *appetite;
	uint64_t worker_bit; /* in refused_by */
	/* Other devices that will soon want work. A party cannot be split, so it leaves them a share. */
	unsigned rivals;
};

/* Adds the jobs that follow the lead's, for as long as they fit. */
void party_invite(struct assignment *lead, const struct invitation *invitation);

void party_claim(struct assignment *lead, struct claims *claims);
/* Undoes party_claim, and frees every member. */
void party_release(struct assignment *lead, struct claims *claims);

/* Whether the task should stop, since jobs of it have left the queue or were settled. */
bool party_is_unwanted(const struct assignment *lead);
/* After a failure, which may be any member's doing: each job is to run by itself. */
void party_break_up(const struct assignment *lead);

double party_host_seconds(const struct assignment *lead);
size_t party_step_count(const struct assignment *lead);

struct party_place {
	const struct queued_job *job;
	const struct step *step; /* NULL if no member has one for the exponent */
	size_t index;            /* below party_step_count */
};

struct party_place party_find(const struct assignment *lead, uint64_t p);

/* The "task" message of wire.h. */
json_t *party_message(const struct assignment *lead);

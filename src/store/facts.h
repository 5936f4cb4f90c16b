/* facts.h - all that is known about one exponent. Plans and result lines are functions of these alone, so nothing
 * else has to survive a crash. A zeroed struct with its exponent set knows nothing. */
#pragma once
#include <gmp.h>
#include <jansson.h>

#include "common/backend.h"
#include "store/k_ranges.h"

struct factor {
	mpz_t value;
	bool composite; /* too hard to split */
};

/* What one job with the option `again` has covered by itself. */
struct second_pass {
	uint64_t job_id;
	k_ranges covered;
};

struct facts {
	uint64_t exponent;
	k_ranges covered;
	VECTOR(struct second_pass) second_passes;
	VECTOR(struct factor) factors; /* ascending */
	int64_t trial_time;            /* of the latest trial factoring, in seconds since 1970 */
	enum backend trial_backend;    /* of the latest, and of all that is covered but for: */
	k_ranges by_backend[BACKEND_COUNT];
	/* What tasks gave to report_outcome, oldest first, each with "time" and "job" (the job's id) added, and
	 * "own_job" if a `pm1` job asked for it. NULL if there are none. */
	json_t *outcomes;
	json_t *states; /* slot name -> what a task gave to report_state; NULL if there are none */
	/* Other programs' results, in the fields of a result line, each with its "origin". NULL if there are none. */
	json_t *others;
};

/* A listing (plan/listing.h) is scheduled as one exponent, whose k are its places. Its id is no prime. */
static inline bool is_listing_id(uint64_t exponent)
{
	return exponent % 2 == 0 && exponent >= UINT64_C(1) << 62;
}

void facts_clear(struct facts *facts);

/* The k of a factor 2kp + 1; 0 for one that trial factoring cannot report. */
u128 factor_k(uint64_t p, const mpz_t factor, bool composite);

/* False if it was known. */
bool facts_add_factor(struct facts *facts, const mpz_t value, bool composite);

void facts_cover(struct facts *facts, struct k_range range, enum backend backend);
/* The back end that last tried most of the range. */
enum backend facts_backend(const struct facts *facts, struct k_range range);

/* The coverage of a job with the option `again`; NULL if it has none yet. */
const k_ranges *facts_second_pass(const struct facts *facts, uint64_t job_id);
void facts_cover_again(struct facts *facts, uint64_t job_id, struct k_range range);

/* Takes the reference. An outcome replaces an earlier one with the same "run" member, if it has such a member. */
void facts_add_outcome(struct facts *facts, json_t *outcome);
/* Takes the reference. False if it was known. */
bool facts_add_other(struct facts *facts, json_t *result);
/* Takes the reference; NULL empties the slot. */
void facts_set_state(struct facts *facts, const char *slot, json_t *state);

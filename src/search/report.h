/* report.h - what a task has established since its last checkpoint. A zeroed report is empty. */
#pragma once
#include <gmp.h>
#include <jansson.h>

#include "common/backend.h"
#include "common/vector.h"

#define RESIDUE_DIRECTORY "residues" /* below the state directory */

struct covered_span {
	uint64_t exponent;
	u128 k_begin, k_end;
	enum backend backend;
};

struct found_factor {
	uint64_t exponent;
	mpz_t value;
	bool composite; /* too hard to split */
};

struct exponent_note {
	uint64_t exponent;
	json_t *value;
};

struct report {
	VECTOR(struct covered_span) spans;
	VECTOR(struct found_factor) factors;
	VECTOR(struct exponent_note) states, outcomes;
};

/* Every k_begin <= k < k_end was tried on backend, and its prime factors are in this report or an earlier one. */
void report_covered(struct report *report, uint64_t p, u128 k_begin, u128 k_end, enum backend backend);

/* Checks with GMP that divisor is a proper divisor of Mp, splits it, and adds its primes. -EIO if it is none. */
int report_divisor(struct report *report, uint64_t p, const mpz_t divisor);

/* Replaces the state from which this kind of task resumes p; NULL removes it. Takes the reference to the object.
 * Its member "files", if any, lists the names below STATE_DIR/residues that it needs, which must be on disk by now.
 * The daemon removes a file once the state that named it is replaced by one that does not. */
void report_state(struct report *report, uint64_t p, json_t *state);

/* Adds a result, in the fields of a result line from "worktype" on; the daemon adds exponent, program, timestamp and
 * os. Takes the reference to the object. */
void report_outcome(struct report *report, uint64_t p, json_t *outcome);

/* Leaves the report empty. */
void report_clear(struct report *report);

/* Appends all of from to report, and leaves from empty. */
void report_move(struct report *report, struct report *from);

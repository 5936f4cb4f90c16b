/* exponents.h - sets of prime exponents. A range stays a range until it is walked. */
#pragma once
#include <primesieve.h>

#include "common/vector.h"

/* The primes from first to last, inclusive. */
struct exponent_range {
	uint64_t first, last;
};

/* Ascending and disjoint once exponent_set_normalize has run. A zeroed set is empty. */
typedef VECTOR(struct exponent_range) exponent_set;

/* Where the items of a list go: each is a number or a range. */
struct item_sink {
	const char *noun; /* "exponent" */
	int (*add)(void *set, char *item);
	void *set;
	size_t count; /* of the items so far */
};

/* Adds one word of the job grammar: 127, 31,61,89 or 140M..141M. */
int sink_add_word(struct item_sink *sink, const char *word);

/* Takes M127 and 2^127-1 for 127. Refuses a lone composite. */
struct item_sink exponent_set_sink(exponent_set *set);
void exponent_set_normalize(exponent_set *set);

bool exponent_set_contains(const exponent_set *set, uint64_t p);
/* About how many primes of the set are at least from. Exact for lists. */
double exponent_set_estimate(const exponent_set *set, uint64_t from);
/* The set in the job grammar; the caller frees it. */
char *exponent_set_text(const exponent_set *set);

struct exponent_walk {
	const exponent_set *set;
	size_t range;
	uint64_t next; /* the least number not yet looked at */
	bool sieving;
	primesieve_iterator sieve;
};

/* Walks the primes of the set that are at least from. The set must outlast the walk. */
void exponent_walk_begin(struct exponent_walk *walk, const exponent_set *set, uint64_t from);
/* The next prime, or 0 at the end. */
uint64_t exponent_walk_next(struct exponent_walk *walk);
void exponent_walk_end(struct exponent_walk *walk);

/* chain.h - long runs of squarings under the check of Gerbicz, as Li extended it to any exponent.
 *
 * A stretch of n blocks of L squarings goes from u_0 through u_i = u_(i-1)^(2^L) * b^(c_i), where c_i is the next L
 * bits of the exponent, or 0 for plain squarings. With D = u_0 * ... * u_(n-1), a sound stretch has
 *
 *     D * u_n = u_0 * D^(2^L) * b^(c_1 + ... + c_n),
 *
 * which costs one product a block and L squarings at the end. Each stretch starts afresh from the last good value, so
 * that value is all that a checkpoint needs, and L is free to differ by device, by lane and by stretch. The last
 * stretch has the length that is left, so no squaring goes unchecked. */
#pragma once
#include "primality/batch.h"

/* Shows a lane at chosen positions. What it sees is not yet checked, and is shown again after an error. */
struct chain_watcher {
	uint64_t (*next)(void *context, uint64_t position); /* the first chosen one above position, or UINT64_MAX */
	void (*see)(void *context, uint64_t position, mpz_t value); /* may take the value away */
	void *context;
};

struct chain_lane {
	mpz_t value; /* the last good one; not 0, except mod M2 */
	uint64_t position, end;
	struct chain_watcher watcher; /* optional */
};

/* The owner sets the lanes, and any of the next two members, before chain_load(). */
struct chain {
	struct chain_lane *lanes;
	mpz_srcptr exponent; /* of `end` bits, for one lane; NULL for plain squarings */
	mpz_srcptr base;     /* b; NULL for 3 */

	struct group *group;
	struct stretch *stretch;
};

void chain_open(struct chain *chain, struct group *group);
void chain_close(struct chain *chain);

/* Whether every lane has a good value at its end. */
bool chain_done(const struct chain *chain);

/* Takes up each lane's latest copy, if it has one. */
int chain_restore(struct chain *chain);

/* As in struct algorithm. */
int chain_load(struct chain *chain);
int chain_advance(struct chain *chain);
int chain_secure(struct chain *chain);
int chain_save(struct chain *chain);

/* The position of the latest copy in a state, which may be NULL. */
uint64_t chain_saved_position(const json_t *state);

/* verifier.h - checks a proof, after Pietrzak.
 *
 * The claim is A^(2^S) = B, at first for A = 3 and S = p. With a middle m and its challenge h, that turns into a claim
 * of half the span, about A^h m and m^h B. The span that is left at the end is squared out under the Gerbicz check. */
#pragma once
#include "primality/batch.h"
#include "primality/proof_file.h"

struct verifier;

/* The proof outlives the verifier, and the group has one lane. */
struct verifier *verifier_open(struct group *group, const struct proof *proof);
void verifier_close(struct verifier *verifier); /* Accepts NULL. */

/* As in struct algorithm. */
int verifier_load(struct verifier *verifier);
int verifier_advance(struct verifier *verifier);

bool verifier_done(const struct verifier *verifier);
/* Once it is done. */
bool verifier_accepts(const struct verifier *verifier);
/* Once it accepts: the value that both sides of the last claim have. */
mpz_srcptr verifier_last_value(const struct verifier *verifier);

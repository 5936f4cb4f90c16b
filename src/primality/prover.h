/* prover.h - builds a proof from the points that a test saved.
 *
 * Middle i is a binary tree over the 2^i points that end in the span S_(i+1). A node is left^h * right, with the
 * challenge h_0 at the root. It needs none of the later points, so a damaged one ends the proof at a lower power. */
#pragma once
#include "primality/batch.h"
#include "primality/proof_file.h"

/* About what one point costs: a power of 64 bits, and its way from the disk. */
#define PROVER_POINT_SQUARINGS 200.0

struct prover;

/* The group has one lane, whose state names the points. Fails if x_p cannot be read. *ret is set only on success. */
int prover_open(struct group *group, json_t *known_factors, struct prover **ret);
void prover_close(struct prover *prover); /* Accepts NULL. */

/* As in struct algorithm. */
int prover_load(struct prover *prover);
int prover_advance(struct prover *prover);

/* NULL until the proof is as strong as the points allow. */
const struct proof *prover_result(const struct prover *prover);

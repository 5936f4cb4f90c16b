/* stage2.h - the second stage of P-1: a product that shares a factor with x^q - 1 for every prime q of a range.
 *
 * The table and the running powers, where an error would last, are checked. The product itself has no known check, so
 * an error in it can lose a factor, though never invent one. */
#pragma once
#include "primality/batch.h"
#include "primality/pairing.h"

/* What one product of this stage costs, with its subtraction, in squarings; measured on an H100. */
#define STAGE2_PRODUCT_SQUARINGS 2.7
#define STAGE2_PRODUCTS_PER_PRIME 0.6

struct stage2;

/* Begins with the product x - 1, which covers the primes up to b1. x outlives the stage, and the group has one lane. */
struct stage2 *stage2_open(struct group *group, const mpz_t x, uint64_t b1);
void stage2_close(struct stage2 *stage); /* Accepts NULL. */

/* Takes up the latest copy, if there is one. */
int stage2_restore(struct stage2 *stage);

/* Whether the product covers every prime up to b2. If not, there is work for the device towards that. */
bool stage2_reach(struct stage2 *stage, uint64_t b2);
/* The last good product, and the bound up to which it covers every prime once stage2_reach() has said so. */
mpz_srcptr stage2_product(const struct stage2 *stage);
uint64_t stage2_bound(const struct stage2 *stage);

/* As in struct algorithm. */
int stage2_load(struct stage2 *stage);
int stage2_advance(struct stage2 *stage);
int stage2_secure(struct stage2 *stage);
int stage2_save(struct stage2 *stage);

/* About how far a run's state has come; 0 if it has no copy of this stage. */
uint64_t stage2_saved_bound(const json_t *state);

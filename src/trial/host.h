/* host.h - rows on GMP: the back end for tiny work, and what the audit holds a device to. */
#pragma once
#include "trial/batch.h"

/* Sets struck[j] to whether one of the primes divides candidate j. */
void host_sieve(struct progression candidates, const uint32_t *primes, uint32_t prime_count, bool *struck);

/* Fills the batch's hits. */
void host_test_batch(struct batch *batch, const struct sieve *sieve);

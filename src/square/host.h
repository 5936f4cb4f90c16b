/* host.h - the GMP back end. */
#pragma once
#include "square/engine.h"

/* Lanes are squared on up to so many cores. */
struct engine *host_engine_open(struct engine_layout layout, unsigned cores);

/* A rough time for one squaring modulo 2^p - 1 on one core. */
double host_squaring_seconds(uint64_t p);

/* Brings any integer into 0 <= value < 2^p - 1. scratch is any initialised number. */
void mersenne_reduce(mpz_t value, uint64_t p, mpz_t scratch);

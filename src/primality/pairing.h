/* pairing.h - covers the primes of P-1's second stage with few products.
 *
 * x^((kD)^2) - x^(j^2) serves both kD - j and kD + j. The powers for j are kept in a table, in units: unit u holds
 * j = r + D u (u + 1) / 2 for each r < D / 2 that is coprime to D. Spread out like this, the units give each prime
 * partners that its neighbours do not compete for, and a maximum matching pairs nearly all. The primes below B2 / 11
 * are replaced by multiples above it, which leaves fewer k and more partners. */
#pragma once
#include "common/util.h"

/* Every D is made of these primes, so the caller has to cover them in another way. */
#define PAIRING_SMALL_PRIMES (2 * 3 * 5 * 7)
#define PAIRING_LARGEST_SMALL_PRIME 7

/* The primes begin < q <= end. */
struct prime_range {
	uint64_t begin, end;
};

struct pairing {
	uint32_t step; /* D */
	uint32_t units;
};

/* The products for one segment of a range, in rows. */
struct schedule {
	uint64_t end;       /* the position of the next segment; the range's end after the last one */
	uint64_t first_row; /* k */
	uint32_t rows;
	uint32_t *starts;  /* row i has the entries from starts[i] up to starts[i + 1] */
	uint16_t *entries; /* places in the table, whose j ascend */
	uint32_t digest;   /* tells schedules apart */
};

double prime_range_count(struct prime_range range);

/* The cheapest pairing whose table has at most this many entries, or the smallest one. */
struct pairing pairing_choose(struct prime_range range, size_t entries);
uint32_t pairing_table_size(struct pairing pairing);
/* About how many products it takes to fill the table. */
double pairing_table_products(struct pairing pairing);
/* The multiple of D that a unit adds to each r. */
uint64_t pairing_unit_offset(struct pairing pairing, uint32_t unit);
bool pairing_has_residue(struct pairing pairing, uint32_t r);

/* The position of a range's first segment. Segments do not depend on the pairing. */
uint64_t schedule_first_position(struct prime_range range);

/* Replaces a schedule, which may be zeroed, with that of the segment at position < range.end. */
void schedule_build(struct schedule *schedule, struct pairing pairing, struct prime_range range, uint64_t position);
void schedule_clear(struct schedule *schedule);

#include "primality/pairing.h"

#include <math.h>
#include <primesieve.h>
#include <zlib.h>

#include "common/vector.h"

enum {
	RELOCATOR = 11,    /* the least prime that divides no D */
	SEGMENT = 1 << 23, /* long enough that its ends, where partners are few, do not count */
	UNITS_MAX = 32,
	TABLE_MAX = 2048,
	UNIT_START_PRODUCTS = 170, /* four powers of about 30 bits */
	MATCHING_ROUNDS = 12,      /* the last pairs take many more, and save under 0.1% */
};

/* What one side of a row holds, if not the row of its partner. */
enum {
	ABSENT = -2,
	SINGLE = -1,
};

static const uint32_t steps[] = { 6, 30, 60, 90, 120, 210, 420, 630, 840, 1260, 2520 };

/* About li(x), to 0.3% from 10^4 on. */
static double primes_below(double x)
{
	return x < 10 ? 0.4 * x : x / (log(x) - 1.08);
}

double prime_range_count(struct prime_range range)
{
	return MAX(primes_below(range.end) - primes_below(range.begin), 0);
}

bool pairing_has_residue(struct pairing pairing, uint32_t r)
{
	for (uint32_t divisor = 2; divisor <= PAIRING_LARGEST_SMALL_PRIME; divisor++)
		if (pairing.step % divisor == 0 && r % divisor == 0)
			return false;
	return true;
}

uint32_t pairing_table_size(struct pairing pairing)
{
	uint32_t residues = 0;

	for (uint32_t r = 1; r < pairing.step / 2; r += 2)
		residues += pairing_has_residue(pairing, r);
	return residues * pairing.units;
}

double pairing_table_products(struct pairing pairing)
{
	return pairing.units * (UNIT_START_PRODUCTS + pairing.step / 2.0);
}

static uint32_t unit_rows(uint32_t unit)
{
	return unit * (unit + 1) / 2;
}

uint64_t pairing_unit_offset(struct pairing pairing, uint32_t unit)
{
	return (uint64_t)unit_rows(unit) * pairing.step;
}

uint64_t schedule_first_position(struct prime_range range)
{
	return MAX(range.begin, range.end / RELOCATOR);
}

static double estimate_products(struct pairing pairing, uint32_t residues, struct prime_range range)
{
	const double primes = prime_range_count(range);
	const double rows = MAX((double)(range.end - schedule_first_position(range)) / pairing.step, 1);
	double partners = 0;

	for (uint32_t unit = 0; unit < pairing.units; unit++)
		partners += primes / (2 * residues * rows) * MAX(1 - 2 * unit_rows(unit) / rows, 0);

	/* Fits the share of a random bipartite graph of that mean degree that a maximum matching leaves out. */
	const double singles = exp(-partners * (0.7 + 0.06 * partners));

	return primes * (1 + singles) / 2 + 2 * rows + pairing_table_products(pairing);
}

struct pairing pairing_choose(struct prime_range range, size_t entries)
{
	struct pairing best = { steps[0], 1 };
	double least = INFINITY;

	for (size_t i = 0; i < ARRAY_LENGTH(steps); i++) {
		const uint32_t residues = pairing_table_size((struct pairing){ steps[i], 1 });

		for (uint32_t units = 1; units <= UNITS_MAX && units * residues <= MIN(entries, TABLE_MAX); units++) {
			const struct pairing pairing = { steps[i], units };
			const double products = estimate_products(pairing, residues, range);

			if (products < least) {
				least = products;
				best = pairing;
			}
		}
	}
	return best;
}

/* The numbers kD + r and kD - r of one segment and one r. The one above row k + t pairs with the one below row k - t,
 * in row k, where t is a unit's offset in rows. */
struct matching {
	uint32_t units;
	int32_t rows;
	int32_t *above, *below;
	int32_t *reached_from; /* for each row below: the row above that found it in this round, or ABSENT */
	int32_t *roots;        /* for each row above that was reached: the single one from which */
	int32_t *queue;
};

/* Swaps the pairs along the path that ends in a single row below. */
static void augment(struct matching *matching, int32_t below)
{
	while (below != SINGLE) {
		const int32_t above = matching->reached_from[below], freed = matching->above[above];

		matching->above[above] = below;
		matching->below[below] = above;
		below = freed;
	}
}

/* Searches breadth first from all singles at once, each for a path to another single. Returns whether any was found. */
static bool improve(struct matching *matching)
{
	size_t head = 0, tail = 0;
	bool improved = false;

	for (int32_t row = 0; row < matching->rows; row++) {
		matching->reached_from[row] = ABSENT;
		if (matching->above[row] == SINGLE)
			matching->queue[tail++] = matching->roots[row] = row;
	}
	while (head < tail) {
		const int32_t above = matching->queue[head++], root = matching->roots[above];

		/* The farthest row first: those after this one cannot reach it. */
		for (uint32_t unit = matching->units; unit-- > 0 && matching->above[root] == SINGLE;) {
			const int32_t below = above - 2 * (int32_t)unit_rows(unit);

			if (below < 0 || matching->below[below] == ABSENT || matching->reached_from[below] != ABSENT)
				continue;
			matching->reached_from[below] = above;
			if (matching->below[below] == SINGLE) {
				augment(matching, below);
				improved = true;
			} else {
				matching->queue[tail++] = matching->below[below];
				matching->roots[matching->below[below]] = root;
			}
		}
	}
	return improved;
}

/* Sets marks[n - origin] for each number low < n <= high that stands for a prime of the range. */
static void mark_targets(bool *marks, uint64_t origin, struct prime_range range, uint64_t low, uint64_t high)
{
	const uint64_t least = MAX(range.begin, PAIRING_LARGEST_SMALL_PRIME);
	primesieve_iterator primes;

	primesieve_init(&primes);
	for (uint64_t multiplier = 1; high / multiplier > least; multiplier *= RELOCATOR) {
		primesieve_jump_to(&primes, MAX(low / multiplier, least) + 1, high / multiplier);
		for (uint64_t prime; (prime = primesieve_next_prime(&primes)) <= high / multiplier;)
			marks[prime * multiplier - origin] = true;
	}
	primesieve_free_iterator(&primes);
}

struct product {
	uint32_t row;
	uint16_t entry;
};

typedef VECTOR(struct product) product_list;

static void list_products(const struct matching *matching, uint32_t residue, uint32_t residues, product_list *products)
{
	for (int32_t row = 0; row < matching->rows; row++) {
		const int32_t partner = matching->above[row];
		uint32_t unit = 0;

		/* A single takes the first unit, which serves both sides of its own row. */
		if (partner == SINGLE || matching->below[row] == SINGLE)
			*vector_push(products) = (struct product){ row, residue };
		if (partner < 0)
			continue;
		while (row - 2 * (int32_t)unit_rows(unit) != partner)
			unit++;
		*vector_push(products) = (struct product){ row - unit_rows(unit), unit * residues + residue };
	}
}

/* marks has D entries for each row, centred on kD. */
static void pair_up(const bool *marks, struct pairing pairing, int32_t rows, product_list *products)
{
	const uint32_t residues = pairing_table_size(pairing) / pairing.units;
	int32_t *arrays = xcalloc(5 * rows, sizeof(*arrays));
	struct matching matching = {
		pairing.units, rows, arrays, arrays + rows, arrays + 2 * rows, arrays + 3 * rows, arrays + 4 * rows
	};

	for (uint32_t r = 1, residue = 0; residue < residues; r += 2) {
		if (!pairing_has_residue(pairing, r))
			continue;
		for (int32_t row = 0; row < rows; row++) {
			const bool *centre = marks + row * pairing.step + pairing.step / 2;

			matching.above[row] = *(centre + r) ? SINGLE : ABSENT;
			matching.below[row] = *(centre - r) ? SINGLE : ABSENT;
		}
		for (int round = 0; round < MATCHING_ROUNDS && improve(&matching); round++)
			;
		list_products(&matching, residue++, residues, products);
	}
	free(arrays);
}

static void sort_into_rows(struct schedule *schedule, const product_list *products)
{
	schedule->starts = xcalloc(schedule->rows + 1, sizeof(*schedule->starts));
	schedule->entries = xcalloc(products->count, sizeof(*schedule->entries));
	VECTOR_FOREACH(product, products)
		schedule->starts[product->row]++;
	for (uint32_t row = 0; row < schedule->rows; row++)
		schedule->starts[row + 1] += schedule->starts[row];
	VECTOR_FOREACH(product, products)
		schedule->entries[--schedule->starts[product->row]] = product->entry;
}

void schedule_build(struct schedule *schedule, struct pairing pairing, struct prime_range range, uint64_t position)
{
	const uint32_t step = pairing.step;
	product_list products = { 0 };

	schedule_clear(schedule);
	schedule->end = MIN(position + SEGMENT, range.end);
	schedule->first_row = (position + step / 2) / step;
	schedule->rows = (schedule->end + step / 2) / step - schedule->first_row + 1;

	bool *marks = xcalloc(schedule->rows, step);

	/* In row 0 the origin wraps around, and the subtraction wraps back. */
	mark_targets(marks, schedule->first_row * step - step / 2, range, position, schedule->end);
	pair_up(marks, pairing, schedule->rows, &products);
	sort_into_rows(schedule, &products);
	schedule->digest = crc32_z(crc32_z(step, (const Bytef *)schedule->starts, schedule->rows * sizeof(uint32_t)),
				   (const Bytef *)schedule->entries, products.count * sizeof(uint16_t));
	vector_free(&products);
	free(marks);
}

void schedule_clear(struct schedule *schedule)
{
	free(schedule->starts);
	free(schedule->entries);
	*schedule = (struct schedule){ 0 };
}

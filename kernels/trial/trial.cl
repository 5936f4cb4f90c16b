/* trial.cl - tests the candidates q = 2kp + 1 of a batch of segments. A work group takes one row: the k of one segment
 * in one class of its wheel. src/trial/launch.c mirrors the structures. Build options:
 *   BLOCK_BITS                  the longest row
 *   CHAINS                      powers that an item works on side by side, each of LANES candidates
 *   HITS_MAX                    room for hits
 *   PREFIX, PREFIX_SQUARINGS    doublings to unroll, for the schedules that begin with them
 */

typedef struct {
	ulong2 first; /* q at the segment's first k */
	ulong exponent;
	ulong doublings; /* one bit for each squaring, from the top down. The last is 1, as the exponent is odd */
	uint start, squarings;
	uint length, first_row;
	uint first_entry, repeating, primes;
	ushort wheel, rows;
} segment;

typedef struct {
	ushort segment, offset;
} row;

typedef struct {
	uint count, unused;
	struct {
		uint segment, offset; /* of k in the segment */
	} hit[HITS_MAX];
} hit_list;

/* What one row leaves for the audit: its sieve, and from each item the last residue of each chain and lane. */
typedef struct {
	struct {
		long digit[RESIDUE_DIGITS];
		uint j, tested; /* by the item, in its first sample */
	} sample[GROUP * HAND];
	uint block[BLOCK_BITS / 32];
} probe;

#define FOR_CHAINS(chain) _Pragma("unroll") for (uint chain = 0; chain < CHAINS; chain++)

/* The rows of a segment share the work of making its sieve table. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
make_tables(global const segment *segments, global const row *rows, global const uint *primes,
	    global sieve_entry *tables, global hit_list *hits)
{
	const segment s = segments[rows[get_group_id(0)].segment];

	if (get_global_id(0) == 0)
		hits->count = 0;
	for (uint i = get_global_id(0) - s.first_row * GROUP; i < s.primes; i += s.rows * GROUP)
		tables[s.first_entry + i] = sieve_entry_of(primes[i], s.first, 2 * s.exponent, s.wheel);
}

INLINE void square_chains(residue *x, const modulus *q, bool doubled)
{
	/* The whole group takes the same side, and each side is compiled for its constant. */
	if (doubled) {
		FOR_CHAINS(c)
			x[c] = square(x[c], q[c], true);
	} else {
		FOR_CHAINS(c)
			x[c] = square(x[c], q[c], false);
	}
}

/* All but the last squaring. */
INLINE void power_chains(residue *x, const modulus *q, const segment *s)
{
	ulong doublings = s->doublings;
	uint left = s->squarings - 1;

	FOR_CHAINS(c)
		x[c] = power_of_two(q[c], s->start);
#if PREFIX_SQUARINGS > 0
	if (left >= PREFIX_SQUARINGS && doublings >> (64 - PREFIX_SQUARINGS) == PREFIX) {
#pragma unroll
		for (uint bit = PREFIX_SQUARINGS; bit > 0; bit--)
			square_chains(x, q, PREFIX >> (bit - 1) & 1);
		doublings <<= PREFIX_SQUARINGS;
		left -= PREFIX_SQUARINGS;
	}
#endif
#pragma unroll 1
	for (; left > 0; left--, doublings <<= 1)
		square_chains(x, q, as_long(doublings) < 0);
}

static void add_hit(global hit_list *hits, uint segment, uint offset)
{
	const uint i = atomic_inc(&hits->count);

	if (i < HITS_MAX) {
		hits->hit[i].segment = segment;
		hits->hit[i].offset = offset;
	}
}

INLINE void leave_samples(global probe *probe, const residue *x, const uint *j, uint tested)
{
	FOR_CHAINS(c) {
		const uint first = (get_local_id(0) * CHAINS + c) * LANES;

		for (uint i = 0; i < LANES; i++) {
			probe->sample[first + i].j = j[c * LANES + i];
			probe->sample[first + i].tested = c == 0 && i == 0 ? tested : 0;
		}
#pragma unroll
		for (uint d = 0; d < RESIDUE_DIGITS; d++) {
			const BY_LANE(long) digit = { residue_digit(x[c], d) };

			for (uint i = 0; i < LANES; i++)
				probe->sample[first + i].digit[d] = digit.lane[i];
		}
	}
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
test_rows(global const segment *segments, global const row *rows, global const sieve_entry *tables,
	  global hit_list *hits, global probe *probe, uint probed_row)
{
	local uint block[BLOCK_BITS / 32], counters[DRAW_COUNTERS];
	const row r = rows[get_group_id(0)];
	const segment s = segments[r.segment];
	const uint length = (s.length - r.offset + s.wheel - 1) / s.wheel;
	const ulong2 first = multiply_add_128(2 * s.exponent, r.offset, s.first);
	const ulong2 stride = multiply_add_128(2 * s.exponent, s.wheel, (ulong2)0);
	const bool probed = get_group_id(0) == probed_row;
	draw_state draw;
	residue x[CHAINS];
	uint j[HAND] = { 0 }, tested = 0, filled;

	draw_start(&draw, counters);
	sieve_block(block, length, tables + s.first_entry, s.repeating, s.primes, r.offset);
	do {
		modulus q[CHAINS];

		filled = draw_hand(&draw, block, length, counters, j);
		FOR_CHAINS(c)
			q[c] = modulus_at(first, stride, load_words(j + c * LANES));
		power_chains(x, q, &s);
		FOR_CHAINS(c) {
			const BY_LANE(int) divides = { ends_at_one(&x[c], q[c], probed) };

			if (ALL_LANES(divides.all == 0))
				continue;
			for (uint i = 0; i < LANES; i++)
				if (divides.lane[i] && c * LANES + i < filled)
					add_hit(hits, r.segment, r.offset + s.wheel * j[c * LANES + i]);
		}
		tested += filled;
	} while (any_in_step(filled == HAND));

	if (probed) {
		leave_samples(probe, x, j, tested);
		for (uint word = get_local_id(0); word < (length + 31) / 32; word += GROUP)
			probe->block[word] = block[word];
	}
}

/* window.cl - finds every prime q of a window that divides some Mp. src/divisors/window.c mirrors the structures.
 *
 * One sieve leaves a bitmap of the q that may be prime. A second finds the factors of (q - 1) / 2 = kp, which is called
 * the half of q: it walks the multiples of each small p, and for the large p those of each small k. Such a walk is a
 * line. Wherever a line meets a q of the bitmap, 2^p is tried. So no number is ever factored, and the lines are no more
 * than the root of q, however many exponents there are. Build options:
 *   ROW_BITS   the longest row of the bitmap
 *   HITS_MAX   room for hits
 *   PROBES     room for audited runs
 */

/* The bitmap has a row for each of the ROWS offsets modulo WHEEL at which the half of a factor can lie. Its bit j is
 * set if the q whose half is base + offset + WHEEL * j is composite. */
#define WHEEL 4620
#define ROWS 960
#define RUN 64           /* steps of a line that one item takes */
#define SCREEN_PRIMES 17 /* those up to 61 rule out 3 in 4 of the odd p */

/* Neighbouring lines: every other p, or every k. */
typedef struct {
	ulong base, half_first, half_last;
	ulong line_first, cofactor_first, cofactor_last;
	uint runs, lines_are_p, row_words, unused;
} band;

typedef struct {
	ulong q, q_step, p, p_step, steps;
	ulong tested; /* a bit for each step */
	ulong sum;    /* of their powers, modulo 2^64 */
	ulong launch; /* of a probe */
} run;

typedef struct {
	uint hit_count, unused;
	run probes[PROBES];
} findings;

kernel void make_table(global sieve_entry *table, global const uint *primes, uint count, ulong base)
{
	if (get_global_id(0) < count)
		table[get_global_id(0)] = sieve_entry_of(primes[get_global_id(0)], (ulong2)(2 * base + 1, 0), 2, WHEEL);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
sieve_rows(global uint *bitmap, global const sieve_entry *table, global const ushort *offset_of_row, uint first_row,
	   uint length, uint repeating, uint primes)
{
	local uint block[ROW_BITS / 32];
	const uint row = first_row + get_group_id(0), words = (length + 31) / 32;

	sieve_block(block, length, table, repeating, primes, offset_of_row[row]);
	for (uint word = get_local_id(0); word < words; word += GROUP)
		bitmap[row * words + word] = block[word];
}

INLINE bool passes_screen(ulong p, global const small_prime *smalls)
{
	bool passes = true;

	for (uint i = 0; i < SCREEN_PRIMES && passes; i++)
		passes = !is_multiple(p, smalls[i]) || p == smalls[i].prime;
	return passes;
}

/* Has no steps if the line is of no use or has ended. With k = 2 modulo 4, q is 5 modulo 8. */
INLINE run run_of(band b, uint index, global const small_prime *smalls)
{
	const ulong line = b.line_first + (ulong)(index / b.runs) * (b.lines_are_p ? 2 : 1);
	const uint shift = b.lines_are_p ? 0 : 1; /* p is odd, so it takes steps of 2 */

	if (b.lines_are_p ? !passes_screen(line, smalls) : line % 4 == 2)
		return (run){ 0 };

	const ulong first = max((b.half_first + line - 1) / line, b.cofactor_first) | shift;
	const ulong cofactor = first + ((ulong)(index % b.runs) * RUN << shift);
	const ulong last = min(b.half_last / line, b.cofactor_last);

	return (run){ 2 * line * cofactor + 1, 2 * line << shift, b.lines_are_p ? line : cofactor, 2 * shift,
		      cofactor > last ? 0 : min(((last - cofactor) >> shift) + 1, (ulong)RUN) };
}

/* The steps whose q is left in the bitmap. A window is narrower than 2^32. */
INLINE ulong survivors_of(run r, band b, global const uint *bitmap, global const ushort *row_of_offset)
{
	uint place = r.q / 2 - b.base;
	ulong survivors = 0;

	for (uint i = 0; i < (uint)r.steps; i++, place += (uint)(r.q_step / 2)) {
		const uint row = row_of_offset[place % WHEEL], j = place / WHEEL, live = row < ROWS;
		const uint word = bitmap[(row * b.row_words + j / 32) & -live];

		survivors |= (ulong)(~word >> j % 32 & live) << i;
	}
	return survivors;
}

kernel void walk_lines(band b, uint first_run, uint count, global const uint *bitmap,
		       global const ushort *row_of_offset, global const small_prime *smalls, global findings *found,
		       global ulong2 *hits, uint probed, uint launch)
{
	if (get_global_id(0) >= count)
		return;

	run r = run_of(b, first_run + get_global_id(0), smalls);

	r.tested = survivors_of(r, b, bitmap, row_of_offset);
	for (ulong left = b.lines_are_p ? 0 : r.tested; left != 0; left &= left - 1)
		if (!passes_screen(r.p + r.p_step * trailing_zeros(left), smalls))
			r.tested ^= left & -left;
	for (ulong left = r.tested; left != 0; left &= left - 1) {
		const uint i = trailing_zeros(left);
		const ulong q = r.q + i * r.q_step, p = r.p + i * r.p_step;
		const ulong power = inverse_power(p, word_modulus_of(q));

		r.sum += power;
		if (power == 1)
			hits[min(atomic_inc(&found->hit_count), (uint)HITS_MAX - 1)] = (ulong2)(q, p);
	}
	r.launch = launch;
	if (get_global_id(0) == probed)
		found->probes[launch % PROBES] = r;
}

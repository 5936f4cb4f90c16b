/* The column pass between two squarings as one kernel: it transforms a strip back, carries, and transforms it again.
 *
 * Carries pass from a strip to the next through mailboxes, which hold 0 when empty and a 32-bit parcel plus 2^31 when
 * full. So a parcel announces itself, and no fence or flag is needed. A wide carry takes two parcels.
 *
 * The strips form a ring, which is cut into SEGMENTS. Groups take the next strip of each segment in turn, so a group's
 * sender started a little before it and has usually posted. A segment's first strip has two groups: the first only
 * posts, and the second, which comes after the last strip of the segment before, only collects. A group waits only for
 * earlier groups and posts before it waits, so it is enough that groups start in order and then keep running.
 *
 * Build options: SEGMENTS, which divides STRIPS; WIDE, 1 if the kernel for wide carries is needed. */

#define SEGMENT_STRIPS (STRIPS / SEGMENTS)
#define LOW_PARCEL_BITS 30
#define PARCEL_OFFSET 0x80000000u

struct mailboxes {
	uint low[CHAINS + LENGTH], high[CHAINS + LENGTH]; /* by sender; a last strip takes what second groups post */
	uint first_was_read[32];                          /* for each segment */
};

INLINE void mail_put(volatile global uint *mailbox, uint value)
{
#if defined(PTX) && PTX >= 80
	/* Mailboxes that stay in the second-level cache cost no memory traffic. */
	ulong policy;

	__asm__("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
	__asm__ volatile("st.relaxed.gpu.global.L2::cache_hint.b32 [%0], %1, %2;" ::"l"(mailbox), "r"(value),
			 "l"(policy));
#else
	*mailbox = value;
#endif
}

/* Never leaves the mailbox empty, whatever went wrong before. */
INLINE void post(volatile global uint *mailbox, int parcel)
{
	mail_put(mailbox, max((uint)parcel + PARCEL_OFFSET, 1u));
}

/* Returns whether the carry fitted. */
INLINE bool send(volatile global struct mailboxes *mail, uint chain, long carry, bool wide)
{
	post(mail->low + chain, wide ? (int)carry & ((1 << LOW_PARCEL_BITS) - 1) : (int)carry);
	if (wide)
		post(mail->high + chain, (int)(carry >> LOW_PARCEL_BITS));
	return wide || (ulong)(carry + INT_MAX) < UINT_MAX;
}

/* Only the sender of a work item's first chain can be across the end of the residue. */
INLINE volatile global uint *inbox(volatile global uint *mailboxes, struct chains chains, int i)
{
	return mailboxes + previous_chain(chains.strip, chains.row + min(i, 1) * CHAIN_STEP) +
	       max(i - 1, 0) * CHAIN_STEP;
}

/* Waits for the parcels to a work item's chains, and adds them, times 2^shift, to the carries. */
INLINE void collect(volatile global uint *mailboxes, struct chains chains, long *carries, int shift)
{
	uint parcels[RADIX_A], least;

	do {
		least = UINT_MAX;
		UNROLLED_FOR(int i = 0; i < RADIX_A; i++) {
			parcels[i] = *inbox(mailboxes, chains, i);
			least = min(least, parcels[i]);
		}
	} while (least == 0);
	UNROLLED_FOR(int i = 0; i < RADIX_A; i++) {
		mail_put(inbox(mailboxes, chains, i), 0);
		carries[i] += (int)(parcels[i] - PARCEL_OFFSET) * (1L << shift);
	}
}

/* The second group of a strip must not overwrite what the first has yet to read. */
INLINE void order_twins(volatile global uint *first_was_read, bool is_first)
{
	while (!is_first && !*first_was_read)
		;
	*first_was_read = is_first;
}

INLINE void carry_across(complex *u, struct chains chains, uint turn, volatile global struct mailboxes *mail, bool wide,
			 local uint *worst)
{
	const uint outbox = (turn < SEGMENT_STRIPS ? chains.strip : STRIPS) * LENGTH + chains.row;
	long incoming[RADIX_A] = { 0 };
	struct watch watch = WATCH_START;
	word words[RADIX_A][4];
	bool fitted = true;

	UNROLLED_FOR(int i = 0; i < RADIX_A; i++)
		fitted &= send(mail, outbox + i * CHAIN_STEP, unweigh(u, chains, i, words[i], &watch), wide);
	atomic_max(worst, fitted ? watch_worst(watch) : OUT_OF_RANGE);
	subtract_bit(words, chains);
	if (turn % SEGMENT_STRIPS == 0 && chains.row == 0)
		order_twins(mail->first_was_read + chains.strip / SEGMENT_STRIPS, turn == 0);
	if (turn > 0) {
		collect(mail->low, chains, incoming, 0);
		if (wide)
			collect(mail->high, chains, incoming, LOW_PARCEL_BITS);
	}
	forget_loads();
	weigh(u, chains_of(chains.shared, chains.strip), words, incoming);
}

INLINE uint strip_in_turn(uint index)
{
	return (index % SEGMENTS * SEGMENT_STRIPS + index / SEGMENTS) % STRIPS;
}

INLINE void fused_pass(bool wide, global complex *matrix, volatile global struct mailboxes *mail,
		       global const complex *twiddles, global const struct lane *lanes, global const struct step *steps,
		       global uint *worst, local struct column_memory *memory)
{
	const struct group group = group_of(STRIPS + SEGMENTS);
	const uint strip = strip_in_turn(group.index), turn = group.index / SEGMENTS;
	const struct step step = steps[group.lane];
	complex u[MAX_HELD];

	if (rests(step))
		return;
	matrix += group.lane * MATRIX_LENGTH;
	move_strip(u, matrix, strip, false);
	fill_memory(memory, twiddles, lanes + group.lane, true, strip, step);
	if (group.index + AHEAD < (AHEAD ? STRIPS : 0))
		matrix_prefetch(matrix + matrix_index(0, false, strip_in_turn(group.index + AHEAD)), 1, TILES - 1);
	transform_inverse(u, &memory->transform);
	if (job_of(STAGE_A, 0).exists)
		carry_across(u, chains_of(&memory->strip, strip), turn, mail + group.lane, wide, &memory->strip.worst);
	if (turn == 0)
		return; /* the strip's second group sees the same round-off, and reports it */
	transform_forward(u, &memory->transform);
	move_strip(u, matrix, strip, true);
	report_worst(memory, worst);
}

#define FUSED_KERNEL(name, wide)                                                                                       \
	GROUP_KERNEL name(global complex *matrix, volatile global struct mailboxes *mail,                              \
			  global const complex *restrict twiddles, global const struct lane *restrict lanes,           \
			  global const struct step *restrict steps, uint first_step, global uint *worst)               \
	{                                                                                                              \
		local struct column_memory memory;                                                                     \
                                                                                                                       \
		fused_pass(wide, matrix, mail, twiddles, lanes, steps + first_step, worst, &memory);                   \
	}

FUSED_KERNEL(columns_step, false)
#if WIDE
FUSED_KERNEL(columns_step_wide, true)
#endif

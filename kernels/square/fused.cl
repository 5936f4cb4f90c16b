/* The column pass between two squarings as one kernel: it transforms a strip back, carries, and transforms it again.
 *
 * Carries pass from a strip to the next through mailboxes, which hold 0 when empty and a 32-bit parcel plus 2^31 when
 * full. So a parcel announces itself, and no fence or flag is needed. A wide carry takes two parcels.
 *
 * The strips form a ring, which is cut into SEGMENTS. Groups take the next strip of each segment in turn, so a group's
 * sender started a little before it and has usually posted. A segment's first strip has two groups: the first only
 * posts, and the second, which comes after the last strip of the segment before, only collects. A group waits only for
 * earlier groups, so it is enough that groups start in order and then keep running.
 *
 * A group posts to one rack of mailboxes. Racks are used in turn, and are few enough to stay in the cache; a group
 * starts once the last parcels in its two racks have been collected, which earlier groups do.
 *
 * Build options: SEGMENTS, which divides STRIPS; RACKS, which is STRIPS, or else less but above SEGMENTS; WIDE, 1 if
 * the kernel for wide carries is needed. */

#define SEGMENT_STRIPS (STRIPS / SEGMENTS)
#define FUSED_GROUPS (STRIPS + SEGMENTS)
#define LOW_PARCEL_BITS 30
#define PARCEL_OFFSET 0x80000000u

struct mailboxes {
	uint low[(RACKS + 1) * LENGTH], high[(RACKS + 1) * LENGTH]; /* the last rack takes what second groups post */
	uint first_was_read[MOST_SEGMENTS];                         /* for each segment */
	uint racks_are_free[FUSED_GROUPS][2]; /* the one that a group collects from, and its own */
};

#if HAS_CACHE_POLICIES
/* Mailboxes that stay in the second-level cache cost no memory traffic. */
INLINE void mail_put(volatile global uint *mailbox, uint value)
{
	__asm__ volatile("st.relaxed.gpu.global.L2::cache_hint.b32 [%0], %1, %2;" ::"l"(mailbox), "r"(value),
			 "l"(cache_policy(KEEP_LONG)));
}

INLINE uint mail_take(volatile global uint *mailbox)
{
	uint value;

	__asm__ volatile("atom.relaxed.gpu.global.exch.L2::cache_hint.b32 %0, [%1], 0, %2;"
			 : "=r"(value)
			 : "l"(mailbox), "l"(cache_policy(KEEP_LONG)));
	return value;
}
#else
INLINE void mail_put(volatile global uint *mailbox, uint value)
{
	*mailbox = value;
}

INLINE uint mail_take(volatile global uint *mailbox)
{
	return atomic_xchg(mailbox, 0);
}
#endif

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
INLINE volatile global uint *inbox(volatile global uint *rack, struct chains chains, int i)
{
	return rack + previous_row(chains.strip, chains.row + min(i, 1) * CHAIN_STEP) + max(i - 1, 0) * CHAIN_STEP;
}

/* Waits for the parcels to a work item's chains, and adds them, times 2^shift, to the carries. */
INLINE void collect(volatile global uint *rack, struct chains chains, long *carries, int shift)
{
	uint parcels[RADIX_A] = { 0 }, least;

	do {
		least = UINT_MAX;
		UNROLLED_FOR(int i = 0; i < RADIX_A; i++) {
			parcels[i] |= mail_take(inbox(rack, chains, i));
			least = min(least, parcels[i]);
		}
	} while (least == 0);
	UNROLLED_FOR(int i = 0; i < RADIX_A; i++)
		carries[i] += (int)(parcels[i] - PARCEL_OFFSET) * (1L << shift);
}

/* Work item 0 sees to the rack that its group collects from, and work item 1 to the one that it posts to. */
INLINE void claim_racks(volatile global struct mailboxes *mail, uint index)
{
	const uint id = get_local_id(0);

	if (RACKS == STRIPS || id > 1 || index + id * SEGMENTS < RACKS + SEGMENTS)
		return;
	while (!mail->racks_are_free[index][id])
		;
	mail->racks_are_free[index][id] = false;
}

/* A barrier must come between collecting and this. No fence is needed: a mailbox is empty once its parcel is here. */
INLINE void free_rack(volatile global struct mailboxes *mail, uint index)
{
	const uint id = get_local_id(0), next_user = index + RACKS - id * SEGMENTS;

	if (RACKS < STRIPS && id <= 1 && next_user < FUSED_GROUPS)
		mail->racks_are_free[next_user][id] = true;
}

/* The second group of a strip must not overwrite what the first has yet to read. */
INLINE void order_twins(volatile global uint *first_was_read, bool is_first)
{
	while (!is_first && !*first_was_read)
		;
	*first_was_read = is_first;
}

INLINE void carry_across(complex *u, struct chains chains, uint index, volatile global struct mailboxes *mail,
			 bool wide, local uint *worst)
{
	const uint turn = index / SEGMENTS, outbox = (index < STRIPS ? index % RACKS : RACKS) * LENGTH + chains.row;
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
		const uint rack = (index - SEGMENTS) % RACKS * LENGTH;

		collect(mail->low + rack, chains, incoming, 0);
		if (wide)
			collect(mail->high + rack, chains, incoming, LOW_PARCEL_BITS);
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
	const struct group group = group_of(FUSED_GROUPS);
	const uint strip = strip_in_turn(group.index);
	const struct step step = steps[group.lane];
	complex u[MAX_HELD];

	if (rests(step))
		return;
	matrix += group.lane * MATRIX_LENGTH;
	mail += group.lane;
	move_strip(u, matrix, strip, false);
	claim_racks(mail, group.index);
	fill_memory(memory, twiddles, lanes + group.lane, true, strip, step);
	if (group.index + AHEAD < (AHEAD ? STRIPS : 0))
		matrix_prefetch(matrix + matrix_index(0, false, strip_in_turn(group.index + AHEAD)), 1, TILES - 1);
	transform_inverse(u, &memory->transform);
	if (job_of(STAGE_A, 0).exists)
		carry_across(u, chains_of(&memory->strip, strip), group.index, mail, wide, &memory->strip.worst);
	if (group.index < SEGMENTS)
		return; /* the strip's second group sees the same round-off, and reports it */
	transform_forward(u, &memory->transform);
	move_strip(u, matrix, strip, true);
	free_rack(mail, group.index);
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

/* A record is a run of numbers, each in 7-bit groups, low first, with the top bit set on all but the last:
 *
 *   trial_time, trial_backend, RANGES
 *   for fp64, integer and gmp: the RANGES of by_backend
 *   the count of second passes, and for each: job_id, RANGES
 *   the count of factors, and for each: 2 * bytes + composite, then that many plain bytes, low first
 *   the rest, if any: the JSON object {"outcomes", "states", "others"}
 *
 * RANGES is a count, then each begin and end as the step from the one before. A swept exponent takes about 20 bytes. */
#include "store/facts_record.h"

#include <inttypes.h>

#include "common/failure.h"
#include "common/json.h"

enum { NUMBER_BYTES_MAX = 19 };

enum table facts_table(uint64_t p)
{
	return is_listing_id(p) ? TABLE_LISTINGS : TABLE_FACTS;
}

static char *put_number(char *out, u128 number)
{
	for (; number > 0x7f; number >>= 7)
		*out++ = (char)(number | 0x80);
	*out++ = (char)number;
	return out;
}

static void write_number(byte_buffer *out, u128 number)
{
	const char *end = put_number(buffer_reserve(out, NUMBER_BYTES_MAX), number);

	out->count = end - out->items;
}

static void write_ranges(byte_buffer *out, const k_ranges *ranges)
{
	char *next = put_number(buffer_reserve(out, (1 + 2 * ranges->count) * NUMBER_BYTES_MAX), ranges->count);
	u128 last = 0;

	VECTOR_FOREACH(range, ranges) {
		next = put_number(put_number(next, range->begin - last), range->end - range->begin);
		last = range->end;
	}
	out->count = next - out->items;
}

void facts_save(struct store *store, const struct facts *facts)
{
	byte_buffer out = { 0 };

	buffer_reserve(&out, 128);
	write_number(&out, facts->trial_time);
	write_number(&out, facts->trial_backend);
	write_ranges(&out, &facts->covered);
	for (size_t i = BACKEND_FP64; i < BACKEND_COUNT; i++)
		write_ranges(&out, &facts->by_backend[i]);
	write_number(&out, facts->second_passes.count);
	VECTOR_FOREACH(pass, &facts->second_passes) {
		write_number(&out, pass->job_id);
		write_ranges(&out, &pass->covered);
	}
	write_number(&out, facts->factors.count);
	VECTOR_FOREACH(factor, &facts->factors) {
		const size_t bytes = mpz_sizeinbase(factor->value, 256);

		write_number(&out, 2 * bytes + factor->composite);
		mpz_export(buffer_reserve(&out, bytes), NULL, -1, 1, 0, 0, factor->value);
		out.count += bytes;
	}
	if (facts->outcomes || facts->states || facts->others) {
		json_t *rest = json_pack("{s:O*, s:O*, s:O*}", "outcomes", facts->outcomes, "states", facts->states,
					 "others", facts->others);

		buffer_add_json_line(&out, rest);
		json_decref(rest);
	}
	store_put(store, facts_table(facts->exponent), facts->exponent, out.items, out.count);
	vector_free(&out);
	if (facts->states)
		store_put(store, TABLE_CHECKPOINTS, facts->exponent, "", 0);
}

struct reader {
	const char *next, *end;
	bool bad;
};

static u128 read_long_number(struct reader *in)
{
	u128 number = 0;

	for (unsigned shift = 0; shift < 128 && in->next < in->end; shift += 7) {
		const unsigned char group = *in->next++;

		number |= (u128)(group & 0x7f) << shift;
		if (group < 0x80)
			return number;
	}
	in->bad = true;
	return 0;
}

/* Nearly all numbers fit a word, whose shifts are several times as fast. */
static inline u128 read_number(struct reader *in)
{
	const unsigned char *groups = (const unsigned char *)in->next;
	const size_t most = MIN(in->end - in->next, 9);
	uint64_t number = 0;

	for (size_t i = 0; i < most; i++) {
		number |= (uint64_t)(groups[i] & 0x7f) << 7 * i;
		if (groups[i] < 0x80) {
			in->next += i + 1;
			return number;
		}
	}
	return read_long_number(in);
}

static void read_ranges(struct reader *in, k_ranges *ranges)
{
	const u128 count = read_number(in);
	u128 last = 0;

	in->bad |= count > (size_t)(in->end - in->next);
	if (in->bad || count == 0)
		return;
	ranges->count = ranges->capacity = count;
	ranges->items = xreallocarray(NULL, count, sizeof(*ranges->items));
	VECTOR_FOREACH(range, ranges) {
		range->begin = last + read_number(in);
		range->end = last = range->begin + read_number(in);
	}
}

static void read_factors(struct reader *in, struct facts *facts)
{
	for (u128 count = read_number(in); count > 0; count--) {
		const u128 head = read_number(in), bytes = head / 2;

		in->bad |= bytes > (size_t)(in->end - in->next);
		if (in->bad)
			return;

		struct factor *factor = vector_push(&facts->factors);

		factor->composite = head & 1;
		mpz_init(factor->value);
		mpz_import(factor->value, (size_t)bytes, -1, 1, 0, 0, in->next);
		in->next += bytes;
	}
}

int facts_decode(struct record record, struct facts *facts)
{
	struct reader in = { record.content, record.content + record.size };

	*facts = (struct facts){ .exponent = record.key };
	facts->trial_time = (int64_t)read_number(&in);
	facts->trial_backend = (enum backend)(read_number(&in) % BACKEND_COUNT);
	read_ranges(&in, &facts->covered);
	for (size_t i = BACKEND_FP64; i < BACKEND_COUNT; i++)
		read_ranges(&in, &facts->by_backend[i]);
	for (u128 count = read_number(&in); count > 0 && !in.bad; count--) {
		struct second_pass *pass = vector_push(&facts->second_passes);

		pass->job_id = (uint64_t)read_number(&in);
		read_ranges(&in, &pass->covered);
	}
	read_factors(&in, facts);
	if (!in.bad && in.next < in.end) {
		json_t *rest = json_loadb(in.next, in.end - in.next, 0, NULL);

		in.bad = !rest;
		facts->outcomes = json_incref(json_object_get(rest, "outcomes"));
		facts->states = json_incref(json_object_get(rest, "states"));
		facts->others = json_incref(json_object_get(rest, "others"));
		json_decref(rest);
	}
	if (!in.bad)
		return 1;
	facts_clear(facts);
	return fail(-EBADMSG, "the store's record of M%" PRIu64 " cannot be understood", record.key);
}

int facts_load(struct store *store, uint64_t p, struct facts *ret)
{
	struct record record;
	int rc = store_get(store, facts_table(p), p, &record);

	*ret = (struct facts){ .exponent = p };
	if (rc > 0)
		rc = facts_decode(record, ret);
	return MIN(rc, 0);
}

int facts_seek(struct store *store, uint64_t p, struct facts *ret)
{
	struct record record;
	const int rc = store_seek(store, TABLE_FACTS, p, &record);

	*ret = (struct facts){ 0 };
	return rc > 0 ? facts_decode(record, ret) : rc;
}

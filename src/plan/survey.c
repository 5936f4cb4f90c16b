#include "plan/survey.h"

#include <math.h>
#include <time.h>

#include "arith/candidates.h"
#include "common/json.h"
#include "common/wide.h"
#include "plan/stage.h"
#include "plan/summary.h"
#include "store/facts_record.h"

enum {
	COLUMNS_MAX = 96,
	LEVELS = CANDIDATE_BITS_MAX,
	EXPONENTS_PER_STEP = 4096,
	SMALL_K = 64,
	NEIGHBOUR_BITS = 16, /* what is expected of exponents this close differs by about 1 in a million */
	HISTORY_HOURS = 14 * 24
};

#define TWIN_PRIME_CONSTANT 0.6601618158

struct column {
	uint64_t first, last, exponents, factored, tested;
	double covered[LEVELS];
};

struct survey {
	struct store *store;
	uint64_t next;
	unsigned left; /* exponents of this step */
	struct column columns[COLUMNS_MAX];
	size_t count;
	uint64_t column_size;
	uint64_t found[LEVELS];
	double expected[LEVELS];
	json_t *primes;
	double k_weight[SMALL_K], whole_level[LEVELS];
	uint64_t weighed_p;
	double log_2p, expected_below[4][SMALL_K + 1]; /* near weighed_p, by p modulo 4 and by k */
};

/* q = 2kp + 1 is prime with the chance 2 C g(k) / ln q, where C is the twin prime constant and g(k) the product of
 * (r - 1) / (r - 2) over the odd primes r that divide k (Hardy and Littlewood). If it is, and q = 1 or 7 mod 8, it
 * divides Mp with the chance 1 / k. That averages to 1 / (k ln q), whose integral is ln ln q. */
struct survey *survey_new(struct store *store)
{
	struct survey *survey = xcalloc(1, sizeof(*survey));

	survey->store = store;
	survey->column_size = 1;
	survey->primes = json_array();
	for (unsigned k = 1; k < SMALL_K; k++) {
		survey->k_weight[k] = 2 * TWIN_PRIME_CONSTANT / k;
		for (unsigned r = 3; r <= k; r += 2)
			if (k % r == 0 && is_prime_u128(r))
				survey->k_weight[k] *= (r - 1.0) / (r - 2.0);
	}
	for (unsigned bits = 1; bits < LEVELS; bits++)
		survey->whole_level[bits] = log((bits + 1.0) / bits);
	return survey;
}

void survey_free(struct survey *survey)
{
	if (survey)
		json_decref(survey->primes);
	free(survey);
}

/* The weights of small k vary with p only through its logarithm and its residue modulo 4, so neighbours share them. */
static void move_to(struct survey *survey, uint64_t p)
{
	if (survey->weighed_p > 0 && p - survey->weighed_p <= p >> NEIGHBOUR_BITS)
		return;
	survey->weighed_p = p;
	survey->log_2p = log(2 * (double)p);
	for (unsigned k = 1; k < SMALL_K; k++) {
		const double expected = survey->k_weight[k] / (survey->log_2p + log(k));

		for (unsigned residue = 0; residue < 4; residue++) {
			double *below = survey->expected_below[residue];

			below[k + 1] = below[k] + (k % 4 == 0 || (k + residue) % 4 == 0 ? expected : 0);
		}
	}
}

/* range lies within one level. */
static double expected_factors(const struct survey *survey, uint64_t p, struct k_range range)
{
	const double log_2p = survey->log_2p, *below = survey->expected_below[p % 4];

	if (range.end > SMALL_K)
		return log((log_2p + log((double)range.end - 0.5)) / (log_2p + log((double)range.begin - 0.5)));
	return below[range.end] - below[range.begin];
}

/* The level from 2^bits on begins at the k above (2^(bits - 1) - 1) / p. Long division gives that for each level in
 * turn. */
static void add_range(struct survey *survey, struct column *column, uint64_t p, struct k_range range)
{
	unsigned bits = u128_bit_length(candidate_of_k(p, range.begin)) - 1;
	u128 begin = first_k_from_bits(p, bits);
	uint64_t remainder = (((u128)1 << (bits - 1)) - 1) - (begin - 1) * p;

	for (; begin < range.end; bits++) {
		const bool carries = 2 * remainder + 1 >= p;
		const u128 end = 2 * begin - 1 + carries;
		const struct k_range part = { MAX(begin, range.begin), MIN(end, range.end) };
		const bool whole = part.begin == begin && part.end == end;

		column->covered[bits] += whole ? 1 : (double)(part.end - part.begin) / (double)(end - begin);
		survey->expected[bits] +=
			whole && end > SMALL_K ? survey->whole_level[bits] : expected_factors(survey, p, part);
		remainder = 2 * remainder + 1 - (carries ? p : 0);
		begin = end;
	}
}

static void halve_columns(struct survey *survey)
{
	for (size_t i = 0; i < COLUMNS_MAX / 2; i++) {
		struct column merged = survey->columns[2 * i];
		const struct column *right = &survey->columns[2 * i + 1];

		merged.last = right->last;
		merged.exponents += right->exponents;
		merged.factored += right->factored;
		merged.tested += right->tested;
		for (size_t bits = 0; bits < LEVELS; bits++)
			merged.covered[bits] += right->covered[bits];
		survey->columns[i] = merged;
	}
	survey->count = COLUMNS_MAX / 2;
	survey->column_size *= 2;
}

static void add_facts(struct survey *survey, const struct facts *facts)
{
	const uint64_t p = facts->exponent;

	if (survey->count == 0 || survey->columns[survey->count - 1].exponents == survey->column_size) {
		if (survey->count == COLUMNS_MAX)
			halve_columns(survey);
		survey->columns[survey->count++] = (struct column){ .first = p };
	}

	struct column *column = &survey->columns[survey->count - 1];
	const char *verdict = summary_verdict(facts);

	move_to(survey, p);
	column->last = p;
	column->exponents++;
	column->factored += facts->factors.count > 0;
	column->tested +=
		facts->factors.count == 0 && (strcmp(verdict, "composite") == 0 || strcmp(verdict, "prime") == 0);
	if (strcmp(verdict, "prime") == 0)
		json_array_append_new(survey->primes, json_integer((json_int_t)p));
	VECTOR_FOREACH(range, &facts->covered)
		add_range(survey, column, p, *range);
	VECTOR_FOREACH(factor, &facts->factors)
		if (k_ranges_contain(&facts->covered, factor_k(p, factor->value, factor->composite)))
			survey->found[mpz_sizeinbase(factor->value, 2) - 1]++;
}

static int add_record(struct record record, void *userdata)
{
	struct survey *survey = userdata;
	struct facts facts;
	const int rc = facts_decode(record, &facts);

	if (rc < 0)
		return rc;
	add_facts(survey, &facts);
	facts_clear(&facts);
	survey->next = record.key + 1;
	return --survey->left == 0;
}

int survey_step(struct survey *survey)
{
	survey->left = EXPONENTS_PER_STEP;
	return store_scan(survey->store, TABLE_FACTS, survey->next, add_record, survey);
}

static json_t *describe_column(const struct column *column)
{
	json_t *covered = json_array();

	for (size_t bits = 0; bits < LEVELS; bits++)
		json_array_append_new(covered, json_real(column->covered[bits]));
	return json_pack("{s:I, s:I, s:I, s:I, s:I, s:o}", "first", (json_int_t)column->first, "last",
			 (json_int_t)column->last, "exponents", (json_int_t)column->exponents, "factored",
			 (json_int_t)column->factored, "tested", (json_int_t)column->tested, "covered", covered);
}

static json_t *describe_hour(struct record record)
{
	json_t *totals = json_loadb(record.content, record.size, 0, NULL), *list = json_array();

	for (const struct stage *const *stage = stages; *stage; stage++) {
		const double work = json_real_at(json_object_get(totals, (*stage)->task->name), "work");

		if (work > 0)
			json_array_append_new(list, json_pack("{s:s, s:s, s:f}", "stage", (*stage)->label, "rate_unit",
							      (*stage)->rate_unit, "rate",
							      work / 3600 * (*stage)->rate_scale));
	}
	json_decref(totals);
	return json_pack("{s:I, s:o}", "hour", (json_int_t)record.key, "stages", list);
}

json_t *survey_result(struct survey *survey)
{
	json_t *columns = json_array(), *levels = json_array(), *history = json_array();
	struct record record = { .key = time(NULL) / 3600 - HISTORY_HOURS };

	for (size_t i = 0; i < survey->count; i++)
		json_array_append_new(columns, describe_column(&survey->columns[i]));
	for (unsigned bits = 0; bits < LEVELS; bits++)
		if (survey->expected[bits] > 0)
			json_array_append_new(levels, json_pack("{s:i, s:I, s:f}", "bits", bits, "found",
								(json_int_t)survey->found[bits], "expected",
								survey->expected[bits]));
	while (store_seek(survey->store, TABLE_HISTORY, record.key + 1, &record) > 0)
		json_array_append_new(history, describe_hour(record));
	return json_pack("{s:o, s:o, s:O, s:o}", "columns", columns, "levels", levels, "primes", survey->primes,
			 "history", history);
}

#include "plan/trial.h"

#include <math.h>
#include <time.h>

#include "arith/candidates.h"
#include "common/wide.h"
#include "plan/result.h"
#include "trial/trial.h"

/* With GMP on one core: about 1 k in 16 survives the classes and a light sieve, and a power costs 15 ns a bit of p. */
#define HOST_SECONDS_PER_K_AND_BIT 1e-9
#define HOST_SECONDS_PER_ITEM 5e-6

static double host_seconds(const struct task_item *item)
{
	return (double)(item->k_end - item->k_begin) * u128_bit_length(item->exponent) * HOST_SECONDS_PER_K_AND_BIT +
	       HOST_SECONDS_PER_ITEM;
}

const struct stage trial_stage = {
	.task = &trial_task,
	.label = "trial factoring",
	.rate_unit = "GHz-days/day",
	.rate_scale = 86400,
	.host_seconds = host_seconds,
	.by_range = true,
	.gpu_speedup = 5000,
	.core_speedup = 20,
};

/* A level costs 2^b / p and has a chance of 1 / b; a test costs about p^2. So b grows by 3 as p doubles. */
unsigned trial_usual_depth(uint64_t p)
{
	return (unsigned)CLAMP(lround(3 * log2((double)p) - 4), 2, CANDIDATE_BITS_MAX);
}

static struct k_range range_of_bits(uint64_t p, unsigned low_bits, unsigned high_bits)
{
	return (struct k_range){ first_k_from_bits(p, low_bits), first_k_from_bits(p, high_bits) };
}

static struct k_range up_to_first_factor(const struct facts *facts, struct k_range range)
{
	VECTOR_FOREACH(factor, &facts->factors) {
		const u128 k = factor_k(facts->exponent, factor->value, factor->composite);

		if (k >= range.begin && k < range.end)
			range.end = MIN(range.end, level_end_k(facts->exponent, k));
	}
	return range;
}

bool trial_next_gap(const struct plan *plan, const struct facts *facts, struct k_range wanted, bool stop_at_factor,
		    struct step *step)
{
	static const k_ranges nothing;
	const k_ranges *covered =
		job_has(plan->job, OPTION_AGAIN) ? facts_second_pass(facts, plan->job_id) : &facts->covered;
	struct k_range gap;

	if (stop_at_factor)
		wanted = up_to_first_factor(facts, wanted);
	wanted.end = MIN(wanted.end, k_ceiling(facts->exponent));
	if (!k_ranges_first_gap(covered ? covered : &nothing, wanted, &gap))
		return false;
	step->stage = &trial_stage;
	step->item.k_begin = gap.begin;
	step->item.k_end = gap.end;
	step->item.stop_at_factor = stop_at_factor;
	return true;
}

bool trial_next(const struct plan *plan, const struct facts *facts, unsigned low_bits, unsigned high_bits,
		struct step *step)
{
	return trial_next_gap(plan, facts, range_of_bits(facts->exponent, low_bits, high_bits), true, step);
}

/* The most bits b whose levels below 2^b need no k from end on. */
static unsigned bits_below(uint64_t p, u128 end)
{
	if (end >= first_k_from_bits(p, CANDIDATE_BITS_MAX))
		return CANDIDATE_BITS_MAX;
	return u128_bit_length(candidate_of_k(p, end)) - 1;
}

unsigned trial_depth(const struct facts *facts)
{
	const uint64_t p = facts->exponent;
	struct k_range gap;

	if (!k_ranges_first_gap(&facts->covered, (struct k_range){ 1, k_ceiling(p) }, &gap))
		return (unsigned)MIN(p, CANDIDATE_BITS_MAX);
	return bits_below(p, gap.begin);
}

/* A line without its bounds. Only primes inside the range are listed, whatever the sieve let through. */
static json_t *begin_line(const struct facts *facts, struct k_range range)
{
	json_t *line = json_object(), *factors = NULL;

	VECTOR_FOREACH(factor, &facts->factors) {
		const u128 k = factor_k(facts->exponent, factor->value, factor->composite);

		if (k < range.begin || k >= range.end)
			continue;
		factors = factors ? factors : json_array();
		json_array_append_new(factors, json_string_nocheck(u128_text(u128_from_mpz(factor->value)).digits));
	}
	json_object_set_new_nocheck(line, "exponent", json_integer((json_int_t)facts->exponent));
	json_object_set_new_nocheck(line, "worktype", json_string_nocheck("TF"));
	json_object_set_new_nocheck(line, "status", json_string_nocheck(factors ? "F" : "NF"));
	if (factors)
		json_object_set_new_nocheck(line, "factors", factors);
	return line;
}

static json_t *end_line(const struct facts *facts, struct k_range range, json_t *line)
{
	const bool ran = facts->trial_time != 0; /* else no candidate lay in the range */

	json_object_set_new_nocheck(line, "rangecomplete", json_true());
	json_object_set_new_nocheck(
		line, "backend",
		json_string_nocheck(
			backend_name(ran && facts->covered.count > 0 ? facts_backend(facts, range) : BACKEND_GMP)));
	result_stamp(line, ran ? facts->trial_time : time(NULL));
	return line;
}

static json_t *line_by_k(const struct facts *facts, struct k_range range)
{
	json_t *line = begin_line(facts, range);

	json_object_set_new_nocheck(line, "klo", json_string_nocheck(u128_text(range.begin).digits));
	json_object_set_new_nocheck(line, "khi", json_string_nocheck(u128_text(range.end - 1).digits));
	return end_line(facts, range, line);
}

static json_t *line_by_bits(const struct facts *facts, unsigned low_bits, unsigned high_bits)
{
	const struct k_range range = range_of_bits(facts->exponent, low_bits, high_bits);
	json_t *line = begin_line(facts, range);

	json_object_set_new_nocheck(line, "bitlo", json_integer(low_bits));
	json_object_set_new_nocheck(line, "bithi", json_integer(high_bits));
	result_add_trial_checksum(end_line(facts, range, line));
	return line;
}

/* A stretch is told as its whole levels, and by k what it has of the levels on either side. */
void trial_all_results(const struct facts *facts, json_t *lines)
{
	const uint64_t p = facts->exponent;

	VECTOR_FOREACH(range, &facts->covered) {
		const unsigned low_bits = range->begin == 1 ? 1 : bits_below(p, range->begin - 1) + 1;
		const unsigned high_bits = bits_below(p, range->end);
		const struct k_range levels = range_of_bits(p, low_bits, high_bits);

		if (levels.begin >= levels.end) {
			json_array_append_new(lines, line_by_k(facts, *range));
			continue;
		}
		if (range->begin < levels.begin)
			json_array_append_new(lines, line_by_k(facts, (struct k_range){ range->begin, levels.begin }));
		json_array_append_new(lines, line_by_bits(facts, low_bits, high_bits));
		if (levels.end < range->end)
			json_array_append_new(lines, line_by_k(facts, (struct k_range){ levels.end, range->end }));
	}
}

struct bit_levels {
	unsigned low, high;
};

static struct bit_levels levels_of_job(const struct job *job, uint64_t p)
{
	const struct job_option *bits = &job->options[OPTION_BITS];
	const unsigned low = MAX(bits->given ? (unsigned)bits->low : job->terms.trial_bits, 1);

	if (bits->given)
		return (struct bit_levels){ low, (unsigned)bits->high };
	return (struct bit_levels){ low, CLAMP(trial_usual_depth(p), low + 1, CANDIDATE_BITS_MAX) };
}

static struct k_range range_of_job(const struct job *job, uint64_t p)
{
	const struct job_option *k = &job->options[OPTION_K];

	if (k->given)
		return (struct k_range){ MAX(k->low, 1), k->high + 1 };

	const struct bit_levels levels = levels_of_job(job, p);

	return range_of_bits(p, levels.low, levels.high);
}

static bool factor_next(const struct plan *plan, const struct facts *facts, struct step *step)
{
	return trial_next_gap(plan, facts, range_of_job(plan->job, facts->exponent), !job_has(plan->job, OPTION_ALL),
			      step);
}

static void factor_results(const struct plan *plan, const struct facts *facts, json_t *lines)
{
	const uint64_t p = facts->exponent;
	const struct k_range asked = range_of_job(plan->job, p);
	const struct k_range done = job_has(plan->job, OPTION_ALL) ? asked : up_to_first_factor(facts, asked);
	const struct bit_levels levels = levels_of_job(plan->job, p);

	if (job_has(plan->job, OPTION_K))
		json_array_append_new(lines, line_by_k(facts, done));
	else
		json_array_append_new(
			lines,
			line_by_bits(facts, levels.low, done.end < asked.end ? bits_below(p, done.end) : levels.high));
}

const struct planner factor_planner = { factor_next, factor_results };

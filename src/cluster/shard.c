/* The exponents of all the jobs are laid end to end, each as long as its cost, and shard I of N takes the I-th N-th of
 * that line. An exponent goes to the shard that holds its middle, unless it is trial factoring and large enough to
 * matter: then its k range is cut where the shards meet. */
#include "cluster/shard.h"

#include <math.h>

#include "common/failure.h"
#include "common/json.h"
#include "common/wide.h"
#include "plan/squaring.h"
#include "plan/trial.h"

#define COUNTED_EXPONENTS_MAX 1e6 /* More than these are weighed in slices, by the density of primes. */
#define SLICES 65536.0
#define UNCUT_SHARE (1.0 / 16) /* of one shard's cost: the most by which a whole exponent may unbalance it */

#define PM1_SQUARINGS_PER_B1 3.0 /* 1.44 in stage 1, and as many again in stage 2 */
#define PM1_SHARE_OF_TEST 0.02

enum { SHARDS_MAX = 1000000 };

struct cell {
	struct exponent_range exponents;
	double cost;
};

typedef VECTOR(struct cell) cell_list;

/* The shard's stretch of the line, and how far the walk along it has come. */
struct cut {
	double begin, end, position;
};

int shard_parse(const char *text, struct shard *ret)
{
	char *copy = xstrdup(text), *after = copy;
	const char *before = strsep(&after, "/");
	u128 index, count;
	const bool is_sound =
		u128_from_text(before, &index) && u128_from_text(after, &count) && index < count && count <= SHARDS_MAX;

	free(copy);
	if (!is_sound)
		return fail(-EINVAL, "--shard takes I/N, with I from 0 to N - 1 and N up to %d, not '%.40s'",
			    SHARDS_MAX, text);
	*ret = (struct shard){ (unsigned)index, (unsigned)count };
	return 0;
}

json_t *shard_describe(struct shard shard, const job_list *whole)
{
	json_t *texts = json_array();

	VECTOR_FOREACH(job, whole)
		json_array_append_new(texts, json_string(job->text));
	return json_pack("{s:i, s:i, s:o}", "index", shard.index, "count", shard.count, "jobs", texts);
}

/* Empty if the job has nothing to try for p. */
static struct task_item trial_item(const struct job *job, uint64_t p)
{
	struct step step;

	plan_next(&(struct plan){ job, 1 }, &(struct facts){ .exponent = p }, &step);
	return step.item;
}

static double share_of_test(const struct job *job, uint64_t p)
{
	if (job_has(job, OPTION_ITERATIONS))
		return MIN((double)job_number(job, OPTION_ITERATIONS) / (double)p, 1);
	if (job->verb == JOB_PM1 && job_has(job, OPTION_B1))
		return PM1_SQUARINGS_PER_B1 * (double)job_number(job, OPTION_B1) / (double)p;
	return job->verb == JOB_PM1 ? PM1_SHARE_OF_TEST : 1;
}

/* In seconds on a large GPU. Single precision hides the last digits, in which two machines' libm may differ. */
static double cost_of(const struct job *job, uint64_t p)
{
	const bool is_trial = job->verb == JOB_FACTOR;
	const struct stage *stage = is_trial ? &trial_stage : &prp_stage;
	const struct task_item item = is_trial ? trial_item(job, p) : (struct task_item){ .exponent = p };

	return (float)(stage->host_seconds(&item) / stage->gpu_speedup * (is_trial ? 1 : share_of_test(job, p)));
}

static double primes_in(struct exponent_range range)
{
	return (float)exponent_set_estimate(&(exponent_set){ &range, 1, 1 }, 0);
}

static void add_slices(const struct job *job, struct exponent_range range, double exponents, cell_list *cells)
{
	const uint64_t count = (uint64_t)(SLICES * primes_in(range) / exponents) + 1;
	const u128 width = (u128)range.last - range.first + 1;

	for (uint64_t i = 0; i < count; i++) {
		const struct exponent_range slice = { range.first + (uint64_t)(width * i / count),
						      range.first + (uint64_t)(width * (i + 1) / count) - 1 };
		const uint64_t middle = slice.first + (slice.last - slice.first) / 2;

		*vector_push(cells) = (struct cell){ slice, primes_in(slice) * cost_of(job, middle | 1) };
	}
}

static cell_list cells_of(const struct job *job)
{
	const double exponents = (float)exponent_set_estimate(&job->exponents, 0);
	cell_list cells = { 0 };
	struct exponent_walk walk;

	if (exponents > COUNTED_EXPONENTS_MAX) {
		VECTOR_FOREACH(range, &job->exponents)
			add_slices(job, *range, exponents, &cells);
		return cells;
	}
	exponent_walk_begin(&walk, &job->exponents, 0);
	for (uint64_t p; (p = exponent_walk_next(&walk));)
		*vector_push(&cells) = (struct cell){ { p, p }, cost_of(job, p) };
	exponent_walk_end(&walk);
	return cells;
}

/* Two neighbours work this out from the same numbers, so their pieces meet exactly. */
static u128 k_at(const struct task_item *item, double fraction)
{
	const u128 length = item->k_end - item->k_begin;

	return item->k_begin + (fraction >= 1 ? length : MIN((u128)((double)length * MAX(fraction, 0)), length));
}

static int add_piece(const struct job *job, const struct cell *cell, const struct cut *cut, job_list *share)
{
	const struct task_item item = trial_item(job, cell->exponents.first);
	const u128 begin = k_at(&item, (cut->begin - cut->position) / cell->cost);
	const u128 end = k_at(&item, (cut->end - cut->position) / cell->cost);

	return begin < end ? job_list_add_piece(share, job, item.exponent, begin, end) : 0;
}

/* Adds the job for the run of exponents, if there is one, and ends the run. */
static int add_run(const struct job *job, struct exponent_range *run, job_list *share)
{
	const int rc = run->last > 0 ? job_list_add_part(share, job, *run) : 0;

	*run = (struct exponent_range){ 0 };
	return rc;
}

static bool is_inside(const struct cell *cell, double position, double point)
{
	return position < point && point < position + cell->cost;
}

static int take_of_job(const struct job *job, const cell_list *cells, double uncut_cost, struct cut *cut,
		       job_list *share)
{
	struct exponent_range run = { 0 };
	int rc = 0;

	for (size_t i = 0; i < cells->count && rc == 0; i++) {
		const struct cell *cell = &cells->items[i];
		const double middle = cut->position + cell->cost / 2;
		const struct exponent_range range = cell->exponents;
		const bool may_be_cut = job->verb == JOB_FACTOR && range.first == range.last &&
					cell->cost > uncut_cost && trial_item(job, range.first).k_end > 0;

		if (may_be_cut &&
		    (is_inside(cell, cut->position, cut->begin) || is_inside(cell, cut->position, cut->end)))
			rc = add_run(job, &run, share) ?: add_piece(job, cell, cut, share);
		else if (middle >= cut->begin && middle < cut->end)
			run = (struct exponent_range){ run.last > 0 ? run.first : range.first, range.last };
		cut->position += cell->cost;
	}
	return rc ?: add_run(job, &run, share);
}

int shard_take(struct shard shard, const job_list *whole, job_list *share)
{
	for (size_t i = 0; i < whole->count; i++)
		if (whole->items[i].numbers.count > 0)
			return fail(-EINVAL,
				    "--shard splits search, factor, pm1, prp, ll and work lines, but not '%.40s'",
				    whole->items[i].text);

	cell_list *cells = xcalloc(whole->count, sizeof(*cells));
	double total = 0;
	int rc = 0;

	for (size_t i = 0; i < whole->count; i++) {
		cells[i] = cells_of(&whole->items[i]);
		VECTOR_FOREACH(cell, &cells[i])
			total += cell->cost;
	}

	const double each = total / shard.count;
	struct cut cut = { each * shard.index, shard.index + 1 == shard.count ? INFINITY : each * (shard.index + 1) };

	for (size_t i = 0; i < whole->count; i++) {
		rc = rc ?: take_of_job(&whole->items[i], &cells[i], each * UNCUT_SHARE, &cut, share);
		vector_free(&cells[i]);
	}
	free(cells);
	return rc;
}

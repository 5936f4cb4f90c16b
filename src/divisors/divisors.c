/* The search by divisor goes through q in windows. The host finds the order of each prime; a device is faster wherever
 * a window is wide enough to repay going through its lines. */
#include "divisors/divisors.h"

#include <inttypes.h>
#include <math.h>

#include "arith/word.h"
#include "common/failure.h"
#include "divisors/scan.h"
#include "divisors/window.h"
#include "search/report.h"

enum { HOST_PRIMES_PER_STEP = 1 << 12 };

struct search {
	struct searcher *searcher; /* NULL until a window has gone to the device */
	u128 window_end;           /* a place */
	bool on_device;
};

static bool is_wanted(const exponent_set *exponents, uint64_t q, uint64_t p)
{
	const bool is_mersenne = (q & (q + 1)) == 0;

	return !is_mersenne && exponent_set_contains(exponents, p) && word_is_prime(p);
}

static void try_prime(const exponent_set *exponents, uint64_t q, row_list *rows)
{
	if (q % 8 != 1 && q % 8 != 7) /* 2 is a square modulo any factor */
		return;

	const uint64_t order = word_order(q);

	if (is_wanted(exponents, q, order))
		*vector_push(rows) = (struct row){ q, order };
}

/* As searcher_step, but appends only the factors that are wanted, in order. */
static int step_window(struct searcher *searcher, const exponent_set *exponents, row_list *rows)
{
	row_list hits = { 0 };
	const int rc = searcher_step(searcher, &hits);

	if (rc > 0 && hits.count > 0) {
		qsort(hits.items, hits.count, sizeof(*hits.items), compare_uint64); /* by the low half of q */
		VECTOR_FOREACH(hit, &hits)
			if (is_wanted(exponents, hit->number, hit->value) && word_is_prime(hit->number))
				*vector_push(rows) = *hit;
	}
	vector_free(&hits);
	return rc;
}

/* The device must find what the host finds, by its other method, in a window that is known to hold factors. */
static int test_window(struct searcher *searcher, struct window window, size_t factor_count)
{
	const exponent_set exponents = { &(struct exponent_range){ window.p_first, window.p_last }, 1 };
	row_list expected = { 0 }, found = { 0 };
	int rc = 0;

	for (u128 q = window.q_first; q <= window.q_last; q++)
		if (word_is_prime(q))
			try_prime(&exponents, q, &expected);
	if (searcher)
		searcher_begin(searcher, window);
	while (searcher && rc == 0)
		rc = step_window(searcher, &exponents, &found);

	const row_list *checked = searcher ? &found : &expected;

	if (rc >= 0 &&
	    (expected.count != factor_count || checked->count != factor_count ||
	     (factor_count > 0 && memcmp(checked->items, expected.items, factor_count * sizeof(struct row)) != 0)))
		rc = fail(-EIO, "the self-test failed: the divisors from %" PRIu64 " on are wrong", window.q_first);
	vector_free(&expected);
	vector_free(&found);
	return MIN(rc, 0);
}

/* Without a searcher, of the host alone. The counts are PARI/GP's. */
static int test_windows(struct searcher *searcher)
{
	return test_window(searcher, (struct window){ 193700000, 193720000, 2, UINT32_MAX }, 43)
		       ?: test_window(searcher,
				      (struct window){ UINT64_MAX - 20000, UINT64_MAX, 1ULL << 50, INT64_MAX }, 4);
}

static int open_tested(struct gpu *gpu, struct searcher **ret)
{
	int rc = searcher_open(gpu, ret);

	if (rc == 0 && !*searcher_tested(*ret)) {
		rc = test_windows(*ret);
		*searcher_tested(*ret) = rc == 0;
	}
	return rc;
}

static int self_test(const struct task_context *context)
{
	struct searcher *searcher = NULL;
	const int rc = context->gpu ? open_tested(context->gpu, &searcher) : test_windows(NULL);

	searcher_close(searcher);
	return rc;
}

static bool device_pays(const struct device_info *device, struct window window)
{
	const double q = (double)window.q_last, primes = (double)(window.q_last - window.q_first) / log(q);

	return window_seconds(device, window) < primes / 2 * order_seconds(q);
}

static int begin_window(struct scan *scan, struct search *search)
{
	const exponent_set *exponents = &scan->job.exponents;
	const uint64_t first = scan->job.numbers.items->first; /* at place 1 */
	struct gpu *gpu = scan->context->gpu;
	struct window window = { first + (scan->block.end - 1), first + (scan->item->k_end - 2),
				 exponents->items->first, exponents->items[exponents->count - 1].last };
	int rc = 0;

	search->on_device = false;
	if (gpu && window.q_first < WINDOW_Q_MIN) {
		window.q_last = MIN(window.q_last, WINDOW_Q_MIN - 1);
	} else if (gpu) {
		window = window_fit(gpu_device(gpu), window);
		search->on_device = device_pays(gpu_device(gpu), window);
	}
	search->window_end = scan->block.end + (window.q_last - window.q_first) + 1;
	number_walk_end(&scan->walk);
	number_walk_begin(&scan->walk, &scan->job.numbers, scan->block.end, search->window_end);
	if (search->on_device && !search->searcher)
		rc = open_tested(gpu, &search->searcher);
	if (search->on_device && rc == 0)
		searcher_begin(search->searcher, window);
	return rc;
}

static int advance(struct scan *scan)
{
	struct search *search = scan->state = scan->state ?: xcalloc(1, sizeof(*search));
	struct block *block = &scan->block;
	int rc = block->end < search->window_end ? 0 : begin_window(scan, search);
	u128 q;

	if (rc == 0 && search->on_device) {
		rc = step_window(search->searcher, &scan->job.exponents, &block->rows);
		block->end = rc > 0 ? search->window_end : block->end;
	} else if (rc == 0) {
		for (unsigned i = 0; i < HOST_PRIMES_PER_STEP && number_walk_next(&scan->walk, &q); i++)
			try_prime(&scan->job.exponents, q, &block->rows);
		block->end = scan->walk.place;
	}
	scan->work = (double)(block->end - scan->item->k_begin);
	return MIN(rc, 0);
}

static void release(void *state)
{
	struct search *search = state;

	searcher_close(search->searcher);
	free(search);
}

static int start(const struct task_context *context, const struct task_item *items, size_t count, void **ret)
{
	static const struct scan_method method = { 1 << 13, advance, release };

	return scan_start(&method, context, items, count, ret);
}

static int checkpoint(void *task, struct report *report)
{
	const struct scan *scan = task;
	int rc = 0;
	mpz_t q;

	mpz_init(q);
	VECTOR_FOREACH(row, &scan->block.rows) {
		mpz_set_ui(q, row->number);
		rc = rc ?: report_divisor(report, row->value, q);
	}
	mpz_clear(q);
	return rc ?: scan_checkpoint(task, report);
}

const struct task_kind divisors_task = {
	.name = "divisors",
	.self_test = self_test,
	.start = start,
	.step = scan_step,
	.checkpoint = checkpoint,
	.progress = scan_progress,
	.free = scan_free,
};

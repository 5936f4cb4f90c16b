/* Orders of 2. Numbers under 2^64 go to the device in batches, or through the same code on the host. */
#include <inttypes.h>
#include <math.h>

#include "arith/order.h"
#include "arith/word.h"
#include "common/failure.h"
#include "divisors/divisors.h"
#include "divisors/kit.h"
#include "divisors/scan.h"
#include "gpu/buffer.h"

enum {
	HOST_BATCH = 1 << 12,
	DEVICE_BATCH_MAX = 1 << 18,
	AUDIT_STRIDE = 257,
	CACHE_LISTING = 0, /* holds a block for each costly order, at the place number / 2 */
};

#define SLOWEST_PACE 1e5
#define WIDE_STEP_SECONDS 0.05
#define COSTLY_SECONDS 0.02

struct batcher {
	struct kit *kit;
	struct stream *stream;
	cl_kernel kernel;
	cl_mem buffer;
	struct pace pace;
	uint64_t words[DEVICE_BATCH_MAX];
};

/* Measured on an AMD EPYC from 2^40 to 2^128. */
double order_seconds(double size)
{
	return 1.4e-6 * pow(size / 0x1p40, 1.0 / 8);
}

static void batcher_free(void *state)
{
	struct batcher *batcher = state;

	stream_return(batcher->stream);
	if (batcher->kit)
		buffer_return(batcher->kit->gpu, batcher->buffer);
	free(batcher);
}

/* Without a batcher, on the host. */
static int find_orders(struct batcher *batcher, struct row *rows, cl_uint count)
{
	if (!batcher) {
		for (size_t i = 0; i < count; i++)
			rows[i].value = word_order(rows[i].number);
		return 0;
	}

	const struct kit *kit = batcher->kit;
	const size_t bytes = count * sizeof(*batcher->words);

	for (size_t i = 0; i < count; i++)
		batcher->words[i] = rows[i].number;

	int rc = stream_write(batcher->stream, batcher->buffer, 0, bytes, batcher->words);

	rc = rc
		     ?: stream_launch(batcher->stream, batcher->kernel, DIVIDE_UP(count, kit->group), kit->group,
				      ARGUMENT(batcher->buffer), ARGUMENT(count), ARGUMENT(kit->small_primes));
	rc = rc ?: stream_submit(batcher->stream, &batcher->pace, count);
	rc = rc ?: stream_read(batcher->stream, batcher->buffer, 0, bytes, batcher->words);
	for (size_t i = 0; i < count; i++)
		rows[i].value = batcher->words[i];
	return rc;
}

static int refuse_order(const struct row *row)
{
	return fail(-EIO, "%" PRIu64 " was computed as the order of 2 modulo %" PRIu64 ", which is wrong",
		    (uint64_t)row->value, (uint64_t)row->number);
}

static int test_known_orders(struct batcher *batcher)
{
	static const struct row known[] = {
		{ 1, 1 },
		{ 3, 2 },
		{ 233, 29 },
		{ 561, 40 },
		{ 1093 * 1093, 364 },
		{ 3511 * 3511, 1755 },
		{ 4294967297, 64 },
		{ 761838257287, 67 },
		{ 2305843009213693951, 61 },
		{ UINT64_MAX - 58, UINT64_MAX - 59 },
		{ UINT64_MAX, 64 },
	};
	struct row rows[ARRAY_LENGTH(known)] = { 0 };

	for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
		rows[i].number = known[i].number;

	const int rc = find_orders(batcher, rows, ARRAY_LENGTH(rows));

	for (size_t i = 0; i < ARRAY_LENGTH(known) && rc == 0; i++)
		if (rows[i].value != known[i].value)
			return fail_within(refuse_order(&rows[i]), "the self-test failed");
	return rc;
}

static int batcher_open(struct gpu *gpu, struct batcher **ret)
{
	static const char *const files[] = { "trial/lanes.cl", "divisors/word.cl", "divisors/order.cl", NULL };
	struct batcher *batcher = xcalloc(1, sizeof(*batcher));
	int rc = kit_get(gpu, files, &batcher->kit);

	batcher->pace.units_per_second = SLOWEST_PACE;
	rc = rc ?: program_kernel(batcher->kit->program, "find_orders", &batcher->kernel);
	rc = rc ?: buffer_lease(gpu, sizeof(batcher->words), &batcher->buffer);
	rc = rc ?: stream_lease(gpu, &batcher->stream);
	if (rc == 0 && !batcher->kit->tested)
		rc = test_known_orders(batcher);
	if (rc < 0) {
		batcher_free(batcher);
		return rc;
	}
	batcher->kit->tested = true;
	batcher->pace.units_per_second = SLOWEST_PACE;
	*ret = batcher;
	return 0;
}

static int self_test(const struct task_context *context)
{
	struct batcher *batcher;

	if (!context->gpu)
		return test_known_orders(NULL);

	const int rc = batcher_open(context->gpu, &batcher);

	if (rc == 0)
		batcher_free(batcher);
	return rc;
}

/* Holds a sample against GMP. */
static int audit(const struct row *rows, size_t count)
{
	for (size_t i = 0; i < count; i += AUDIT_STRIDE)
		if (!order_is_right(rows[i].number, rows[i].value))
			return refuse_order(&rows[i]);
	return 0;
}

static u128 wide_order(const struct scan *scan, u128 number)
{
	struct block cached = { number / 2, number / 2 + 1, CACHE_LISTING };
	const char *state_dir = scan->context->state_dir;

	if (job_has(&scan->job, OPTION_AGAIN) || block_load(state_dir, CACHE_LISTING, cached.begin, &cached) < 0) {
		const double began = monotonic_seconds();

		*vector_push(&cached.rows) = (struct row){ number, order_of_u128(number) };
		if (monotonic_seconds() - began >= COSTLY_SECONDS)
			block_save(state_dir, &cached); /* only a short cut, so it may fail */
	}

	const u128 order = cached.rows.items->value;

	vector_free(&cached.rows);
	return order;
}

static int advance(struct scan *scan)
{
	struct gpu *gpu = scan->context->gpu;
	struct batcher *batcher = scan->state;
	int rc = gpu && !batcher ? batcher_open(gpu, &batcher) : 0;

	if (rc < 0)
		return rc;
	scan->state = batcher;

	const size_t most = batcher ? CLAMP(pace_units(&batcher->pace, gpu), 1, DEVICE_BATCH_MAX) : HOST_BATCH;
	const double deadline = monotonic_seconds() + WIDE_STEP_SECONDS;
	row_list *rows = &scan->block.rows;
	const size_t first = rows->count;
	size_t narrow = 0; /* they come first */

	for (u128 number; narrow < most && number_walk_next(&scan->walk, &number);) {
		*vector_push(rows) = (struct row){ number, number > UINT64_MAX ? wide_order(scan, number) : 0 };
		narrow += number <= UINT64_MAX;
		if (number > UINT64_MAX && monotonic_seconds() >= deadline)
			break;
	}
	if (narrow > 0)
		rc = find_orders(batcher, rows->items + first, narrow) ?: audit(rows->items + first, narrow);
	scan->work += (double)(rows->count - first);
	scan->block.end = scan->walk.place;
	return rc;
}

static int start(const struct task_context *context, const struct task_item *items, size_t count, void **ret)
{
	static const struct scan_method method = { 1 << 16, advance, batcher_free };

	return scan_start(&method, context, items, count, ret);
}

const struct task_kind order_task = {
	.name = "order",
	.self_test = self_test,
	.start = start,
	.step = scan_step,
	.checkpoint = scan_checkpoint,
	.progress = scan_progress,
	.free = scan_free,
};

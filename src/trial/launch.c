#include "trial/launch.h"

#include <assert.h>

#include "arith/candidates.h"
#include "common/failure.h"
#include "common/wide.h"
#include "gpu/buffer.h"
#include "trial/device_sieve.h"

/* With struct row, hit and sample, these are the structures of kernels/trial/trial.cl. */
struct device_segment {
	uint64_t first[2];
	uint64_t exponent;
	struct schedule schedule;
	uint32_t length, first_row;
	uint32_t first_entry, repeating, primes;
	uint16_t wheel, rows;
};

enum { HITS_OFFSET = 8 }; /* after their count */

static_assert(sizeof(struct device_segment) == 64 && sizeof(struct sample) == 48, "as the kernel lays them out");

enum buffer { SEGMENTS, ROWS, TABLES, HITS, PROBE, BUFFER_COUNT };

struct launch {
	struct outfit *outfit;
	struct stream *stream;
	cl_mem buffers[BUFFER_COUNT];
	VECTOR(struct device_segment) segments;
	struct sample *probe; /* the block follows the samples */
};

static size_t sample_count(const struct outfit *outfit)
{
	return outfit->shape.group * outfit->shape.chains * outfit->shape.lanes;
}

static size_t probe_bytes(const struct outfit *outfit)
{
	return sample_count(outfit) * sizeof(struct sample) + outfit->sieve.block_bits / 8;
}

int launch_open(struct outfit *outfit, struct launch **ret)
{
	const size_t bytes[BUFFER_COUNT] = {
		[SEGMENTS] = BATCH_SEGMENTS_MAX * sizeof(struct device_segment),
		[ROWS] = BATCH_ROWS_MAX * sizeof(struct row),
		[TABLES] = batch_entries_max(&outfit->sieve) * SIEVE_ENTRY_BYTES,
		[HITS] = HITS_OFFSET + HITS_MAX * sizeof(struct hit),
		[PROBE] = probe_bytes(outfit),
	};
	struct launch *launch = xcalloc(1, sizeof(*launch));

	*launch = (struct launch){ .outfit = outfit, .probe = xcalloc(1, probe_bytes(outfit)) };

	int rc = stream_lease(outfit->gpu, &launch->stream);

	for (size_t i = 0; i < BUFFER_COUNT && rc == 0; i++)
		rc = buffer_lease(outfit->gpu, bytes[i], &launch->buffers[i]);
	if (rc < 0)
		launch_close(launch);
	else
		*ret = launch;
	return rc;
}

void launch_close(struct launch *launch)
{
	if (!launch)
		return;
	stream_return(launch->stream);
	for (size_t i = 0; i < BUFFER_COUNT; i++)
		buffer_return(launch->outfit->gpu, launch->buffers[i]);
	vector_free(&launch->segments);
	free(launch->probe);
	free(launch);
}

static struct device_segment device_segment_of(const struct segment *segment, const struct variant *variant)
{
	const u128 first = candidate_of_k(segment->exponent, segment->k_begin);
	const u128 last = candidate_of_k(segment->exponent, segment->k_begin + segment->length - 1);

	assert(u128_bit_length(first) > variant->bits_from && u128_bit_length(last) <= variant->bits);
	return (struct device_segment){
		.first = { first, first >> 64 },
		.exponent = segment->exponent,
		.schedule = variant_schedule(variant, segment->exponent, first),
		.length = segment->length,
		.wheel = segment->wheel,
		.first_row = segment->first_row,
		.rows = segment->rows,
		.first_entry = segment->first_entry,
		.repeating = segment->repeating,
		.primes = segment->primes,
	};
}

static int upload(struct launch *launch, const struct batch *batch, const struct variant *variant)
{
	launch->segments.count = 0;
	VECTOR_FOREACH(segment, &batch->segments)
		*vector_push(&launch->segments) = device_segment_of(segment, variant);

	const int rc = stream_write(launch->stream, launch->buffers[SEGMENTS], 0,
				    launch->segments.count * sizeof(struct device_segment), launch->segments.items);

	return rc < 0 ? rc
		      : stream_write(launch->stream, launch->buffers[ROWS], 0, batch->rows.count * sizeof(struct row),
				     batch->rows.items);
}

int launch_start(struct launch *launch, const struct batch *batch, const struct variant *variant, uint32_t probed_row)
{
	struct outfit_variant *kernels = outfit_variant(launch->outfit, variant);
	const size_t groups = batch->rows.count, group = launch->outfit->shape.group;
	const cl_mem *buffers = launch->buffers;
	int rc = upload(launch, batch, variant);

	if (rc == 0)
		rc = stream_launch(launch->stream, kernels->make_tables, groups, group, ARGUMENT(buffers[SEGMENTS]),
				   ARGUMENT(buffers[ROWS]), ARGUMENT(launch->outfit->primes), ARGUMENT(buffers[TABLES]),
				   ARGUMENT(buffers[HITS]));
	if (rc == 0)
		rc = stream_launch(launch->stream, kernels->test_rows, groups, group, ARGUMENT(buffers[SEGMENTS]),
				   ARGUMENT(buffers[ROWS]), ARGUMENT(buffers[TABLES]), ARGUMENT(buffers[HITS]),
				   ARGUMENT(buffers[PROBE]), ARGUMENT(probed_row));
	return rc < 0 ? rc : stream_submit(launch->stream, &kernels->pace, batch->cost);
}

int launch_collect(struct launch *launch, struct batch *batch)
{
	uint32_t count;
	int rc = stream_read(launch->stream, launch->buffers[HITS], 0, sizeof(count), &count);

	if (rc < 0 || count == 0)
		return rc;
	if (count > HITS_MAX)
		return fail(-EIO, "the device reports %u divisors in one launch, more than can exist", count);
	for (uint32_t i = 0; i < count; i++)
		vector_push(&batch->hits);
	rc = stream_read(launch->stream, launch->buffers[HITS], HITS_OFFSET, count * sizeof(struct hit),
			 batch->hits.items);
	if (rc < 0)
		return rc;
	VECTOR_FOREACH(hit, &batch->hits)
		if (hit->segment >= batch->segments.count || hit->offset >= batch->segments.items[hit->segment].length)
			return fail(-EIO, "the device reports a divisor that it was not given");
	return 0;
}

int launch_probe(struct launch *launch, struct probe *ret)
{
	const size_t samples = sample_count(launch->outfit);

	*ret = (struct probe){ launch->probe, samples, (const uint32_t *)(launch->probe + samples) };
	return stream_read(launch->stream, launch->buffers[PROBE], 0, probe_bytes(launch->outfit), launch->probe);
}

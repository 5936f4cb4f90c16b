/* launch.h - one stream with its buffers, which tests one batch at a time on the device. */
#pragma once
#include "trial/outfit.h"

struct launch;

/* The last residue of one lane in the probed row: the sum of digits[i] * 2^(30 i), for the row's candidate j. */
struct sample {
	int64_t digits[5];
	uint32_t j;
	uint32_t tested; /* over all samples, this adds up to the candidates tested */
};

/* What the kernel left of one row. */
struct probe {
	const struct sample *samples;
	size_t sample_count;
	const uint32_t *struck; /* a bit for each candidate */
};

int launch_open(struct outfit *outfit, struct launch **ret);
void launch_close(struct launch *launch); /* Accepts NULL. */

/* Starts testing a batch that has rows, with a built variant. The batch must stay as it is until launch_collect. */
int launch_start(struct launch *launch, const struct batch *batch, const struct variant *variant, uint32_t probed_row);

/* Waits for the batch, and fills its hits. */
int launch_collect(struct launch *launch, struct batch *batch);

/* The probe of the batch that was collected last; valid until the launch is used again. */
int launch_probe(struct launch *launch, struct probe *ret);

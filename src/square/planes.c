#include "square/planes.h"

#include <limits.h>

#include "common/util.h"

enum { BANKS = 8 }; /* of 16 bytes; in one turn, each serves one butterfly */

int64_t planes_bytes(const struct shape *shape)
{
	return 16 * shape->planes * shape->radices[0] * shape->strides[0];
}

/* As job_of() and place() in kernels/square/transform.cl. Every team has the pattern of the first. */
static unsigned stage_turns(const struct shape *shape, int stage)
{
	const unsigned teams = stage == 0 ? 1 : shape->teams, lows = shape->radices[stage == 2 ? 1 : 2];
	const unsigned high_stride = shape->strides[stage == 0], low_stride = stage == 2 ? shape->strides[1] : 1;
	const unsigned butterflies = shape_length(shape) / shape->radices[stage] / teams;
	unsigned turns = 0;

	for (unsigned first = 0; first < butterflies; first += BANKS) {
		unsigned hits[BANKS] = { 0 }, most = 0;

		for (unsigned n = first; n < MIN(first + BANKS, butterflies); n++) {
			const unsigned bank = (n / lows * high_stride + n % lows * low_stride) % BANKS;

			hits[bank]++;
			most = MAX(most, hits[bank]);
		}
		turns += most;
	}
	return turns * shape->radices[stage] * teams;
}

unsigned planes_least_turns(const struct shape *shape)
{
	return 4 * shape_length(shape) / BANKS;
}

unsigned planes_pad(struct shape *shape, int64_t room)
{
	struct shape padded = *shape;
	unsigned least = UINT_MAX;

	for (unsigned pad = 0; pad < 2 * BANKS && least > planes_least_turns(shape); pad++) {
		padded.strides[1] = shape->radices[2] + pad / BANKS;
		padded.strides[0] = shape->radices[1] * padded.strides[1] + pad % BANKS;
		if (pad > 0 && planes_bytes(&padded) >= room)
			continue;

		/* Stage B has an exchange on either side. */
		const unsigned turns = stage_turns(&padded, 0) + 2 * stage_turns(&padded, 1) + stage_turns(&padded, 2);

		if (turns < least) {
			least = turns;
			*shape = padded;
		}
	}
	return least;
}

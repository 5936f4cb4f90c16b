/* The baseline for the daemon: prints the microseconds that the first device takes for a squaring modulo 2^p - 1, with
 * no check, checkpoint or report between them.
 *
 * Usage: square_loop EXPONENT SECONDS CACHE_DIRECTORY */
#include <stdio.h>
#include <stdlib.h>

#include "common/failure.h"
#include "common/util.h"
#include "gpu/gpu.h"
#include "square/machine.h"

#define WARM_UP_SECONDS 1.0 /* fills the residue, and finds the pace */

static int square_for(struct machine *machine, double seconds, double *ret_each)
{
	const double began = monotonic_seconds();
	double count = 0;
	int rc = 0;

	while (rc == 0 && monotonic_seconds() < began + seconds) {
		const uint32_t stride = machine_info(machine).stride;

		rc = machine_square(machine, 0, &stride);
		count += stride;
	}
	rc = rc ?: machine_finish(machine);
	*ret_each = (monotonic_seconds() - began) / count;
	return rc;
}

int main(int argc, char **argv)
{
	if (argc != 4) {
		fputs("Usage: square_loop EXPONENT SECONDS CACHE_DIRECTORY\n", stderr);
		return 2;
	}

	const uint64_t p = strtoull(argv[1], NULL, 10);
	struct device_list list = { 0 };
	struct machine *machine = NULL;
	struct gpu *gpu = NULL;
	double each = 0;

	device_list_scan(argv[3], &list);

	int rc = list.devices.count > 0 ? gpu_open(&list.devices.items[0], argv[3], LIMITS_DEFAULT, &gpu)
					: fail(-ENODEV, "there is no OpenCL device");

	rc = rc ?: machine_open(gpu, BACKEND_AUTO, &p, 1, 1, &machine);
	rc = rc ?: machine_add_constant(machine, 0, 3);
	rc = rc ?: square_for(machine, WARM_UP_SECONDS, &each);
	rc = rc ?: square_for(machine, strtod(argv[2], NULL), &each);
	if (rc < 0)
		fprintf(stderr, "%s\n", failure_text());
	else
		printf("%.2f\n", 1e6 * each);
	machine_close(machine);
	gpu_close(gpu);
	device_list_free(&list);
	return rc < 0;
}

/* lanes.c - which exponents share a machine. */
#include "square/choice.h"
#include "square/machine.h"
#include "square/plan.h"

enum {
	HOST_LANES = 64,
	HOST_GREATEST_SHARED = 20000,
	/* A lane this much below the largest wastes less on the longer transform than launches of its own would cost.
	 */
	GREATEST_SPREAD = 3000000,
	GREATEST_SHARED = 26000000, /* alone, an exponent up to this size leaves much of a large card idle */
	CPU_SHARED_BITS = 4000000,
};

uint64_t machine_greatest_partner(uint64_t p)
{
	uint32_t words = length_after(0), next;

	/* One length that p takes is left over, in case round-off calls for it. */
	while ((next = length_after(length_after(words))) && length_least_exponent(next) <= p)
		words = length_after(words);
	return MIN(MIN(p + MIN(p, GREATEST_SPREAD), GREATEST_SHARED), length_greatest_exponent(BACKEND_FP64, words));
}

size_t machine_lanes(struct gpu *gpu, enum backend backend, const uint64_t *exponents, size_t count)
{
	uint64_t greatest = HOST_GREATEST_SHARED, bits = UINT64_MAX;
	size_t most = HOST_LANES, lanes = 1;

	if (gpu && backend != BACKEND_GMP && exponents[0] < least_transform_exponent()) {
		greatest = least_transform_exponent() - 1;
	} else if (gpu && backend != BACKEND_GMP && (backend != BACKEND_AUTO || !gpu_device(gpu)->is_cpu)) {
		greatest = machine_greatest_partner(exponents[0]);
		bits = gpu_device(gpu)->is_cpu ? CPU_SHARED_BITS : MACHINE_SHARED_BITS;
		most = count;
	} else if (exponents[0] > HOST_GREATEST_SHARED) {
		greatest = MIN(2 * exponents[0], CPU_LEAST_FP64_EXPONENT - 1);
		most = host_cores(gpu);
	}
	while (lanes < MIN(count, most) && exponents[lanes] <= greatest && (lanes + 1) * exponents[lanes] <= bits)
		lanes++;
	return lanes;
}

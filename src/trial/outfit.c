#include "trial/outfit.h"

#include <assert.h>
#include <inttypes.h>

#include "common/failure.h"
#include "gpu/buffer.h"
#include "trial/device_sieve.h"

/* The sizes were measured on an NVIDIA H100 and, through PoCL, on an AMD EPYC with AVX-512. */
enum {
	CARD_CHAINS = 2,
	CARD_BLOCK_BYTES = 47 << 10,
	CPU_CHAINS = 4,             /* a squaring is one long dependency, so a core needs several to stay busy */
	CPU_BLOCK_BYTES = 32 << 10, /* stays in the first cache */
	LOCAL_BYTES_RESERVED = 1 << 10,
};

#define SLOWEST_PACE 1e8

static const char owner;

static void outfit_free(void *object)
{
	struct outfit *outfit = object;

	for (size_t i = 0; i < VARIANT_COUNT; i++)
		program_return(outfit->variants[i].program);
	buffer_return(outfit->gpu, outfit->primes);
	sieve_clear(&outfit->sieve);
	free(outfit);
}

/* With one item to a core, the width comes from vectors. */
static struct shape shape_for(const struct device_info *device)
{
	const unsigned group = sieve_group_size(device);

	if (group == 1)
		return (struct shape){ group, CLAMP(device->int_lanes, 1, 16), CPU_CHAINS };
	return (struct shape){ group, 1, CARD_CHAINS };
}

int outfit_get(struct gpu *gpu, struct outfit **ret)
{
	*ret = gpu_kept(gpu, &owner);
	if (*ret)
		return 0;

	const struct device_info *device = gpu_device(gpu);
	const uint32_t block_bytes =
		MIN(device->is_cpu ? CPU_BLOCK_BYTES : CARD_BLOCK_BYTES, device->local_bytes - LOCAL_BYTES_RESERVED);
	const uint32_t block_bits = block_bytes / 4 * 32;
	struct outfit *outfit = xcalloc(1, sizeof(*outfit));

	*outfit = (struct outfit){ .gpu = gpu, .shape = shape_for(device) };
	for (size_t i = 0; i < VARIANT_COUNT; i++)
		outfit->variants[i].pace.units_per_second = SLOWEST_PACE;
	sieve_init(&outfit->sieve, block_bits,
		   MIN(device->is_cpu ? CPU_SIEVE_LIMIT : SIEVE_LIMIT_MAX, SIEVE_LIMIT_PER_BIT * block_bits));

	const struct sieve *sieve = &outfit->sieve;
	const int rc = buffer_upload(gpu, sieve->primes, sieve->prime_count * sizeof(*sieve->primes), &outfit->primes);

	if (rc < 0) {
		outfit_free(outfit);
		return rc;
	}
	gpu_keep(gpu, &owner, outfit, outfit_free);
	*ret = outfit;
	return 0;
}

void outfit_unroll(struct outfit *outfit, const struct variant *variant, struct prefix prefix)
{
	struct outfit_variant *kernels = outfit_variant(outfit, variant);

	if (kernels->prefix.doublings == prefix.doublings && kernels->prefix.squarings == prefix.squarings)
		return;
	program_return(kernels->program);
	*kernels = (struct outfit_variant){ .prefix = prefix, .pace = kernels->pace };
}

static int lease_program(struct outfit *outfit, const struct variant *variant)
{
	struct outfit_variant *kernels = outfit_variant(outfit, variant);
	const struct shape shape = outfit->shape;
	char *of_sieve = sieve_options(gpu_device(outfit->gpu));
	char *options = xasprintf("%s -DBITS=%u -DLANES=%u -DCHAINS=%u -DBLOCK_BITS=%u -DHITS_MAX=%d "
				  "-DPREFIX=%" PRIu64 "UL -DPREFIX_SQUARINGS=%u",
				  of_sieve, variant->bits, shape.lanes, shape.chains, outfit->sieve.block_bits,
				  HITS_MAX, kernels->prefix.doublings, kernels->prefix.squarings);
	const int rc = program_lease(outfit->gpu, (struct program_recipe){ variant->method->files, options, NULL },
				     &kernels->program);

	free(options);
	free(of_sieve);
	return rc;
}

int outfit_build(struct outfit *outfit, const struct variant *variant)
{
	struct outfit_variant *kernels = outfit_variant(outfit, variant);

	if (kernels->test_rows)
		return 0;
	assert(variant_is_sound(variant));

	int rc = kernels->program ? 0 : lease_program(outfit, variant);

	if (rc == 0)
		rc = program_kernel(kernels->program, "make_tables", &kernels->make_tables);
	return rc < 0 ? rc : program_kernel(kernels->program, "test_rows", &kernels->test_rows);
}

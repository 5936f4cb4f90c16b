#include "divisors/kit.h"

#include "arith/word.h"
#include "gpu/buffer.h"
#include "trial/device_sieve.h"

static void kit_free(void *object)
{
	struct kit *kit = object;

	program_return(kit->program);
	buffer_return(kit->gpu, kit->small_primes);
	free(kit);
}

int kit_get(struct gpu *gpu, const char *const *files, struct kit **ret)
{
	*ret = gpu_kept(gpu, files);
	if (*ret)
		return 0;

	const struct device_info *device = gpu_device(gpu);
	struct kit *kit = xcalloc(1, sizeof(*kit));
	size_t size;
	const void *small_primes = word_small_primes(&size);

	kit->gpu = gpu;
	kit->group = MIN(KIT_GROUP, device->max_group_size);
	kit->sieve_group = sieve_group_size(device);

	char *of_sieve = sieve_options(device);
	char *options = xasprintf("%s -DLANES=1 -DROW_BITS=%d -DHITS_MAX=%d -DPROBES=%d", of_sieve, KIT_ROW_BITS,
				  KIT_HITS_MAX, KIT_PROBES);
	int rc = program_lease(gpu, (struct program_recipe){ files, options, NULL }, &kit->program);

	free(options);
	free(of_sieve);
	rc = rc ?: buffer_upload(gpu, small_primes, size, &kit->small_primes);
	if (rc < 0) {
		kit_free(kit);
		return rc;
	}
	gpu_keep(gpu, files, kit, kit_free);
	*ret = kit;
	return 0;
}

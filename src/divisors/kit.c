#include "divisors/kit.h"

#include "arith/word.h"
#include "gpu/buffer.h"

enum {
	CARD_SIEVE_GROUP = 256,
	CARD_SMALL_PRIMES = 256,
	CPU_SMALL_PRIMES = 48,
};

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
	kit->sieve_group = device->is_cpu ? 1 : MIN(CARD_SIEVE_GROUP, device->max_group_size);

	char *options = xasprintf("-DLANES=1 -DGROUP=%u -DSMALL_PRIMES=%d -DROW_BITS=%d -DHITS_MAX=%d -DPTX=%d",
				  kit->sieve_group, kit->sieve_group > 1 ? CARD_SMALL_PRIMES : CPU_SMALL_PRIMES,
				  KIT_ROW_BITS, KIT_HITS_MAX, device->nvidia_capability > 0);
	int rc = program_lease(gpu, (struct program_recipe){ files, options, NULL }, &kit->program);

	free(options);
	rc = rc ?: buffer_upload(gpu, small_primes, size, &kit->small_primes);
	if (rc < 0) {
		kit_free(kit);
		return rc;
	}
	gpu_keep(gpu, files, kit, kit_free);
	*ret = kit;
	return 0;
}

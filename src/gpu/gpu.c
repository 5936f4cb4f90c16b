#include "gpu/gpu_private.h"

int gpu_open(const struct device_info *device, const char *cache_dir, struct limits limits, struct gpu **ret)
{
	const cl_context_properties properties[] = { CL_CONTEXT_PLATFORM, (cl_context_properties)device->platform, 0 };
	cl_int status;
	cl_context context = clCreateContext(properties, 1, &device->id, NULL, NULL, &status);

	if (status != CL_SUCCESS)
		return cl_check(status, "opening the device");

	struct gpu *gpu = xcalloc(1, sizeof(*gpu));

	gpu->device = *device;
	gpu->limits = limits;
	gpu->context = context;
	tuning_load(gpu, cache_dir);
	*ret = gpu;
	return 0;
}

void gpu_close(struct gpu *gpu)
{
	if (!gpu)
		return;
	VECTOR_FOREACH(kept, &gpu->kept)
		kept->release(kept->object);
	vector_free(&gpu->kept);
	streams_free(gpu);
	buffers_free(gpu);
	programs_free(gpu);
	clReleaseContext(gpu->context);
	tuning_free(gpu);
	free(gpu);
}

const struct device_info *gpu_device(const struct gpu *gpu)
{
	return &gpu->device;
}

struct limits gpu_limits(const struct gpu *gpu)
{
	return gpu->limits;
}

void gpu_keep(struct gpu *gpu, const void *owner, void *object, void (*release)(void *object))
{
	*vector_push(&gpu->kept) = (struct kept_object){ owner, object, release };
}

void *gpu_kept(const struct gpu *gpu, const void *owner)
{
	VECTOR_FOREACH(kept, &gpu->kept)
		if (kept->owner == owner)
			return kept->object;
	return NULL;
}

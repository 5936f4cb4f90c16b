#include "gpu/gpu_private.h"

#include <zlib.h>

#include "common/file.h"
#include "gpu/kernel_sources.h"

static uLong add_to_crc(uLong crc, const char *text)
{
	return crc32_z(crc, (const Bytef *)text, strlen(text) + 1);
}

static void load_tuning(struct gpu *gpu, const char *cache_dir)
{
	uLong crc = add_to_crc(add_to_crc(gpu->device.compute_units, gpu->device.name), gpu->device.driver);

	for (const struct kernel_source *source = kernel_sources; source->name; source++)
		crc = add_to_crc(crc, source->text);
	directory_make(cache_dir);
	gpu->tuning_path = xasprintf("%s/tuning-%08lx.json", cache_dir, crc);
	gpu->tuning = json_load_file(gpu->tuning_path, 0, NULL);
	if (!json_is_object(gpu->tuning)) {
		json_decref(gpu->tuning);
		gpu->tuning = json_object();
	}
}

int gpu_open(const struct device_info *device, const char *cache_dir, struct limits limits, struct gpu **ret)
{
	cl_int status;
	cl_context context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);

	if (status != CL_SUCCESS)
		return cl_check(status, "opening the device");

	struct gpu *gpu = xcalloc(1, sizeof(*gpu));

	gpu->device = *device;
	gpu->limits = limits;
	gpu->context = context;
	load_tuning(gpu, cache_dir);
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
	json_decref(gpu->tuning);
	free(gpu->tuning_path);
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

bool gpu_tuning_get(const struct gpu *gpu, const char *name, double *ret)
{
	return json_unpack(gpu->tuning, "{s:F}", name, ret) == 0;
}

void gpu_tuning_set(struct gpu *gpu, const char *name, double value)
{
	json_object_set_new(gpu->tuning, name, json_real(value));

	char *text = json_dumps(gpu->tuning, JSON_INDENT(1));

	if (text)
		file_replace(gpu->tuning_path, &(struct iovec){ text, strlen(text) }, 1);
	free(text);
}

#include "gpu/tuning.h"

#include <zlib.h>

#include "common/file.h"
#include "gpu/gpu_private.h"
#include "gpu/kernel_sources.h"

static uLong add_to_crc(uLong crc, const char *text)
{
	return crc32_z(crc, (const Bytef *)text, strlen(text) + 1);
}

/* Passed self-tests are noted here too, so two cards of one model must not share a file. */
static uLong identity_crc(const struct device_info *device)
{
	char *identity = xasprintf("%s\n%s\n%s\n%u\n%s\n%s\n%u", PACKAGE_VERSION, device->name, device->driver,
				   device->compute_units, device->uuid, device->pci,
				   *device->uuid || *device->pci ? 0 : device->index);
	const uLong crc = add_to_crc(0, identity);

	free(identity);
	return crc;
}

void tuning_load(struct gpu *gpu, const char *cache_dir)
{
	uLong crc = identity_crc(&gpu->device);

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

void tuning_free(struct gpu *gpu)
{
	json_decref(gpu->tuning);
	free(gpu->tuning_path);
}

bool tuning_get(const struct gpu *gpu, const char *name, double *ret)
{
	return json_unpack(gpu->tuning, "{s:F}", name, ret) == 0;
}

void tuning_set(struct gpu *gpu, const char *name, double value)
{
	json_object_set_new(gpu->tuning, name, json_real(value));

	char *text = json_dumps(gpu->tuning, JSON_INDENT(1));

	if (text)
		file_replace(gpu->tuning_path, &(struct iovec){ text, strlen(text) }, 1);
	free(text);
}

int tuning_faster_backend(struct gpu *gpu, const char *name,
			  int (*measure)(struct gpu *gpu, enum backend backend, double *ret_rate), enum backend *ret)
{
	double ratio = 0;

	if (gpu->device.has_fp64 && !tuning_get(gpu, name, &ratio)) {
		double fp64 = 0, integer = 0;
		const int rc = measure(gpu, BACKEND_FP64, &fp64) ?: measure(gpu, BACKEND_INTEGER, &integer);

		if (rc < 0)
			return rc;
		ratio = fp64 / integer;
		tuning_set(gpu, name, ratio);
	}
	*ret = ratio > 1 ? BACKEND_FP64 : BACKEND_INTEGER;
	return 0;
}

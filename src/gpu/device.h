/* device.h - finds the OpenCL devices of this machine. */
#pragma once
#include <CL/cl.h>

#include "common/vector.h"

#define KERNEL_CACHE_DIRECTORY "kernels" /* below the cache directory */

struct device_info {
	cl_platform_id platform;
	cl_device_id id;
	unsigned index; /* GPUs come first */
	char name[128], driver[128];
	char pci[16], uuid[40]; /* empty where the driver does not tell */
	uint32_t vendor_id;
	bool is_cpu, has_fp64;
	unsigned nvidia_capability; /* 90 for sm_90; 0 unless NVIDIA's driver runs the device and so takes inline PTX */
	unsigned compute_units;
	unsigned int_lanes; /* the native vector width */
	size_t max_group_size;
	uint64_t local_bytes, memory_bytes, max_buffer_bytes;
};

struct device_list {
	VECTOR(struct device_info) devices;
	VECTOR(char *) notes; /* for each card that cannot be used: why, and the fix */
};

/* Lists what can be used; a platform that fails or has no device is skipped. Must be the first use of OpenCL in the
 * process, since the loader reads its vendors once. Drivers keep their compiled kernels below cache_dir. */
void device_list_scan(const char *cache_dir, struct device_list *ret);
void device_list_free(struct device_list *list);

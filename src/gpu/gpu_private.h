/* gpu_private.h - what the files of src/gpu share. */
#pragma once
#include <jansson.h>

#include "common/failure.h"
#include "gpu/gpu.h"

struct pooled_buffer {
	cl_mem memory;
	size_t bytes;
	bool leased;
};

struct kept_object {
	const void *owner;
	void *object;
	void (*release)(void *object);
};

struct gpu {
	struct device_info device;
	struct limits limits;
	cl_context context;
	VECTOR(struct program *) programs; /* least recently leased first */
	VECTOR(struct pooled_buffer) buffers;
	struct stream *streams[STREAMS_MAX];
	double busy_since; /* 0 while the limiter counts the device as idle */
	VECTOR(struct kept_object) kept;
	char *tuning_path;
	json_t *tuning;
};

static inline int cl_check(cl_int status, const char *action)
{
	switch (status) {
	case CL_SUCCESS:
		return 0;
	case CL_MEM_OBJECT_ALLOCATION_FAILURE: /* A driver may put off allocating a buffer until its first use. */
		return fail(-ENOBUFS, "the device's memory was full while %s; other programs may hold it", action);
	case CL_INVALID_WORK_GROUP_SIZE: /* A kernel's own limit may be below the device's. */
		return fail(-ENOTSUP, "the device refused the size of a work group while %s", action);
	default:
		return fail(-EIO, "OpenCL error %d while %s", status, action);
	}
}

void tuning_load(struct gpu *gpu, const char *cache_dir);
void tuning_free(struct gpu *gpu);
void programs_free(struct gpu *gpu);
void buffers_free(struct gpu *gpu);
void streams_free(struct gpu *gpu);

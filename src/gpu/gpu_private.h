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
	/* A driver may put off allocating a buffer until its first use. */
	const int rc = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ? -ENOMEM : -EIO;

	return status == CL_SUCCESS ? 0 : fail(rc, "OpenCL error %d while %s", status, action);
}

void programs_free(struct gpu *gpu);
void buffers_free(struct gpu *gpu);
void streams_free(struct gpu *gpu);

/* buffer.h - device memory, reused from task to task and held under limits.memory_percent. */
#pragma once
#include "gpu/gpu.h"

/* The contents are undefined. -ENOMEM: the buffer would pass the limit or the device's largest allocation. */
int buffer_lease(struct gpu *gpu, size_t bytes, cl_mem *ret);
/* Leases a buffer that holds a copy of host, and takes a stream for the while. Return *ret even after a failure. */
int buffer_upload(struct gpu *gpu, const void *host, size_t bytes, cl_mem *ret);
/* Accepts NULL. No stream may still be using the buffer. */
void buffer_return(struct gpu *gpu, cl_mem buffer);

/* How many more bytes may be leased. */
uint64_t buffer_room(const struct gpu *gpu);

#include "gpu/buffer.h"

#include "gpu/gpu_private.h"
#include "gpu/stream.h"

uint64_t buffer_room(const struct gpu *gpu)
{
	uint64_t room = gpu->device.memory_bytes / 100 * gpu->limits.memory_percent;

	VECTOR_FOREACH(buffer, &gpu->buffers)
		if (buffer->leased)
			room -= MIN(room, buffer->bytes);
	return room;
}

static void release_idle(struct gpu *gpu)
{
	for (size_t i = gpu->buffers.count; i-- > 0;)
		if (!gpu->buffers.items[i].leased) {
			clReleaseMemObject(gpu->buffers.items[i].memory);
			vector_erase(&gpu->buffers, i, 1);
		}
}

int buffer_lease(struct gpu *gpu, size_t bytes, cl_mem *ret)
{
	VECTOR_FOREACH(buffer, &gpu->buffers)
		if (!buffer->leased && buffer->bytes == bytes) {
			buffer->leased = true;
			*ret = buffer->memory;
			return 0;
		}

	const uint64_t room = MIN(buffer_room(gpu), gpu->device.max_buffer_bytes);

	if (bytes > room)
		return fail(-ENOMEM,
			    "a device buffer of %zu MiB does not fit in the %zu MiB left; see limits.memory_percent",
			    bytes >> 20, (size_t)(room >> 20));
	/* A new size means a new kind of task, so idle memory never adds to what is leased. */
	release_idle(gpu);

	cl_int status;
	cl_mem memory = clCreateBuffer(gpu->context, CL_MEM_READ_WRITE, bytes, NULL, &status);

	if (status != CL_SUCCESS)
		return cl_check(status, "allocating device memory");
	*vector_push(&gpu->buffers) = (struct pooled_buffer){ memory, bytes, true };
	*ret = memory;
	return 0;
}

int buffer_upload(struct gpu *gpu, const void *host, size_t bytes, cl_mem *ret)
{
	struct stream *stream = NULL;
	int rc = buffer_lease(gpu, bytes, ret);

	rc = rc ?: stream_lease(gpu, &stream);
	rc = rc ?: stream_write_now(stream, *ret, 0, bytes, host);
	stream_return(stream);
	return rc;
}

void buffer_return(struct gpu *gpu, cl_mem buffer)
{
	VECTOR_FOREACH(pooled, &gpu->buffers)
		if (pooled->memory == buffer)
			pooled->leased = false;
}

void buffers_free(struct gpu *gpu)
{
	VECTOR_FOREACH(buffer, &gpu->buffers)
		clReleaseMemObject(buffer->memory);
	vector_free(&gpu->buffers);
}

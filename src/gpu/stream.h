/* stream.h - in-order command queues, leased from the device's pool, and the limiter that paces them.
 *
 * Work is queued in slices: some commands, then stream_submit. Every wait sleeps, where a driver's own would spin a
 * core. After any failure nothing that was queued since the last good wait may be trusted. */
#pragma once
#include "gpu/gpu.h"

struct stream;

/* -EBUSY once limits.streams are leased. */
int stream_lease(struct gpu *gpu, struct stream **ret);
/* Waits for what is queued, ignoring failures. Accepts NULL. */
void stream_return(struct stream *stream);

struct kernel_argument {
	size_t size;
	const void *value;
};

#define ARGUMENT(variable) ((struct kernel_argument){ sizeof(typeof(variable)), &(variable) })

/* Queues groups work groups of group_size items each, as in stream_launch(stream, kernel, 64, 256, ARGUMENT(x), ...).
 */
#define stream_launch(stream, kernel, groups, group_size, ...)                                                         \
	stream_launch_with(stream, kernel, groups, group_size, (struct kernel_argument[]){ __VA_ARGS__, { 0 } })
/* The same, with the arguments in an array that ends with a size of 0. */
int stream_launch_with(struct stream *stream, cl_kernel kernel, size_t groups, size_t group_size,
		       const struct kernel_argument *arguments);

/* Writing only queues: host memory must stay as it is until the slice has finished. */
int stream_write(struct stream *stream, cl_mem buffer, size_t offset, size_t bytes, const void *host);
/* Writes, and waits for that and all that is queued before it. */
int stream_write_now(struct stream *stream, cl_mem buffer, size_t offset, size_t bytes, const void *host);
/* Reading waits for all that is queued on this stream, as NVIDIA's driver would for memory that is not pinned. */
int stream_read(struct stream *stream, cl_mem buffer, size_t offset, size_t bytes, void *host);
/* offset and bytes are multiples of 4. */
int stream_zero(struct stream *stream, cl_mem buffer, size_t offset, size_t bytes);

/* How fast one kind of work runs, in the caller's units. Start it at a rate that any device reaches. */
struct pace {
	double units_per_second;
};

/* The units that make a slice last a little under limits.kernel_ms. */
double pace_units(const struct pace *pace, const struct gpu *gpu);

/* Ends a slice and starts it. Returns once the slice before it has finished, so two at most are in flight, and after
 * any rest that limits.duty_percent asks for. When this slice finishes, its units update pace, which may be NULL and
 * must last until then. */
int stream_submit(struct stream *stream, struct pace *pace, double units);

/* Waits until all that is queued has finished. */
int stream_finish(struct stream *stream);

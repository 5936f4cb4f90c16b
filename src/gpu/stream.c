#include "gpu/stream.h"

#include "gpu/gpu_private.h"

#define SHORTEST_POLL_SECONDS 30e-6
#define LONGEST_POLL_SECONDS 1e-3 /* at about 10 us a poll, waiting costs 1% of a core */
#define SLICE_SHARE 0.8           /* of kernel_ms: the rest absorbs errors of the pace */
#define LONGEST_REST_SECONDS 0.25 /* a resting worker cannot hear a pause */
#define PACE_GROWTH_MAX 4.0

struct slice {
	cl_event end; /* NULL if there is no slice */
	double started;
	struct pace *pace;
	double units;
};

struct stream {
	struct gpu *gpu;
	cl_command_queue queue;
	bool leased;
	double first_queued; /* when the open slice got its first command, or 0 */
	struct slice running;
	double last_finished;
};

int stream_lease(struct gpu *gpu, struct stream **ret)
{
	size_t i = 0;

	while (i < gpu->limits.streams && gpu->streams[i] && gpu->streams[i]->leased)
		i++;
	if (i == gpu->limits.streams)
		return fail(-EBUSY, "all %zu streams are in use", i);
	if (!gpu->streams[i]) {
		cl_int status;
		cl_command_queue queue = clCreateCommandQueue(gpu->context, gpu->device.id, 0, &status);

		if (status != CL_SUCCESS)
			return cl_check(status, "creating a command queue");
		gpu->streams[i] = xcalloc(1, sizeof(struct stream));
		*gpu->streams[i] = (struct stream){ .gpu = gpu, .queue = queue };
	}
	gpu->streams[i]->leased = true;
	*ret = gpu->streams[i];
	return 0;
}

void streams_free(struct gpu *gpu)
{
	for (size_t i = 0; i < STREAMS_MAX && gpu->streams[i]; i++) {
		clReleaseCommandQueue(gpu->streams[i]->queue);
		free(gpu->streams[i]);
	}
}

static int note_queued(struct stream *stream, cl_int status, const char *action)
{
	if (stream->first_queued == 0)
		stream->first_queued = monotonic_seconds();
	if (stream->gpu->busy_since == 0)
		stream->gpu->busy_since = stream->first_queued;
	return cl_check(status, action);
}

int stream_launch_with(struct stream *stream, cl_kernel kernel, size_t groups, size_t group_size,
		       const struct kernel_argument *arguments)
{
	const size_t items = groups * group_size;
	cl_int status = CL_SUCCESS;

	for (cl_uint i = 0; arguments[i].size && status == CL_SUCCESS; i++)
		status = clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value);
	if (status == CL_SUCCESS)
		status = clEnqueueNDRangeKernel(stream->queue, kernel, 1, NULL, &items, &group_size, 0, NULL, NULL);
	return note_queued(stream, status, "launching a kernel");
}

int stream_write(struct stream *stream, cl_mem buffer, size_t offset, size_t bytes, const void *host)
{
	return note_queued(stream,
			   clEnqueueWriteBuffer(stream->queue, buffer, CL_FALSE, offset, bytes, host, 0, NULL, NULL),
			   "writing to the device");
}

int stream_write_now(struct stream *stream, cl_mem buffer, size_t offset, size_t bytes, const void *host)
{
	const int rc = stream_finish(stream);

	if (rc < 0)
		return rc;
	return cl_check(clEnqueueWriteBuffer(stream->queue, buffer, CL_TRUE, offset, bytes, host, 0, NULL, NULL),
			"writing to the device");
}

int stream_read(struct stream *stream, cl_mem buffer, size_t offset, size_t bytes, void *host)
{
	const int rc = stream_finish(stream);

	if (rc < 0)
		return rc;
	return cl_check(clEnqueueReadBuffer(stream->queue, buffer, CL_TRUE, offset, bytes, host, 0, NULL, NULL),
			"reading from the device");
}

int stream_zero(struct stream *stream, cl_mem buffer, size_t offset, size_t bytes)
{
	static const cl_uint zero;

	return note_queued(
		stream, clEnqueueFillBuffer(stream->queue, buffer, &zero, sizeof(zero), offset, bytes, 0, NULL, NULL),
		"clearing device memory");
}

double pace_units(const struct pace *pace, const struct gpu *gpu)
{
	const double duty = gpu->limits.duty_percent;
	double seconds = gpu->limits.kernel_ms * 1e-3 * SLICE_SHARE;

	if (duty < 100)
		seconds = MIN(seconds, LONGEST_REST_SECONDS * duty / (100 - duty));
	return pace->units_per_second * seconds;
}

/* Sleeps a sixteenth of the time waited so far, which bounds both the number of polls and the lateness. */
static int await_event(cl_event event)
{
	const double began = monotonic_seconds();

	for (;;) {
		cl_int state;
		const cl_int status =
			clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state), &state, NULL);

		if (status != CL_SUCCESS || state <= CL_COMPLETE)
			return cl_check(status != CL_SUCCESS ? status : state, "running on the device");

		const double waited = monotonic_seconds() - began;

		sleep_seconds(CLAMP(waited / 16, SHORTEST_POLL_SECONDS, LONGEST_POLL_SECONDS));
	}
}

static int await_running(struct stream *stream)
{
	const struct slice slice = stream->running;

	if (!slice.end)
		return 0;

	const int rc = await_event(slice.end);
	const double now = monotonic_seconds(), seconds = now - MAX(slice.started, stream->last_finished);

	clReleaseEvent(slice.end);
	stream->running.end = NULL;
	stream->last_finished = now;
	/* A slice seen late makes the next look short, so growth is capped. One stall at most halves the pace. */
	if (slice.pace && slice.units > 0 && seconds > 0) {
		const double old = slice.pace->units_per_second;

		slice.pace->units_per_second = (old + MIN(slice.units / seconds, (2 * PACE_GROWTH_MAX - 1) * old)) / 2;
	}
	return rc;
}

static int start_slice(struct stream *stream, struct pace *pace, double units)
{
	struct slice slice = { .started = stream->first_queued, .pace = pace, .units = units };

	if (stream->first_queued == 0)
		return 0;
	stream->first_queued = 0;

	int rc = cl_check(clEnqueueMarkerWithWaitList(stream->queue, 0, NULL, &slice.end), "ending a slice");

	if (rc == 0)
		rc = cl_check(clFlush(stream->queue), "starting a slice");

	const int earlier = await_running(stream);

	stream->running = slice;
	return rc < 0 ? rc : earlier;
}

/* Lets the whole device drain, then idles in proportion to the time that it was busy. */
static int rest(struct gpu *gpu)
{
	const double duty = gpu->limits.duty_percent;

	if (duty >= 100 || gpu->busy_since == 0)
		return 0;
	for (size_t i = 0; i < STREAMS_MAX && gpu->streams[i]; i++) {
		const int rc = await_running(gpu->streams[i]);

		if (rc < 0)
			return rc;
	}

	const double busy = monotonic_seconds() - gpu->busy_since;

	sleep_seconds(MIN(busy * (100 - duty) / duty, 2 * LONGEST_REST_SECONDS));
	gpu->busy_since = 0;
	return 0;
}

int stream_submit(struct stream *stream, struct pace *pace, double units)
{
	const int rc = start_slice(stream, pace, units);

	return rc < 0 ? rc : rest(stream->gpu);
}

int stream_finish(struct stream *stream)
{
	int rc = stream_submit(stream, NULL, 0);

	if (rc == 0)
		rc = await_running(stream);
	/* Neither a marker nor this call is bound to tell of a kernel that was aborted, though one of them mostly does.
	 * Audits and checks find the rest. On an empty queue the call costs nothing. */
	return rc < 0 ? rc : cl_check(clFinish(stream->queue), "running on the device");
}

void stream_return(struct stream *stream)
{
	if (!stream)
		return;
	/* Calls that leave the text of an earlier failure alone. */
	clFinish(stream->queue);
	if (stream->running.end)
		clReleaseEvent(stream->running.end);
	*stream = (struct stream){ .gpu = stream->gpu, .queue = stream->queue };
}

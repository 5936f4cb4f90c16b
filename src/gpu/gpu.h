/* gpu.h - one open OpenCL device (a card or the CPU) and what a worker keeps on it from task to task.
 * Use it, and its programs, buffers and streams, from one thread. A failed OpenCL call gives -ENOBUFS if the
 * device's memory is full for now, -ENOTSUP if it cannot run so large a work group, and else -EIO. */
#pragma once
#include "common/device_limits.h"
#include "gpu/device.h"

struct gpu;

/* Tuning values are kept below cache_dir. */
int gpu_open(const struct device_info *device, const char *cache_dir, struct limits limits, struct gpu **ret);
/* Every lease must have been returned, except by kept objects. Accepts NULL. */
void gpu_close(struct gpu *gpu);

const struct device_info *gpu_device(const struct gpu *gpu);
struct limits gpu_limits(const struct gpu *gpu);

/* Keeps an object, such as tables or the fact that a self-test passed, until the device closes and calls release.
 * owner is any address that is unique to the calling module. gpu_kept gives NULL until then. */
void gpu_keep(struct gpu *gpu, const void *owner, void *object, void (*release)(void *object));
void *gpu_kept(const struct gpu *gpu, const void *owner);

/* device_limits.h - how much of a device a worker may take. */
#pragma once

struct limits {
	unsigned streams;
	double kernel_ms;
	unsigned duty_percent;
	unsigned memory_percent;
};

enum { STREAMS_MAX = 8 };

#define LIMITS_DEFAULT ((struct limits){ .streams = 2, .kernel_ms = 50, .duty_percent = 100, .memory_percent = 50 })

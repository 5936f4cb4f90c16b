/* worker.h - the process that owns one device, or works on the host, and runs the daemon's tasks. Drivers hang,
 * crash, exit and take over signals; all of that stays in here. */
#pragma once
#include <stddef.h>

/* The seconds between checkpoints of that size: as configured, or for 0, enough to spare the disk. */
double checkpoint_interval(double configured, size_t bytes);

/* Serves the daemon on WORKER_FD until it goes away. */
_Noreturn void worker_main(const char *cache_dir);

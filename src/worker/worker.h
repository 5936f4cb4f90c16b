/* worker.h - the process that owns one device, or works on the host, and runs the daemon's tasks. Drivers hang,
 * crash, exit and take over signals; all of that stays in here. */
#pragma once

/* Serves the daemon on WORKER_FD until it goes away. */
_Noreturn void worker_main(const char *cache_dir);

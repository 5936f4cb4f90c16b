/* roster.h - finds out, through a worker, which devices there are, and keeps a slot for each one in use. */
#pragma once
#include "schedule/scheduler.h"

/* Begins a scan, unless one is under way. */
void roster_scan(struct scheduler *scheduler);
/* Ends a scan that hangs, drops retired slots, and looks again for devices that are missing. */
void roster_tick(struct scheduler *scheduler, double now);

/* Whether the host must do everything: GMP was asked for, or OpenCL has nothing to offer and nothing was asked of it.
 */
bool roster_host_does_all(const struct scheduler *scheduler);

/* speeds.h - how much faster than GMP on one core a device has run each stage, by size of exponent. */
#pragma once
#include "plan/stage.h"

struct speeds;

/* The speeds of the named device on a back end, cached below cache_dir. cores is 0 for a GPU. */
struct speeds *speeds_open(const char *cache_dir, const char *device, enum backend backend, unsigned cores);
/* Writes the cache, if it can. Accepts NULL. */
void speeds_close(struct speeds *speeds);

/* The speed-up measured near exponent p, else the stage's guess. NULL stands for GMP on the host, and gives 1. */
double speeds_speedup(const struct speeds *speeds, const struct stage *stage, uint64_t p);
/* Notes that the device took seconds for what would take GMP host_seconds, unless that is too short a time to tell. */
void speeds_observe(struct speeds *speeds, const struct stage *stage, uint64_t p, double host_seconds, double seconds);

static inline double speeds_seconds(const struct speeds *speeds, const struct stage *stage,
				    const struct task_item *item)
{
	return stage->host_seconds(item) / speeds_speedup(speeds, stage, item->exponent);
}

/* window.h - searches a window of q on a device, as kernels/divisors/window.cl describes. */
#pragma once
#include "divisors/block.h"
#include "gpu/gpu.h"

#define WINDOW_Q_MIN (UINT64_C(1) << 21) /* clear of the primes that the sieve strikes with */

/* All bounds are inclusive. */
struct window {
	uint64_t q_first, q_last;
	uint64_t p_first, p_last;
};

/* Cuts a window that begins at WINDOW_Q_MIN or above down to one that the device can take. */
struct window window_fit(const struct device_info *device, struct window wanted);
/* About how long the device takes for it. */
double window_seconds(const struct device_info *device, struct window window);

struct searcher;

/* Holds a stream until it is closed. */
int searcher_open(struct gpu *gpu, struct searcher **ret);
void searcher_close(struct searcher *searcher); /* Accepts NULL. */
/* Where to note that the searcher's kernels have passed their self-test. */
bool *searcher_tested(struct searcher *searcher);

/* Begins a window that fits. */
void searcher_begin(struct searcher *searcher, struct window window);

/* Works for a slice. Returns 1 once the window is done and audited, and has then appended, in no order, rows of q and p
 * with q | 2^p - 1: all those where both are prime, and some others. */
int searcher_step(struct searcher *searcher, row_list *hits);

/* background.h - host work on a thread of its own, so that the device goes on meanwhile.
 * GMP cannot be interrupted, so nobody ever has to wait for such work: it owns its data, and can be left behind. */
#pragma once
#include <stdbool.h>

/* Waiting this long for a result costs less than the checkpoint that could come in between. */
#define BRIEF_WAIT_SECONDS 0.002

struct background;

/* Calls work(data) on a new thread. */
struct background *background_start(void (*work)(void *data), void (*release)(void *data), void *data);

/* The data, if the work is done or gets done within the time; else NULL. */
void *background_result(struct background *background, double seconds);

/* Returns at once. release(data) is called now, or when the work is done. Accepts NULL. */
void background_drop(struct background *background);

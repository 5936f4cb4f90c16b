/* pm1.h - Pollard's P-1: finds each prime factor 2kp + 1 whose k divides lcm(1, ... B1) times a prime from B1 to B2.
 *
 * Options:
 *   "b1", "b2"        the bounds, B1 up to PM1_B1_MAX; without "b2", the first stage alone
 *   "known-factors"   decimal strings that divide Mp, and are left out
 *   "stop"            end with the first stage if that finds a factor
 *   "keep"            leave the state behind, so that larger bounds can go on from it
 * A state that has come further than the options ask is used as it is, and the outcome tells the bounds reached. */
#pragma once
#include "search/task.h"

#define PM1_B1_MAX UINT64_C(2000000000) /* the exponent has 1.44 B1 bits, and is held whole */

extern const struct task_kind pm1_task;
extern const struct task_kind pm1_gcd_task; /* takes over a last GCD that was left to the host */

struct pm1_bounds {
	uint64_t b1, b2; /* b2 <= b1 means no second stage */
};

/* What a run from the start costs the device. */
double pm1_squarings(struct pm1_bounds bounds);
double pm1_squarings_left(const struct task_item *item);

/* The bounds that an outcome has reached, or that a state is working towards; zero for NULL. */
struct pm1_bounds pm1_bounds_in(const json_t *object);
bool pm1_state_is_unfinished(const json_t *state);
/* Whether it stems from a run with "keep". */
bool pm1_state_is_kept(const json_t *state);

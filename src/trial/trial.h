/* trial.h - trial factoring: does some q = 2kp + 1 divide 2^p - 1? docs/trial-factoring.md tells how. */
#pragma once
#include "search/task.h"

/* Reports the prime factors within its items. A divisor that is a product of primes above SIEVE_LIMIT_MAX is split and
 * reported too, although its primes may lie below the item or have been reported before. */
extern const struct task_kind trial_task;

/* GIMPS's credit for k_begin <= k < k_end. */
double trial_ghz_days(uint64_t p, u128 k_begin, u128 k_end);

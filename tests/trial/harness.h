/* harness.h - what the tests of trial factoring share: the ways to run it, and an oracle on plain GMP. */
#pragma once
#include "support/fixture.h"

/* A CPU and a card get different builds of the kernels. A CPU can run both, so there they are both tested. */
enum path {
	PATH_FP64,
	PATH_INTEGER,
	PATH_CARD_FP64,
	PATH_CARD_INTEGER,
	PATH_DEVICE_COUNT,
	PATH_HOST = PATH_DEVICE_COUNT,
	PATH_COUNT,
};

/* Each call opens the device anew, to stay open for the rest of the test. */
struct task_context context_of(enum path path);
struct task_context context_with_limits(enum path path, struct limits limits);

/* The k of 2^from <= q < 2^to that can give a proper factor. */
struct task_item item_of_levels(uint64_t p, unsigned from, unsigned to);
/* The k from below under that of the factor to above over it, as far as they exist. */
struct task_item item_around(uint64_t p, u128 factor, uint64_t below, uint64_t above);

uint64_t random_prime(unsigned bits);

/* A real factor of some Mp with 2^(bits - 1) <= q < 2^bits; false for the few low levels that hold none. */
bool factor_of_level(unsigned bits, uint64_t *ret_p, u128 *ret_q);

bool report_has_factor(const struct report *report, uint64_t p, u128 q);

/* Runs the items, and asserts that the report holds the very prime factors and ranges that a loop over every k gives.
 * Returns how many factors those are. */
size_t check_against_gmp(const struct task_context *context, const struct task_item *items, size_t count);

/* Asserts that the item's spans join up from its k_begin, and returns where they end. */
u128 covered_up_to(const struct report *report, const struct task_item *item);

/* util.h - small helpers for every module. Running out of host memory is fatal: the store is safe at any moment. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h> /* MIN, MAX */

typedef unsigned __int128 u128;

#define U128_MAX (~(u128)0)
#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define DIVIDE_UP(dividend, divisor) ((dividend) / (divisor) + ((dividend) % (divisor) != 0))

/* By bisection, the first index below count that meets the condition, or else count. Later ones must meet it too. */
#define FIRST_INDEX_WHERE(index, count, condition)                                                                     \
	({                                                                                                             \
		size_t low_ = 0, high_ = (count);                                                                      \
		while (low_ < high_) {                                                                                 \
			const size_t index = low_ + (high_ - low_) / 2;                                                \
			if (condition)                                                                                 \
				high_ = index;                                                                         \
			else                                                                                           \
				low_ = (index) + 1;                                                                    \
		}                                                                                                      \
		low_;                                                                                                  \
	})

/* Zeroed memory for count objects. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *xreallocarray(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull, malloc));
char *xasprintf(const char *format, ...) __attribute__((returns_nonnull, malloc, format(printf, 1, 2)));
/* As open_memstream. */
FILE *xmemstream(char **text, size_t *size) __attribute__((returns_nonnull));

/* Seconds on a clock that never steps. */
double monotonic_seconds(void);
void sleep_seconds(double seconds);

uint64_t random_uint64(void);

/* Orders two uint64_t, for qsort and bsearch. */
int compare_uint64(const void *left, const void *right);

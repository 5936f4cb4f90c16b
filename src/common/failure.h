/* failure.h - the words that go with a negative errno.
 *
 * A function that fails records the cause where it knows most, and returns the code. Callers add the place; the one
 * that handles the failure logs it. Each thread has its own text, which the next failure replaces. */
#pragma once
#include <errno.h>

void failure_set(const char *format, ...) __attribute__((format(printf, 1, 2)));
void failure_prefix(const char *format, ...) __attribute__((format(printf, 1, 2)));
void failure_set_errno(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *failure_text(void);

/* Records the cause and yields code. */
#define fail(code, ...) (failure_set(__VA_ARGS__), (code))
/* Puts "PLACE: " before the recorded cause and yields code. */
#define fail_within(code, ...) (failure_prefix(__VA_ARGS__), (code))
/* Records "TEXT: strerror(errno)" and yields -errno. */
#define fail_errno(...) (failure_set_errno(errno, __VA_ARGS__), errno > 0 ? -errno : -EIO)

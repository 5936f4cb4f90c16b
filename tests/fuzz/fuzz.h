/* fuzz.h - what the libFuzzer targets share. */
#pragma once
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file that holds the input, until the next call. */
static inline const char *fuzz_file(const uint8_t *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("input", 0);
	if (ftruncate(fd, 0) < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

/* @FILE would have the fuzzer read whatever path it makes up. */
static inline int fuzz_names_a_file(const uint8_t *data, size_t size)
{
	return memchr(data, '@', size) || memmem(data, size, "\\x4", 3) || memmem(data, size, "\\X4", 3);
}

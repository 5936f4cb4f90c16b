/* kernel_sources.h - the files under kernels/, embedded at build time. */
#pragma once

struct kernel_source {
	const char *name; /* the path below kernels/ */
	const char *text;
};

/* Ends with a NULL name. */
extern const struct kernel_source kernel_sources[];

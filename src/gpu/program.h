/* program.h - compiled kernels, built once for each set of files and options. Drivers cache them on disk. */
#pragma once
#include "gpu/gpu.h"

struct program;

struct program_recipe {
	const char *const *files; /* paths below kernels/, joined in this order; ends with NULL */
	const char *options;
	const char *appendix; /* source text to follow the files, or NULL */
};

/* Builds the program as OpenCL C 1.2, or finds it built. -ENOEXEC: the build failed, and the failure holds its log. */
int program_lease(struct gpu *gpu, struct program_recipe recipe, struct program **ret);
void program_return(struct program *program); /* Accepts NULL. */

/* The kernel is valid while the program is leased, and shared by all who lease it: pass every argument at each launch.
 */
int program_kernel(struct program *program, const char *name, cl_kernel *ret);

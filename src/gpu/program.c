#include "gpu/program.h"

#include <assert.h>

#include "gpu/gpu_private.h"
#include "gpu/kernel_sources.h"

enum { PROGRAMS_KEPT = 24 }; /* bounds the driver's memory when every exponent has a program of its own */

struct named_kernel {
	char *name;
	cl_kernel kernel;
};

struct program {
	char *key;
	cl_program built;
	VECTOR(struct named_kernel) kernels;
	unsigned leases;
};

static void program_free(struct program *program)
{
	VECTOR_FOREACH(entry, &program->kernels) {
		clReleaseKernel(entry->kernel);
		free(entry->name);
	}
	vector_free(&program->kernels);
	clReleaseProgram(program->built);
	free(program->key);
	free(program);
}

void programs_free(struct gpu *gpu)
{
	VECTOR_FOREACH(program, &gpu->programs)
		program_free(*program);
	vector_free(&gpu->programs);
}

static const char *embedded_text(const char *name)
{
	const struct kernel_source *source = kernel_sources;

	while (source->name && strcmp(source->name, name) != 0)
		source++;
	assert(source->name);
	return source->text;
}

static int fail_with_log(const struct gpu *gpu, cl_program program, const char *options, cl_int status)
{
	size_t size = 0;

	clGetProgramBuildInfo(program, gpu->device.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);

	char *log = xcalloc(size + 1, 1);

	clGetProgramBuildInfo(program, gpu->device.id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
	failure_set("OpenCL error %d while building kernels with '%.600s': %s", status, options, log);
	free(log);
	return -ENOEXEC;
}

static int build(const struct gpu *gpu, struct program_recipe recipe, cl_program *ret)
{
	VECTOR(const char *) texts = { 0 };
	cl_int status;

	for (const char *const *file = recipe.files; *file; file++)
		*vector_push(&texts) = embedded_text(*file);
	if (recipe.appendix)
		*vector_push(&texts) = recipe.appendix;

	cl_program program = clCreateProgramWithSource(gpu->context, texts.count, texts.items, NULL, &status);

	vector_free(&texts);
	if (status != CL_SUCCESS)
		return cl_check(status, "loading kernel sources");

	char *options = xasprintf("-cl-std=CL1.2 %s", recipe.options);

	status = clBuildProgram(program, 1, &gpu->device.id, options, NULL, NULL);

	const int rc = status == CL_SUCCESS ? 0 : fail_with_log(gpu, program, options, status);

	free(options);
	if (rc < 0)
		clReleaseProgram(program);
	else
		*ret = program;
	return rc;
}

static char *recipe_key(struct program_recipe recipe)
{
	char *key = xasprintf("%s\n%s", recipe.options, recipe.appendix ? recipe.appendix : "");

	for (const char *const *file = recipe.files; *file; file++) {
		char *longer = xasprintf("%s\n%s", key, *file);

		free(key);
		key = longer;
	}
	return key;
}

static struct program *take_cached(struct gpu *gpu, const char *key)
{
	for (size_t i = 0; i < gpu->programs.count; i++) {
		struct program *program = gpu->programs.items[i];

		if (strcmp(program->key, key) == 0) {
			vector_erase(&gpu->programs, i, 1);
			return program;
		}
	}
	return NULL;
}

static void drop_oldest_unused(struct gpu *gpu)
{
	for (size_t i = 0; i < gpu->programs.count; i++)
		if (gpu->programs.items[i]->leases == 0) {
			program_free(gpu->programs.items[i]);
			vector_erase(&gpu->programs, i, 1);
			return;
		}
}

int program_lease(struct gpu *gpu, struct program_recipe recipe, struct program **ret)
{
	char *key = recipe_key(recipe);
	struct program *program = take_cached(gpu, key);
	cl_program built = NULL;
	const int rc = program ? 0 : build(gpu, recipe, &built);

	if (built) {
		program = xcalloc(1, sizeof(*program));
		*program = (struct program){ .key = xstrdup(key), .built = built };
	}
	free(key);
	if (!program)
		return rc;
	if (gpu->programs.count >= PROGRAMS_KEPT)
		drop_oldest_unused(gpu);
	program->leases++;
	*vector_push(&gpu->programs) = program;
	*ret = program;
	return 0;
}

void program_return(struct program *program)
{
	if (program)
		program->leases--;
}

int program_kernel(struct program *program, const char *name, cl_kernel *ret)
{
	VECTOR_FOREACH(entry, &program->kernels)
		if (strcmp(entry->name, name) == 0) {
			*ret = entry->kernel;
			return 0;
		}

	cl_int status;
	cl_kernel kernel = clCreateKernel(program->built, name, &status);

	if (status != CL_SUCCESS)
		return fail(-EIO, "OpenCL error %d while looking up kernel %s", status, name);
	*vector_push(&program->kernels) = (struct named_kernel){ xstrdup(name), kernel };
	*ret = kernel;
	return 0;
}

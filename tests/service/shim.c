/* Loaded with LD_PRELOAD, makes OpenCL misbehave. The file that $SHIM_FAULT names says how, and can change at any time:
 *   fail, crash, hang   at the next launch; only on a device whose name holds the file's second word, if it has one
 *   skip                launches do nothing; only those of the kernel that the second word names
 *   full                no buffer above 3 MB can be made
 *   old                 every device has only OpenCL C 1.1
 *   capability          every device tells an NVIDIA compute capability
 *   busy                no device can be opened
 *   no-build            no program can be built
 *   no-fp64             no device has double precision
 *   gpu                 every device calls itself a GPU
 * If $SHIM_LAUNCHES names a file, each launch adds a line to it with the name of its device. */
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))

static bool is_asked(const char *fault, const char *device_name)
{
	const char *path = getenv("SHIM_FAULT");
	FILE *file = path ? fopen(path, "re") : NULL;
	char asked[32] = "", name[32] = "";

	if (!file)
		return false;

	const int words = fscanf(file, "%31s %31s", asked, name);

	fclose(file);
	return words > 0 && strcmp(asked, fault) == 0 && strstr(device_name, name);
}

static void count_launch(const char *device_name)
{
	const char *path = getenv("SHIM_LAUNCHES");
	FILE *file = path ? fopen(path, "ae") : NULL;

	if (file) {
		fprintf(file, "%s\n", device_name);
		fclose(file);
	}
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
			      const size_t *global_work_offset, const size_t *global_work_size,
			      const size_t *local_work_size, cl_uint num_events_in_wait_list,
			      const cl_event *event_wait_list, cl_event *event)
{
	cl_device_id device;
	char name[256] = "", function[64] = "";

	REAL(clGetCommandQueueInfo)(command_queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
	REAL(clGetDeviceInfo)(device, CL_DEVICE_NAME, sizeof(name), name, NULL);
	REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof(function), function, NULL);
	count_launch(name);
	if (is_asked("skip", function))
		return CL_SUCCESS;
	if (is_asked("fail", name))
		return CL_OUT_OF_RESOURCES;
	if (is_asked("crash", name))
		raise(SIGKILL);
	if (is_asked("hang", name))
		for (;;)
			pause();
	return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset, global_work_size,
					    local_work_size, num_events_in_wait_list, event_wait_list, event);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size, void *param_value,
		       size_t *param_value_size_ret)
{
	const cl_int status =
		REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value, param_value_size_ret);

	if (param_name == CL_DEVICE_TYPE && param_value && is_asked("gpu", ""))
		*(cl_device_type *)param_value = CL_DEVICE_TYPE_GPU;
	if (param_name == CL_DEVICE_DOUBLE_FP_CONFIG && param_value && is_asked("no-fp64", ""))
		*(cl_device_fp_config *)param_value = 0;
	if (param_name == CL_DEVICE_OPENCL_C_VERSION && param_value && is_asked("old", ""))
		snprintf(param_value, param_value_size, "OpenCL C 1.1 ");
	if ((param_name == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV ||
	     param_name == CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV) &&
	    param_value && is_asked("capability", "")) {
		*(cl_uint *)param_value = 8;
		return CL_SUCCESS;
	}
	return status;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices, const cl_device_id *devices,
			   void (*pfn_notify)(const char *, const void *, size_t, void *), void *user_data,
			   cl_int *errcode_ret)
{
	if (!is_asked("busy", ""))
		return REAL(clCreateContext)(properties, num_devices, devices, pfn_notify, user_data, errcode_ret);
	*errcode_ret = CL_DEVICE_NOT_AVAILABLE;
	return NULL;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr, cl_int *errcode_ret)
{
	if (size <= 3000000 || !is_asked("full", ""))
		return REAL(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
	*errcode_ret = CL_MEM_OBJECT_ALLOCATION_FAILURE;
	return NULL;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list, const char *options,
		      void (*pfn_notify)(cl_program, void *), void *user_data)
{
	if (is_asked("no-build", ""))
		return CL_BUILD_PROGRAM_FAILURE;
	return REAL(clBuildProgram)(program, num_devices, device_list, options, pfn_notify, user_data);
}

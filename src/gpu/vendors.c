#include "gpu/vendors.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "common/file.h"

#define REGISTERED_DRIVERS "/etc/OpenCL/vendors/*.icd"

static const struct vendor {
	const char *name;
	uint32_t pci_id;
	const char *kernel_driver; /* exists when the kernel's side is loaded */
	const char *node;
	const char *libraries[3];
	const char *fix;
} vendors[] = {
	{ "NVIDIA",
	  0x10de,
	  "/proc/driver/nvidia",
	  "/dev/nvidia-uvm",
	  { "libnvidia-opencl.so.1", "/usr/local/nvidia/lib64/libnvidia-opencl.so.1" },
	  "install nvidia-opencl-icd or libnvidia-compute; in a container, set NVIDIA_DRIVER_CAPABILITIES=compute" },
	{ "AMD",
	  0x1002,
	  "/sys/module/amdgpu",
	  "/dev/kfd",
	  { "libamdocl64.so", "/opt/rocm/lib/libamdocl64.so" },
	  "install rocm-opencl-icd or rocm-opencl-runtime" },
	{ "Intel",
	  0x8086,
	  "/sys/module/i915",
	  "/dev/dri/renderD128",
	  { "libigdrcl.so", "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so" },
	  "install intel-opencl-icd" },
};

/* A library that loads stays loaded: drivers do not survive dlclose. */
static const char *loadable_library(const struct vendor *vendor)
{
	for (const char *const *library = vendor->libraries; *library; library++)
		if (dlopen(*library, RTLD_LAZY | RTLD_LOCAL))
			return *library;
	return NULL;
}

static bool register_vendor(const char *folder, const struct vendor *vendor)
{
	const char *library = loadable_library(vendor);

	if (!library)
		return false;

	char *path = xasprintf("%s/%s.icd", folder, vendor->name);
	FILE *file = fopen(path, "we");

	free(path);
	if (!file)
		return false;
	fprintf(file, "%s\n", library);
	return fclose(file) == 0;
}

static bool link_registered(const char *folder)
{
	glob_t found = { 0 };
	bool linked = true;

	glob(REGISTERED_DRIVERS, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && linked; i++) {
		char *path = xasprintf("%s/%zu.icd", folder, i);

		linked = symlink(found.gl_pathv[i], path) == 0;
		free(path);
	}
	globfree(&found);
	return linked;
}

/* The loader takes one folder of drivers. A driver named twice shows its devices twice; the scan drops those. */
void vendors_load(void)
{
	char folder[] = P_tmpdir "/perfectd-icd-XXXXXX";
	bool added = false;
	cl_uint count;

	if (getenv("OCL_ICD_VENDORS") || !mkdtemp(folder))
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(vendors); i++)
		added |= register_vendor(folder, &vendors[i]);
	if (added && link_registered(folder)) {
		setenv("OCL_ICD_VENDORS", folder, 1);
		clGetPlatformIDs(0, NULL, &count);
		unsetenv("OCL_ICD_VENDORS");
	}
	directory_remove(folder);
}

static char *explain(const struct vendor *vendor)
{
	if (!loadable_library(vendor))
		return xasprintf("%s cannot be loaded: %s", vendor->libraries[0], vendor->fix);
	if (getenv("OCL_ICD_VENDORS"))
		return xstrdup("OCL_ICD_VENDORS may hide it: unset that variable");
	if (access(vendor->node, R_OK | W_OK) < 0)
		return xasprintf("%s cannot be opened: join the groups render and video, or for NVIDIA run "
				 "'nvidia-modprobe -c0 -u' as root",
				 vendor->node);
	return xstrdup("its OpenCL library offers no device: check that it matches the running kernel driver");
}

void vendors_explain_missing(struct device_list *list)
{
	for (const struct vendor *vendor = vendors; vendor < vendors + ARRAY_LENGTH(vendors); vendor++) {
		bool listed = false;

		VECTOR_FOREACH(device, &list->devices)
			listed |= !device->is_cpu && device->vendor_id == vendor->pci_id;
		if (listed || access(vendor->kernel_driver, F_OK) < 0)
			continue;

		char *reason = explain(vendor);

		*vector_push(&list->notes) = xasprintf("the %s driver is loaded, but %s", vendor->name, reason);
		free(reason);
	}
}

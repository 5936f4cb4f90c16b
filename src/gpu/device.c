#include "gpu/device.h"

#include <CL/cl_ext.h>
#include <stdio.h>

#include "common/file.h"
#include "gpu/vendors.h"

enum { PLATFORMS_MAX = 16, DEVICES_MAX = 64 };

/* Queries from cl_nv_device_attribute_query that the Khronos headers lack. */
enum { NV_PCI_BUS = 0x4008, NV_PCI_SLOT = 0x4009, NV_PCI_DOMAIN = 0x400a };

#define QUERY(id, name, field) (clGetDeviceInfo(id, name, sizeof(typeof(field)), &(field), NULL) == CL_SUCCESS)

static void query_text(cl_device_id id, cl_device_info name, char *text, size_t size)
{
	char whole[1024] = "";

	clGetDeviceInfo(id, name, sizeof(whole), whole, NULL);
	for (char *c = whole; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = ' ';
	snprintf(text, size, "%s", whole + strspn(whole, " "));
}

static void query_pci_address(struct device_info *device)
{
	cl_device_pci_bus_info_khr bus = { 0 };
	cl_uint slot;

	if (!QUERY(device->id, CL_DEVICE_PCI_BUS_INFO_KHR, bus)) {
		if (!QUERY(device->id, NV_PCI_BUS, bus.pci_bus) || !QUERY(device->id, NV_PCI_SLOT, slot))
			return;
		(void)QUERY(device->id, NV_PCI_DOMAIN, bus.pci_domain);
		bus.pci_device = slot >> 3;
		bus.pci_function = slot & 7;
	}
	snprintf(device->pci, sizeof(device->pci), "%04x:%02x:%02x.%x", bus.pci_domain, bus.pci_bus, bus.pci_device,
		 bus.pci_function);
}

static void query_uuid(struct device_info *device)
{
	cl_uchar uuid[CL_UUID_SIZE_KHR];
	char *out = device->uuid;

	if (!QUERY(device->id, CL_DEVICE_UUID_KHR, uuid))
		return;
	for (size_t i = 0; i < sizeof(uuid); i++)
		out += snprintf(out, 4, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x", uuid[i]);
}

static bool has_extension(cl_device_id id, const char *name)
{
	size_t size = 0;

	clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, 0, NULL, &size);

	char *names = xcalloc(size + 1, 1);

	clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, size, names, NULL);

	const bool found = strstr(names, name);

	free(names);
	return found;
}

/* Mesa's Clover, for one, stops at 1.1. The text is "OpenCL C MAJOR.MINOR", and perhaps more. */
static bool compiles_our_kernels(cl_device_id id)
{
	char version[sizeof("OpenCL C 1.2")];

	query_text(id, CL_DEVICE_OPENCL_C_VERSION, version, sizeof(version));
	return strcmp(version, "OpenCL C 1.2") >= 0;
}

static bool describe(cl_device_id id, struct device_info *device)
{
	cl_device_type type;
	cl_device_fp_config fp64 = 0;
	cl_bool available, compiler;
	cl_uint major, minor;

	*device = (struct device_info){ .id = id };
	if (!QUERY(id, CL_DEVICE_TYPE, type) || !QUERY(id, CL_DEVICE_AVAILABLE, available) ||
	    !QUERY(id, CL_DEVICE_COMPILER_AVAILABLE, compiler) || !QUERY(id, CL_DEVICE_VENDOR_ID, device->vendor_id) ||
	    !QUERY(id, CL_DEVICE_PLATFORM, device->platform) ||
	    !QUERY(id, CL_DEVICE_MAX_COMPUTE_UNITS, device->compute_units) ||
	    !QUERY(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, device->int_lanes) ||
	    !QUERY(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, device->max_group_size) ||
	    !QUERY(id, CL_DEVICE_LOCAL_MEM_SIZE, device->local_bytes) ||
	    !QUERY(id, CL_DEVICE_GLOBAL_MEM_SIZE, device->memory_bytes) ||
	    !QUERY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, device->max_buffer_bytes))
		return false;
	device->is_cpu = !(type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR));
	device->has_fp64 = QUERY(id, CL_DEVICE_DOUBLE_FP_CONFIG, fp64) && (fp64 & CL_FP_FMA);
	/* PoCL, too, tells the capability of an NVIDIA card, but has another compiler. */
	if (has_extension(id, "cl_nv_compiler_options") && QUERY(id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major) &&
	    QUERY(id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor))
		device->nvidia_capability = 10 * major + minor;
	query_text(id, CL_DEVICE_NAME, device->name, sizeof(device->name));
	query_text(id, CL_DRIVER_VERSION, device->driver, sizeof(device->driver));
	if (!device->is_cpu) {
		query_pci_address(device);
		query_uuid(device);
	}
	return available && compiler && compiles_our_kernels(id);
}

/* Two drivers may offer one card; the first keeps it. Slices of one card share an address but not a UUID. */
static bool already_listed(const struct device_list *list, const struct device_info *device)
{
	VECTOR_FOREACH(other, &list->devices) {
		const bool slices = *device->uuid && strcmp(other->uuid, device->uuid) != 0 &&
				    strcmp(other->driver, device->driver) == 0;

		if (other->id == device->id || (*device->pci && strcmp(other->pci, device->pci) == 0 && !slices))
			return true;
	}
	return false;
}

static void add_platform(struct device_list *list, cl_platform_id platform, bool cpus)
{
	cl_device_id ids[DEVICES_MAX];
	cl_uint count = 0;

	if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, DEVICES_MAX, ids, &count) != CL_SUCCESS)
		return;
	for (cl_uint i = 0; i < MIN(count, DEVICES_MAX); i++) {
		struct device_info device;

		if (describe(ids[i], &device) && device.is_cpu == cpus && !already_listed(list, &device)) {
			device.index = list->devices.count;
			*vector_push(&list->devices) = device;
		}
	}
}

static void set_cache(const char *variable, const char *cache_dir, const char *name)
{
	char *path = xasprintf("%s/" KERNEL_CACHE_DIRECTORY "/%s", cache_dir, name);

	directory_make(path);
	setenv(variable, path, 0);
	free(path);
}

void device_list_scan(const char *cache_dir, struct device_list *ret)
{
	cl_platform_id platforms[PLATFORMS_MAX];
	cl_uint count = 0;

	set_cache("POCL_CACHE_DIR", cache_dir, "pocl");
	set_cache("CUDA_CACHE_PATH", cache_dir, "nvidia");
	setenv("POCL_SIGFPE_HANDLER", "0", 0); /* else division by zero stops trapping, in host code too */
	vendors_load();

	*ret = (struct device_list){ 0 };
	if (clGetPlatformIDs(PLATFORMS_MAX, platforms, &count) != CL_SUCCESS)
		count = 0;
	for (int cpus = 0; cpus <= 1; cpus++)
		for (cl_uint i = 0; i < MIN(count, PLATFORMS_MAX); i++)
			add_platform(ret, platforms[i], cpus);
	vendors_explain_missing(ret);
}

void device_list_free(struct device_list *list)
{
	VECTOR_FOREACH(note, &list->notes)
		free(*note);
	vector_free(&list->notes);
	vector_free(&list->devices);
}

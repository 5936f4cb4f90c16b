#include "worker/inventory.h"

#include <stdio.h>
#include <strings.h>

#include "common/json.h"

#define DIGITS "0123456789"

static const char *or_null(const char *text)
{
	return *text ? text : NULL;
}

static json_t *describe_device(const struct device_info *device, unsigned ordinal)
{
	const char *kind = device->is_cpu ? "cpu" : "gpu";
	json_t *key = *device->uuid  ? json_string(device->uuid)
		      : *device->pci ? json_string(device->pci)
				     : json_sprintf("%s-%u", kind, ordinal);

	return json_pack("{s:i, s:o, s:s, s:s, s:s, s:s*, s:s*, s:I, s:b, s:o*}", "index", device->index, "key", key,
			 "name", device->name, "kind", kind, "driver", device->driver, "pci", or_null(device->pci),
			 "uuid", or_null(device->uuid), "memory_mib", (json_int_t)(device->memory_bytes >> 20), "fp64",
			 device->has_fp64, "cores", device->is_cpu ? json_integer(device->compute_units) : NULL);
}

json_t *inventory_describe(const struct device_list *list)
{
	json_t *devices = json_array(), *notes = json_array();
	unsigned ordinals[2] = { 0 };

	VECTOR_FOREACH(device, &list->devices)
		json_array_append_new(devices, describe_device(device, ordinals[device->is_cpu]++));
	VECTOR_FOREACH(note, &list->notes)
		json_array_append_new(notes, json_string(*note));
	if (list->devices.count == 0)
		json_array_append_new(notes, json_string("OpenCL offers no device: install your card's OpenCL driver, "
							 "or pocl-opencl-icd for the CPU"));
	return json_pack("{s:o, s:o}", "devices", devices, "notes", notes);
}

/* nvidia-smi writes GPU-uuid, and addresses with a longer domain; lspci leaves the domain out. */
static const char *bare_uuid(const char *text)
{
	return strncasecmp(text, "GPU-", 4) == 0 || strncasecmp(text, "MIG-", 4) == 0 ? text + 4 : text;
}

static bool same_address(const char *selector, const char *pci)
{
	const size_t length = MIN(strlen(selector), strlen(pci));

	return length >= strlen("00:00.0") &&
	       strcasecmp(selector + strlen(selector) - length, pci + strlen(pci) - length) == 0;
}

bool inventory_selector_is_valid(const char *text)
{
	const char *bare = bare_uuid(text);

	return strcasecmp(text, "cpu") == 0 || strcasecmp(text, "gpu") == 0 ||
	       (*text && strspn(text, DIGITS) == strlen(text) && strlen(text) < 5) ||
	       (strpbrk(bare, ":-") && *bare != '-' && strspn(bare, DIGITS "abcdefABCDEF:.-") == strlen(bare));
}

static bool matches(const json_t *device, const char *selector)
{
	if (strspn(selector, DIGITS) == strlen(selector))
		return strtoull(selector, NULL, 10) == json_count_at(device, "index");
	return strcasecmp(selector, json_text_at(device, "kind")) == 0 ||
	       strcasecmp(bare_uuid(selector), json_text_at(device, "uuid")) == 0 ||
	       same_address(selector, json_text_at(device, "pci"));
}

/* GPUs are listed first. Two drivers for one CPU would only take each other's cores. */
static bool chosen_unaided(const json_t *device, const json_t *first)
{
	if (!inventory_is_cpu(first))
		return !inventory_is_cpu(device);
	return json_equal(json_object_get(device, "driver"), json_object_get(first, "driver"));
}

json_t *inventory_select(json_t *inventory, const json_t *selectors, size_t *ret_missing)
{
	const json_t *devices = json_object_get(inventory, "devices"), *selector;
	json_t *chosen = json_array(), *device;
	size_t i, j;

	json_array_foreach(devices, i, device) {
		bool wanted = !selectors && chosen_unaided(device, json_array_get(devices, 0));

		json_array_foreach(selectors, j, selector)
			wanted |= matches(device, json_string_value(selector));
		if (wanted)
			json_array_append(chosen, device);
	}
	*ret_missing = 0;
	json_array_foreach(selectors, j, selector) {
		bool found = false;

		json_array_foreach(devices, i, device)
			found |= matches(device, json_string_value(selector));
		if (found)
			continue;
		++*ret_missing;
		json_array_append_new(json_object_get(inventory, "notes"),
				      json_sprintf("there is no device '%s': 'perfectd devices' lists what there is",
						   json_string_value(selector)));
	}
	return chosen;
}

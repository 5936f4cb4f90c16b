/* inventory.h - the devices as the daemon and the user see them, and the choice among them. */
#pragma once
#include <jansson.h>

#include "gpu/device.h"

/* {"devices": [{index, key, name, kind, ...}], "notes": [text]}. A key names a device from one scan to the next. */
json_t *inventory_describe(const struct device_list *list);

/* Whether text can name devices: an index, a PCI address, a UUID, "gpu" or "cpu". */
bool inventory_selector_is_valid(const char *text);

/* A new array of the devices that the selectors name; without selectors, every GPU, else the CPU. Appends a note to
 * the inventory for each selector that names none, and returns how many those are in *ret_missing. */
json_t *inventory_select(json_t *inventory, const json_t *selectors, size_t *ret_missing);

static inline bool inventory_is_cpu(const json_t *device)
{
	return json_object_get(device, "cores") != NULL;
}

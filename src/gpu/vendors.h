/* vendors.h - makes GPU drivers usable that are installed but not registered with the OpenCL loader, as is usual in
 * containers. */
#pragma once
#include "gpu/device.h"

/* Starts the loader with the registered drivers and every known one that loads. OCL_ICD_VENDORS, if set, is obeyed. */
void vendors_load(void);

/* Adds a note for each vendor whose kernel driver is present while none of its cards is in the list. */
void vendors_explain_missing(struct device_list *list);

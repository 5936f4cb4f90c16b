/* choice.h - which back end is faster on a device. FP64 runs at half the integer rate or better on some, and at 1/64 on
 * others, and no property of the device tells which. */
#pragma once
#include "trial/outfit.h"

/* Measures both for a moment, unless the device's tuning cache has the answer. */
int choose_backend(struct outfit *outfit, enum backend *ret);

/* planes.h - where a work group's values lie in local memory while they change hands between stages. */
#pragma once
#include "square/plan.h"

int64_t planes_bytes(const struct shape *shape);

/* What planes_pad() returns at best. */
unsigned planes_least_turns(const struct shape *shape);

/* Sets the strides: padded as little as keeps most work items off each other's banks, and only while the planes stay
 * below room bytes. Returns how many turns local memory then takes to move one part through a transform. */
unsigned planes_pad(struct shape *shape, int64_t room);

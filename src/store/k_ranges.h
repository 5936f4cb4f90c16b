/* k_ranges.h - sets of k, as ascending ranges that neither touch nor overlap. A zeroed set is empty. */
#pragma once
#include "common/vector.h"

struct k_range {
	u128 begin, end; /* end is excluded */
};

typedef VECTOR(struct k_range) k_ranges;

k_ranges k_ranges_copy(const k_ranges *set);
void k_ranges_add(k_ranges *set, struct k_range range);
bool k_ranges_contain(const k_ranges *set, u128 k);
/* The lowest stretch of wanted that the set lacks; false if there is none. */
bool k_ranges_first_gap(const k_ranges *set, struct k_range wanted, struct k_range *ret);
void k_ranges_subtract(k_ranges *set, const k_ranges *other);
/* How many k of the range the set holds. */
u128 k_ranges_overlap(const k_ranges *set, struct k_range range);

#include "store/k_ranges.h"

/* The index of the first range that ends above k, or else the count. */
static size_t first_past(const k_ranges *set, u128 k)
{
	return FIRST_INDEX_WHERE(i, set->count, set->items[i].end > k);
}

k_ranges k_ranges_copy(const k_ranges *set)
{
	k_ranges copy = { .count = set->count, .capacity = set->count + 1 };

	copy.items = xreallocarray(NULL, copy.capacity, sizeof(*copy.items));
	if (set->count > 0)
		memcpy(copy.items, set->items, set->count * sizeof(*copy.items));
	return copy;
}

void k_ranges_add(k_ranges *set, struct k_range range)
{
	if (range.begin >= range.end)
		return;

	const size_t first = range.begin > 0 ? first_past(set, range.begin - 1) : 0;
	size_t past = first;

	for (; past < set->count && set->items[past].begin <= range.end; past++) {
		range.begin = MIN(range.begin, set->items[past].begin);
		range.end = MAX(range.end, set->items[past].end);
	}
	vector_erase(set, first, past - first);
	*vector_insert(set, first) = range;
}

bool k_ranges_contain(const k_ranges *set, u128 k)
{
	struct k_range gap;

	return !k_ranges_first_gap(set, (struct k_range){ k, k + 1 }, &gap);
}

bool k_ranges_first_gap(const k_ranges *set, struct k_range wanted, struct k_range *ret)
{
	size_t next = first_past(set, wanted.begin);

	if (next < set->count && set->items[next].begin <= wanted.begin)
		wanted.begin = set->items[next++].end;
	if (next < set->count)
		wanted.end = MIN(wanted.end, set->items[next].begin);
	*ret = wanted;
	return wanted.begin < wanted.end;
}

void k_ranges_subtract(k_ranges *set, const k_ranges *other)
{
	k_ranges rest = { 0 };
	struct k_range gap;

	VECTOR_FOREACH(held, set)
		for (struct k_range left = *held; k_ranges_first_gap(other, left, &gap); left.begin = gap.end)
			*vector_push(&rest) = gap;
	vector_free(set);
	*set = rest;
}

u128 k_ranges_overlap(const k_ranges *set, struct k_range range)
{
	u128 count = 0;

	for (size_t i = first_past(set, range.begin); i < set->count && set->items[i].begin < range.end; i++)
		count += MIN(set->items[i].end, range.end) - MAX(set->items[i].begin, range.begin);
	return count;
}

#include "store/k_ranges.h"

void k_ranges_add(k_ranges *set, struct k_range range)
{
	size_t first = 0;

	if (range.begin >= range.end)
		return;
	while (first < set->count && set->items[first].end < range.begin)
		first++;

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
	VECTOR_FOREACH(range, set) {
		if (range->begin > wanted.begin) {
			wanted.end = MIN(wanted.end, range->begin);
			break;
		}
		wanted.begin = MAX(wanted.begin, range->end);
	}
	*ret = wanted;
	return wanted.begin < wanted.end;
}

void k_ranges_remove(k_ranges *set, struct k_range range)
{
	k_ranges rest = { 0 };

	VECTOR_FOREACH(held, set) {
		k_ranges_add(&rest, (struct k_range){ held->begin, MIN(held->end, range.begin) });
		k_ranges_add(&rest, (struct k_range){ MAX(held->begin, range.end), held->end });
	}
	vector_free(set);
	*set = rest;
}

u128 k_ranges_overlap(const k_ranges *set, struct k_range range)
{
	u128 count = 0;

	VECTOR_FOREACH(held, set)
		if (held->begin < range.end && range.begin < held->end)
			count += MIN(held->end, range.end) - MAX(held->begin, range.begin);
	return count;
}

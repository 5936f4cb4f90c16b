#include "job/numbers.h"

#include "common/failure.h"
#include "common/number.h"
#include "common/wide.h"

static int add_item(void *set, char *text)
{
	u128 first, last;
	bool is_range;

	if (number_parse_range(text, &first, &last, &is_range) < 0)
		return -EINVAL;
	if (!is_range && first % 2 == 0)
		return fail(-EINVAL, "%.60s is even, and 2 has an order only modulo an odd number", text);
	if (!is_range || last >= 3)
		*vector_push((number_set *)set) =
			(struct number_range){ is_range ? MAX(first, 3) : first, last, .lone = !is_range };
	return 0;
}

struct item_sink number_set_sink(number_set *set)
{
	return (struct item_sink){ "number", add_item, set };
}

void number_set_add_exponents(number_set *set, const exponent_set *exponents)
{
	VECTOR_FOREACH(range, exponents)
		*vector_push(set) =
			(struct number_range){ range->first, range->last, .lone = range->first == range->last };
}

static int compare_ranges(const void *left, const void *right)
{
	const struct number_range *a = left, *b = right;

	return a->first != b->first ? (a->first > b->first) - (a->first < b->first) : a->lone - b->lone;
}

static void append(number_set *set, u128 first, u128 last, bool lone)
{
	const u128 place = set->count > 0 ? number_set_end(set) : 1;

	*vector_push(set) = (struct number_range){ first, last, place, lone };
}

/* Ranges that overlap are joined, and a lone number cuts the range that it lies in. */
static void absorb(number_set *set, struct number_range next)
{
	struct number_range *top = set->count > 0 ? &set->items[set->count - 1] : NULL;

	if (!top || next.first > top->last) {
		append(set, next.first, next.last, next.lone);
	} else if (!next.lone) {
		top->last = MAX(top->last, next.last);
	} else if (!top->lone && next.first >= top->first) { /* else it is a repeat */
		const u128 last = top->last;

		top->last = next.first - 1;
		set->count -= top->first == next.first;
		append(set, next.first, next.first, true);
		if (last > next.first)
			append(set, next.first + 1, last, false);
	}
}

void number_set_normalize(number_set *set)
{
	number_set tidy = { 0 };

	if (set->count == 0)
		return;
	qsort(set->items, set->count, sizeof(*set->items), compare_ranges);
	VECTOR_FOREACH(range, set)
		absorb(&tidy, *range);
	vector_free(set);
	*set = tidy;
}

u128 number_set_end(const number_set *set)
{
	const struct number_range *top = &set->items[set->count - 1];

	return top->place + (top->last - top->first) + 1;
}

const struct number_range *number_set_find(const number_set *set, u128 place)
{
	return &set->items[FIRST_INDEX_WHERE(i, set->count - 1, set->items[i + 1].place > place)];
}

char *number_set_text(const number_set *set)
{
	char *text = xcalloc(set->count + 1, 2 * sizeof(struct u128_text) + strlen(" ..")), *out = text;

	VECTOR_FOREACH(range, set) {
		out = u128_write(out == text ? out : stpcpy(out, " "), range->first);
		if (!range->lone)
			out = u128_write(stpcpy(out, ".."), range->last);
	}
	return text;
}

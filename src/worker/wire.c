/* Items and the entries of a report are arrays, not objects: a sweep sends millions. */
#include "worker/wire.h"

#include "arith/candidates.h"
#include "common/failure.h"
#include "common/json.h"
#include "common/wide.h"

static json_t *entry_of_range(uint64_t p, u128 k_begin, u128 k_end, json_t *last)
{
	json_t *entry = json_array();

	json_array_append_new(entry, json_integer((json_int_t)p));
	json_array_append_new(entry, json_string_nocheck(u128_text(k_begin).digits));
	json_array_append_new(entry, json_string_nocheck(u128_text(k_end).digits));
	json_array_append_new(entry, last);
	return entry;
}

static uint64_t exponent_of(const json_t *entry)
{
	return (uint64_t)json_integer_value(json_array_get(entry, 0));
}

static bool range_of(const json_t *entry, u128 *k_begin, u128 *k_end)
{
	return u128_from_text(json_string_value(json_array_get(entry, 1)), k_begin) &&
	       u128_from_text(json_string_value(json_array_get(entry, 2)), k_end);
}

static json_t *object_or_null(json_t *value)
{
	return json_is_object(value) ? value : NULL;
}

json_t *wire_from_item(const struct task_item *item)
{
	json_t *entry = entry_of_range(item->exponent, item->k_begin, item->k_end, json_boolean(item->stop_at_factor));

	if (item->options || item->state) {
		json_array_append(entry, item->options ? item->options : json_null());
		json_array_append(entry, item->state ? item->state : json_null());
	}
	return entry;
}

int wire_to_item(const json_t *message, struct task_item *ret)
{
	*ret = (struct task_item){
		.exponent = exponent_of(message),
		.stop_at_factor = json_is_true(json_array_get(message, 3)),
		.options = object_or_null(json_array_get(message, 4)),
		.state = object_or_null(json_array_get(message, 5)),
	};
	return range_of(message, &ret->k_begin, &ret->k_end) ? 0 : fail(-EBADMSG, "a malformed task");
}

static json_t *entries_of_notes(const struct exponent_note *notes, size_t count)
{
	json_t *entries = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(entries, json_pack("[I, O?]", (json_int_t)notes[i].exponent, notes[i].value));
	return entries;
}

json_t *wire_from_report(const struct report *report)
{
	json_t *spans = json_array(), *factors = json_array();

	VECTOR_FOREACH(span, &report->spans)
		json_array_append_new(
			spans, entry_of_range(span->exponent, span->k_begin, span->k_end, json_integer(span->backend)));
	VECTOR_FOREACH(factor, &report->factors)
		json_array_append_new(factors, json_pack("[I, o, b]", (json_int_t)factor->exponent,
							 json_of_mpz(factor->value), factor->composite));
	return json_pack("{s:o, s:o, s:o, s:o}", "spans", spans, "factors", factors, "states",
			 entries_of_notes(report->states.items, report->states.count), "outcomes",
			 entries_of_notes(report->outcomes.items, report->outcomes.count));
}

int wire_to_report(const json_t *message, struct report *report)
{
	const json_t *entry;
	size_t index;

	json_array_foreach(json_object_get(message, "spans"), index, entry) {
		u128 k_begin, k_end;

		if (!range_of(entry, &k_begin, &k_end))
			return fail(-EBADMSG, "a malformed report");
		report_covered(report, exponent_of(entry), k_begin, k_end,
			       (enum backend)json_integer_value(json_array_get(entry, 3)));
	}
	json_array_foreach(json_object_get(message, "factors"), index, entry) {
		struct found_factor *factor = vector_push(&report->factors);
		const char *digits = json_string_value(json_array_get(entry, 1));

		factor->exponent = exponent_of(entry);
		factor->composite = json_is_true(json_array_get(entry, 2));
		if (mpz_init_set_str(factor->value, digits ? digits : "0", 10) < 0 ||
		    !is_proper_divisor(factor->exponent, factor->value))
			return fail(-EBADMSG, "a reported factor is none");
	}
	json_array_foreach(json_object_get(message, "states"), index, entry)
		report_state(report, exponent_of(entry), json_incref(object_or_null(json_array_get(entry, 1))));
	json_array_foreach(json_object_get(message, "outcomes"), index, entry)
		report_outcome(report, exponent_of(entry), json_incref(json_array_get(entry, 1)));
	return 0;
}

json_t *wire_from_limits(struct limits limits)
{
	return json_pack("{s:i, s:f, s:i, s:i}", "streams", limits.streams, "kernel_ms", limits.kernel_ms,
			 "duty_percent", limits.duty_percent, "memory_percent", limits.memory_percent);
}

struct limits wire_to_limits(const json_t *message)
{
	return (struct limits){
		.streams = json_count_at(message, "streams"),
		.kernel_ms = json_real_at(message, "kernel_ms"),
		.duty_percent = json_count_at(message, "duty_percent"),
		.memory_percent = json_count_at(message, "memory_percent"),
	};
}

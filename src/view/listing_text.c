#include "view/listing_text.h"

#include "arith/candidates.h"
#include "common/json.h"
#include "common/wide.h"

/* A line is head, the row's number, middle, its value, tail. */
struct wording {
	char *head, *middle, *tail;
};

static struct wording text_wording(const struct job *job)
{
	if (job->verb == JOB_ORDER)
		return (struct wording){ xstrdup("the order of 2 modulo "), xstrdup(" is "), xstrdup("\n") };
	return (struct wording){ xstrdup("2^"), xasprintf(" mod %s = ", u128_text(job->options[OPTION_Q].high).digits),
				 xstrdup("\n") };
}

static struct wording json_wording(const struct job *job, const json_t *stamp)
{
	char *members = json_dumps(stamp, JSON_COMPACT), *tail = xasprintf("\",%s\n", members + strlen("{"));

	free(members);
	if (job->verb == JOB_ORDER)
		return (struct wording){ xstrdup("{\"worktype\":\"order\",\"modulus\":\""), xstrdup("\",\"order\":\""),
					 tail };
	return (struct wording){
		xstrdup("{\"worktype\":\"residue\",\"exponent\":"),
		xasprintf(",\"modulus\":\"%s\",\"residue\":\"", u128_text(job->options[OPTION_Q].high).digits), tail
	};
}

static bool is_find(const struct job *job, const struct row *row)
{
	return job->verb == JOB_ORDER ? is_prime_u128(row->value) : row->value == 1;
}

json_t *listing_text(const struct job *job, const struct row *rows, size_t count, bool found_only, const json_t *stamp)
{
	const struct wording words = stamp ? json_wording(job, stamp) : text_wording(job);
	const size_t head = strlen(words.head), middle = strlen(words.middle), tail = strlen(words.tail);
	const size_t longest = head + middle + tail + 4 * sizeof(struct u128_text) + sizeof(", a prime, so  divides M");
	char *text = xreallocarray(NULL, count, longest), *out = text;

	for (const struct row *row = rows; row < rows + count; row++) {
		if (found_only && !is_find(job, row))
			continue;
		out = u128_write(mempcpy(out, words.head, head), row->number);
		out = u128_write(mempcpy(out, words.middle, middle), row->value);
		if (!stamp && job->verb == JOB_ORDER && (found_only || is_find(job, row))) {
			out = u128_write(stpcpy(out, ", a prime, so "), row->number);
			out = u128_write(stpcpy(out, " divides M"), row->value);
		}
		out = mempcpy(out, words.tail, tail);
	}

	json_t *lines = json_stringn_nocheck(text, out - text);

	free(words.head);
	free(words.middle);
	free(words.tail);
	free(text);
	return lines;
}

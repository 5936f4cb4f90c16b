#include "view/result_text.h"

#include <inttypes.h>

#include "arith/perfect.h"
#include "common/json.h"

static void print_list(FILE *out, const json_t *line, const char *key)
{
	const json_t *item;
	size_t index;

	json_array_foreach(json_object_get(line, key), index, item)
		fprintf(out, "%s%s%s", index > 0 ? ", " : "", json_string_value(item),
			json_array_has(json_object_get(line, "composite-factors"), item) ? " (composite)" : "");
}

static void print_factors(FILE *out, const json_t *line)
{
	const json_t *factors = json_object_get(line, "factors");

	fputs(json_array_size(factors) == 0   ? " has no factor"
	      : json_array_size(factors) == 1 ? " has the factor "
					      : " has the factors ",
	      out);
	print_list(out, line, "factors");
}

static void print_trial(FILE *out, const json_t *line)
{
	print_factors(out, line);
	if (json_object_get(line, "klo"))
		fprintf(out, " with k from %s to %s", json_text_at(line, "klo"), json_text_at(line, "khi"));
	else if (json_count_at(line, "bitlo") <= 1)
		fprintf(out, " below 2^%" PRIu64, json_count_at(line, "bithi"));
	else
		fprintf(out, " from 2^%" PRIu64 " to 2^%" PRIu64, json_count_at(line, "bitlo"),
			json_count_at(line, "bithi"));
}

static void print_pm1(FILE *out, const json_t *line)
{
	print_factors(out, line);
	fprintf(out, " by P-1 with B1 = %" PRIu64, json_count_at(line, "b1"));
	if (json_object_get(line, "b2"))
		fprintf(out, ", B2 = %" PRIu64, json_count_at(line, "b2"));
	if (json_object_get(line, "known-factors")) {
		fputs(", apart from the known ", out);
		print_list(out, line, "known-factors");
	}
}

static void print_perfect_number(FILE *out, uint64_t p)
{
	const uint64_t digits = perfect_number_digits(p);

	fprintf(out, ", so 2^%" PRIu64 " * (2^%" PRIu64 " - 1)", p - 1, p);
	if (digits <= PERFECT_DIGITS_SHOWN) {
		fputs(" = ", out);
		perfect_number_print(out, p);
	}
	fprintf(out, " is a perfect number of %" PRIu64 " digit%s", digits, digits == 1 ? "" : "s");
}

static void print_test(FILE *out, const json_t *line)
{
	const bool is_ll = strcmp(json_text_at(line, "worktype"), "LL") == 0;
	const bool passed = strcmp(json_text_at(line, "status"), "P") == 0;
	const uint64_t inherited = json_count_at(line, "inherited-iterations");
	const char *test = is_ll ? "Lucas-Lehmer" : "PRP";

	if (json_object_get(line, "iteration")) {
		fprintf(out, " has the %s residue %s at iteration %" PRIu64, test, json_text_at(line, "res64"),
			json_count_at(line, "iteration"));
		return;
	}
	if (json_object_get(line, "known-factors")) {
		fputs(" without ", out);
		print_list(out, line, "known-factors");
	}
	if (passed && is_ll && inherited == 0) {
		fputs(" is prime", out);
		print_perfect_number(out, json_count_at(line, "exponent"));
	} else if (passed) {
		fputs(" is a probable prime", out);
	} else {
		fprintf(out, " is composite: %s residue %s", test, json_text_at(line, "res64"));
	}
	if (inherited > 0)
		fprintf(out, ", after %" PRIu64 " iterations by another program", inherited);
	if (json_object_get(line, "proof"))
		fprintf(out, ", with a proof of power %" PRIu64,
			json_count_at(json_object_get(line, "proof"), "power"));
}

static void print_cert(FILE *out, const json_t *line)
{
	fprintf(out, " has the certification hash %s", json_text_at(line, "sha3-hash"));
}

static const struct {
	const char *worktype;
	void (*print)(FILE *out, const json_t *line);
} kinds[] = {
	{ "TF", print_trial }, { "P-1", print_pm1 },         { "PRP-3", print_test },
	{ "LL", print_test },  { "divisor", print_factors }, { "Cert", print_cert },
};

static void print_text(FILE *out, const json_t *line)
{
	fprintf(out, "M%" PRIu64, json_count_at(line, "exponent"));
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		if (strcmp(json_text_at(line, "worktype"), kinds[i].worktype) == 0)
			kinds[i].print(out, line);
	if (json_is_true(json_object_get(line, "disputed")))
		fputs(json_is_true(json_object_get(line, "confirmed")) ? " (disputed, but a second run agrees)"
								       : " (disputed: another result disagrees)",
		      out);
}

char *result_text(const json_t *line)
{
	char *text;
	size_t size;
	FILE *out = xmemstream(&text, &size);

	print_text(out, line);
	fclose(out);
	return text;
}

void result_print(FILE *out, const json_t *line, bool as_json)
{
	if (json_is_string(line)) {
		fwrite(json_string_value(line), 1, json_string_length(line), out);
	} else if (as_json) {
		json_print_line(out, line);
	} else {
		print_text(out, line);
		fputc('\n', out);
	}
}

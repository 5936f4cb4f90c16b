#include "cluster/foreign.h"

#include <ctype.h>
#include <math.h>

#include "arith/candidates.h"
#include "common/failure.h"
#include "common/json.h"
#include "common/wide.h"
#include "plan/pm1.h"
#include "plan/verdict.h"

enum { RES64_DIGITS = 16 };

static uint64_t count_at(const json_t *line, const char *key)
{
	const json_t *member = json_object_get(line, key);
	const double real = json_number_value(member);
	u128 value;

	if (u128_from_text(json_string_value(member), &value))
		return value <= INT64_MAX ? (uint64_t)value : 0;
	if (real >= 0 && real < 0x1p53 && real == floor(real)) /* as data tools write 10007.0 */
		return (uint64_t)real;
	return MAX(json_integer_value(member), 0);
}

uint64_t foreign_exponent(const json_t *line)
{
	return count_at(line, "exponent");
}

static void copy_count(const json_t *line, const char *from, json_t *result, const char *to)
{
	if (count_at(line, from) > 0)
		json_object_set_new(result, to, json_integer((json_int_t)count_at(line, from)));
}

static int copy_factors(const json_t *line, const char *key, uint64_t p, json_t *result)
{
	json_t *factors = json_array(), *text;
	size_t index;
	mpz_t value;
	int rc = 0;

	mpz_init(value);
	json_array_foreach(json_object_get(line, key), index, text)
		if (rc == 0 && (rc = proper_divisor_parse(p, json_string_value(text), value)) == 0)
			json_array_append_new(factors, json_of_mpz(value));
	if (json_array_size(factors) > 0)
		json_object_set(result, key, factors);
	json_decref(factors);
	mpz_clear(value);
	return rc;
}

/* The copy_ functions below return 1 if the result now says something. */

static int copy_levels(const json_t *line, json_t *result)
{
	const uint64_t low = MAX(count_at(line, "bitlo"), 1), high = count_at(line, "bithi");

	if (!json_is_true(json_object_get(line, "rangecomplete")))
		return 0;
	if (low >= high || high > CANDIDATE_BITS_MAX)
		return json_object_get(line, "bithi") ? fail(-EBADMSG, "its bit levels make no range") : 0;
	json_object_update_new(result, json_pack("{s:s, s:I, s:I, s:b}", "worktype", "TF", "bitlo", (json_int_t)low,
						 "bithi", (json_int_t)high, "rangecomplete", true));
	return 1;
}

static int copy_bounds(const json_t *line, json_t *result)
{
	copy_count(line, "B1", result, "b1");
	copy_count(line, "b1", result, "b1");
	copy_count(line, "B2", result, "b2");
	copy_count(line, "b2", result, "b2");
	if (json_object_get(result, "b1"))
		json_object_set_new(result, "worktype", json_string(WORKTYPE_PM1));
	return json_object_get(result, "b1") != NULL;
}

/* Only a residue that is defined as ours is can be compared with it. Prime95 gives none for a prime. */
static int copy_residue(const json_t *line, json_t *result)
{
	const bool is_ll = outcome_is(line, WORKTYPE_LL), is_cofactor = json_object_get(result, "known-factors");
	const uint64_t type = count_at(line, "residue-type") ?: 1;
	const char *given = json_text_at(line, "res64");
	char res64[RES64_DIGITS + 1] = "";

	if (outcome_has_status(line, "P") && !is_cofactor)
		given = is_ll ? "0000000000000000" : "0000000000000001";
	else if (!is_ll && (!*given || (type != 5 && (type != 1 || is_cofactor))))
		return 0;
	if (strlen(given) != RES64_DIGITS || strspn(given, "0123456789ABCDEFabcdef") != RES64_DIGITS)
		return fail(-EBADMSG, "its res64 is not %d hex digits", RES64_DIGITS);
	for (size_t i = 0; i < RES64_DIGITS; i++)
		res64[i] = (char)toupper((unsigned char)given[i]);
	json_object_update_new(result, json_pack("{s:s, s:s, s:s}", "worktype", json_text_at(line, "worktype"),
						 "status", json_text_at(line, "status"), "res64", res64));
	if (is_cofactor)
		json_object_set_new(result, "residue-type", json_integer(5));
	return 1;
}

static int copy_work(const json_t *line, json_t *result)
{
	const bool is_verdict = outcome_has_status(line, "P") || outcome_has_status(line, "C");

	if (outcome_has_status(line, "F") && !json_object_get(result, "factors"))
		return fail(-EBADMSG, "it claims a factor but lists none");
	if (outcome_is(line, "TF"))
		return copy_levels(line, result);
	if (outcome_is(line, WORKTYPE_PM1) || outcome_is(line, "PM1"))
		return copy_bounds(line, result);
	if (is_verdict && (outcome_is(line, WORKTYPE_PRP) || outcome_is(line, WORKTYPE_LL)))
		return copy_residue(line, result);
	return 0;
}

int foreign_result(const json_t *line, uint64_t p, json_t **ret)
{
	const char *program = json_text_at(json_object_get(line, "program"), "name");
	const char *origin = *program ? program : json_string_value(json_object_get(line, "origin")) ?: "unnamed";
	json_t *result = json_pack("{s:s, s:s}", "origin", origin, "worktype", "divisor");
	int rc = copy_factors(line, "factors", p, result) ?: copy_factors(line, "known-factors", p, result);
	const bool has_factors = json_object_get(result, "factors");

	json_object_set_new(result, "status", json_string(has_factors ? "F" : "NF"));
	rc = rc ?: copy_work(line, result);
	*ret = rc > 0 || (rc == 0 && has_factors) ? json_incref(result) : NULL;
	json_decref(result);
	return MIN(rc, 0);
}

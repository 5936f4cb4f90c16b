#include "plan/result.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>
#include <zlib.h>

#include "common/json.h"
#include "common/wide.h"
#include "plan/trial.h"
#include "plan/verdict.h"

/* Members that many lines share are made once: a sweep writes tens of thousands of lines a second. */
static json_t *program(void)
{
	static json_t *member;

	if (!member)
		member = json_pack("{s:s, s:s}", "name", PACKAGE_NAME, "version", PACKAGE_VERSION);
	return member;
}

static json_t *operating_system(void)
{
	static json_t *member;
	struct utsname system;

	if (!member && uname(&system) == 0)
		member = json_pack("{s:s, s:s}", "os", system.sysname, "architecture", system.machine);
	return member;
}

static json_t *timestamp(int64_t seconds)
{
	static json_t *member;
	static time_t member_time;
	char text[64] = "";
	struct tm utc;

	if (!member || member_time != seconds) {
		member_time = seconds;
		if (gmtime_r(&member_time, &utc))
			strftime(text, sizeof(text), "%Y-%m-%d %H:%M:%S", &utc);
		json_decref(member);
		member = json_string(text);
	}
	return member;
}

/* A new line for exponent p: the fields, less the store's own notes, between the exponent and the fields that every
 * line has. time is in seconds since 1970. */
static json_t *result_line(uint64_t p, json_t *fields, int64_t time)
{
	json_t *line = json_object(), *value;
	const char *key;

	json_object_set_new_nocheck(line, "exponent", json_integer((json_int_t)p));
	json_object_foreach(fields, key, value)
		if (strcmp(key, "time") != 0 && strcmp(key, "job") != 0 && strcmp(key, "run") != 0 &&
		    strcmp(key, "own_job") != 0)
			json_object_set_nocheck(line, key, value);
	result_stamp(line, time);
	return line;
}

void result_stamp(json_t *line, int64_t time)
{
	json_object_set_nocheck(line, "program", program());
	json_object_set_nocheck(line, "timestamp", timestamp(time));
	json_object_set_nocheck(line, "os", operating_system());
}

static uLong crc_of_text(uLong crc, const char *text)
{
	return crc32_z(crc, (const Bytef *)text, strlen(text));
}

/* GIMPS's CRC-32 over exponent;TF;factors;known-factors;bitlo;bithi;rangecomplete;fft-length;errors;name;version;
 * kernel;details;os;architecture;timestamp, where what a line lacks is empty. */
void result_add_trial_checksum(json_t *line)
{
	const json_t *factor;
	char text[512];
	size_t index;

	snprintf(text, sizeof(text), "%lld;TF;", json_integer_value(json_object_get(line, "exponent")));

	uLong crc = crc_of_text(0, text);

	json_array_foreach(json_object_get(line, "factors"), index, factor)
		crc = crc_of_text(crc_of_text(crc, index > 0 ? "," : ""), json_string_value(factor));
	snprintf(text, sizeof(text), ";;%lld;%lld;1;;;" PACKAGE_NAME ";" PACKAGE_VERSION ";;;%s;%s;%s",
		 json_integer_value(json_object_get(line, "bitlo")), json_integer_value(json_object_get(line, "bithi")),
		 json_text_at(operating_system(), "os"), json_text_at(operating_system(), "architecture"),
		 json_text_at(line, "timestamp"));
	snprintf(text, sizeof(text), "%08lX", crc_of_text(crc, text));
	json_object_set_new_nocheck(line, "checksum", json_pack("{s:i, s:s}", "version", 1, "checksum", text));
}

json_t *result_of_outcome(const struct facts *facts, json_t *outcome)
{
	json_t *line = result_line(facts->exponent, outcome, json_integer_value(json_object_get(outcome, "time")));

	if (!outcome_is_disputed(facts, outcome))
		return line;
	json_object_set_new(line, "disputed", json_true());
	if (outcome_is_confirmed(facts, outcome))
		json_object_set_new(line, "confirmed", json_true());
	return line;
}

static bool is_listed(const json_t *factor, const json_t *lines)
{
	const json_t *line, *listed;
	size_t i, j;

	json_array_foreach(lines, i, line)
		json_array_foreach(json_object_get(line, "factors"), j, listed)
			if (json_equal(factor, listed))
				return true;
	return false;
}

static json_t *divisor_line(uint64_t p, json_t *factors, int64_t time)
{
	json_t *line = json_pack("{s:I, s:s, s:s, s:o}", "exponent", (json_int_t)p, "worktype", "divisor", "status",
				 "F", "factors", factors);

	result_stamp(line, time);
	return line;
}

json_t *result_of_divisor(uint64_t p, u128 q, int64_t time)
{
	return divisor_line(p, json_pack("[s]", u128_text(q).digits), time);
}

void results_add_other_factors(const struct facts *facts, json_t *lines)
{
	json_t *others = json_array();

	VECTOR_FOREACH(factor, &facts->factors) {
		json_t *digits = json_of_mpz(factor->value);

		if (!factor->composite && !is_listed(digits, lines))
			json_array_append(others, digits);
		json_decref(digits);
	}
	if (json_array_size(others) > 0)
		json_array_append_new(
			lines, divisor_line(facts->exponent, json_incref(others), facts->trial_time ?: time(NULL)));
	json_decref(others);
}

json_t *results_of_facts(const struct facts *facts)
{
	json_t *lines = json_array(), *outcome;
	size_t index;

	trial_all_results(facts, lines);
	json_array_foreach(facts->outcomes, index, outcome)
		json_array_append_new(lines, result_of_outcome(facts, outcome));
	results_add_other_factors(facts, lines);
	return lines;
}

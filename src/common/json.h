/* json.h - short ways to read and write JSON with jansson. */
#pragma once
#include <gmp.h>
#include <jansson.h>

#include "common/bytes.h"

/* Appends the value on one line, with its newline. */
void buffer_add_json_line(byte_buffer *buffer, const json_t *value);
void json_print_line(FILE *out, const json_t *value);
void json_print_new(FILE *out, json_t *value); /* Takes the reference. */

/* A JSON string of any bytes: if they are not UTF-8, those outside ASCII become '?'. */
json_t *json_lossy_string(const char *text);

/* A decimal string. */
json_t *json_of_mpz(const mpz_t number);

bool json_array_has(const json_t *array, const json_t *value);

/* A member that is a string; "" if it is missing. */
static inline const char *json_text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

/* Members that are numbers; 0 if they are missing. */
static inline uint64_t json_count_at(const json_t *object, const char *key)
{
	return (uint64_t)json_integer_value(json_object_get(object, key));
}

static inline double json_real_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

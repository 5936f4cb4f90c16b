#include "common/json.h"

static int add_piece(const char *piece, size_t size, void *buffer)
{
	buffer_add(buffer, piece, size);
	return 0;
}

void buffer_add_json_line(byte_buffer *buffer, const json_t *value)
{
	json_dump_callback(value, add_piece, buffer, JSON_COMPACT | JSON_REAL_PRECISION(15));
	buffer_add(buffer, "\n", 1);
}

json_t *json_lossy_string(const char *text)
{
	json_t *string = json_string(text);

	if (string)
		return string;

	char *ascii = xstrdup(text);

	for (char *c = ascii; *c; c++)
		if (*c & 0x80)
			*c = '?';
	string = json_string(ascii);
	free(ascii);
	return string;
}

json_t *json_of_mpz(const mpz_t number)
{
	char *digits = xcalloc(mpz_sizeinbase(number, 10) + 2, 1);
	json_t *string = json_string_nocheck(mpz_get_str(digits, 10, number));

	free(digits);
	return string;
}

void json_print_line(FILE *out, const json_t *value)
{
	byte_buffer text = { 0 };

	buffer_reserve(&text, 512);
	buffer_add_json_line(&text, value);
	fwrite(text.items, 1, text.count, out);
	vector_free(&text);
}

void json_print_new(FILE *out, json_t *value)
{
	json_print_line(out, value);
	json_decref(value);
}

bool json_array_has(const json_t *array, const json_t *value)
{
	for (size_t i = 0; i < json_array_size(array); i++)
		if (json_equal(json_array_get(array, i), value))
			return true;
	return false;
}

#include "common/number.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/failure.h"
#include "common/wide.h"

#define DIGITS "0123456789"

enum { NUMBER_CHARS_MAX = 120, POWER_MAX = 1000 }; /* both far past 2^128; they bound the work on hostile input */

bool number_is_grouped(const char *text)
{
	const size_t head = strspn(text, DIGITS);
	const char mark = text[head];

	if (head < 1 || head > 3 || *text == '0' || !mark || !strchr(",.' ", mark))
		return false;
	for (text += head; *text == mark; text += 4)
		if (strspn(text + 1, DIGITS) != 3)
			return false;
	return *text == '\0';
}

/* Appends digits, with single underscores between them, to value. Returns how many there were. */
static unsigned read_digits(const char **cursor, mpz_t value)
{
	unsigned count = 0;

	for (; isdigit((unsigned char)**cursor); count++) {
		mpz_mul_ui(value, value, 10);
		mpz_add_ui(value, value, *(*cursor)++ - '0');
		if (**cursor == '_' && isdigit((unsigned char)(*cursor)[1]))
			++*cursor;
	}
	return count;
}

static bool read_power(const char **cursor, unsigned long *ret)
{
	char *end;

	if (!isdigit((unsigned char)**cursor))
		return false;

	const unsigned long power = strtoul(*cursor, &end, 10);

	*ret = MIN(power, POWER_MAX);
	*cursor = end;
	return true;
}

/* What follows "BASE^": a power, and perhaps an offset. */
static bool read_raised(const char *text, mpz_t value, mpz_t scratch)
{
	unsigned long power;

	if (!read_power(&text, &power))
		return false;
	mpz_pow_ui(value, value, power);
	if (*text == '+' || *text == '-') {
		const bool minus = *text++ == '-';

		if (!read_digits(&text, scratch))
			return false;
		(minus ? mpz_sub : mpz_add)(value, value, scratch);
	}
	return *text == '\0' && mpz_sgn(value) >= 0;
}

/* What follows the first digits otherwise: decimals and a scale, which together must leave a whole number. */
static bool read_scaled(const char *text, mpz_t value, mpz_t scratch)
{
	static const char suffixes[] = "KMGT";
	unsigned long decimals = 0, zeros = 0;

	if (*text == '.') {
		text++;
		decimals = read_digits(&text, value);
	}

	const char *suffix = *text ? strchr(suffixes, toupper((unsigned char)*text)) : NULL;

	if (suffix) {
		zeros = 3 * (suffix - suffixes + 1);
		text++;
	} else if (toupper((unsigned char)*text) == 'E') {
		text += text[1] == '+' ? 2 : 1;
		if (!read_power(&text, &zeros))
			return false;
	}
	mpz_ui_pow_ui(scratch, 10, zeros);
	mpz_mul(value, value, scratch);
	mpz_ui_pow_ui(scratch, 10, decimals);
	mpz_tdiv_qr(value, scratch, value, scratch);
	return *text == '\0' && mpz_sgn(scratch) == 0;
}

static bool read_number(const char *text, mpz_t value, mpz_t scratch)
{
	const bool grouped = number_is_grouped(text);

	if (strlen(text) > NUMBER_CHARS_MAX || !read_digits(&text, value))
		return false;
	while (grouped && *text) {
		text++;
		read_digits(&text, value);
	}
	return *text == '^' ? read_raised(text + 1, value, scratch) : read_scaled(text, value, scratch);
}

int number_parse(const char *text, u128 *ret)
{
	mpz_t value, scratch;
	int rc = 0;

	mpz_inits(value, scratch, NULL);
	if (!read_number(text, value, scratch))
		rc = fail(-EINVAL, "'%.60s' is not a whole number", text);
	else if (mpz_sizeinbase(value, 2) > 128)
		rc = fail(-ERANGE, "%.60s is too large: numbers must be below 2^128", text);
	else
		*ret = u128_from_mpz(value);
	mpz_clears(value, scratch, NULL);
	return rc;
}

int number_parse_range(const char *text, u128 *low, u128 *high, bool *is_range)
{
	const char *dots = strstr(text, "..");
	char *first = xasprintf("%.*s", dots ? (int)(dots - text) : -1, text);
	int rc = number_parse(first, low);

	free(first);
	*is_range = dots;
	if (rc == 0)
		rc = number_parse(dots ? dots + 2 : text, high);
	if (rc == 0 && *low > *high)
		rc = fail(-EINVAL, "the range %.100s ends before it begins", text);
	return rc;
}

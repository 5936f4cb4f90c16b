#include "config/prepare.h"

#include <ctype.h>

#include "common/bytes.h"
#include "common/failure.h"

#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* libconfig takes quadratic time in the keys of a group, and recurses into brackets. */
enum { KEYS_MAX = 1000, DEPTH_MAX = 8 };

struct scan {
	const char *next;
	byte_buffer out;
	size_t gap; /* 1 + the place in out of the last token if it was a comma, or of a blank behind it if a string */
	bool after_string;
	unsigned keys, depth;
};

static int copy(struct scan *scan, size_t length)
{
	buffer_add(&scan->out, scan->next, length);
	scan->next += length;
	return 0;
}

static int scan_string(struct scan *scan)
{
	size_t length = 1;

	if (scan->after_string)
		return fail(-EINVAL, "a comma is missing between two strings");
	for (; scan->next[length] != '"'; length++) {
		if (scan->next[length] == '\\' && scan->next[length + 1])
			length++;
		if (!scan->next[length] || scan->next[length] == '\n')
			return fail(-EINVAL, "this string has no closing quote");
	}
	copy(scan, length + 1);
	buffer_add(&scan->out, " ", 1);
	return 0;
}

static int scan_number(struct scan *scan)
{
	const char *number = scan->next;
	const size_t digits = strspn(number, DIGITS), length = strspn(number, DIGITS LETTERS "._^+-");
	char *end;

	(void)strtod(number, &end);
	if (end == number + length && length > digits && !memchr(number, 'x', length) && !memchr(number, 'X', length))
		return copy(scan, length);
	if (digits + strspn(number + digits, "L") != length)
		return fail(-EINVAL, "'%.*s' is not a decimal number; put a job in quotes", (int)MIN(length, 40),
			    number);
	if (*number == '0' && digits > 1)
		return fail(-EINVAL, "'%.*s' begins with 0, and could be meant as octal", (int)MIN(length, 40), number);
	errno = 0;
	(void)strtoll(number, NULL, 10);
	if (errno == ERANGE)
		return fail(-EINVAL, "'%.*s' is too large: numbers must be below 2^63", (int)MIN(length, 40), number);
	copy(scan, digits);
	buffer_add(&scan->out, "L", 1);
	scan->next = number + length;
	return 0;
}

static int scan_token(struct scan *scan)
{
	const char first = *scan->next;

	if (first == '"')
		return scan_string(scan);
	if (first == '@')
		return fail(-EINVAL, "@include is not supported; a job can name a file, as in \"search @FILE\"");
	if (isdigit((unsigned char)first) || first == '.')
		return scan_number(scan);
	if (isalpha((unsigned char)first) && ++scan->keys > KEYS_MAX)
		return fail(-EINVAL, "more than %d keys", KEYS_MAX);
	if (isalpha((unsigned char)first))
		return copy(scan, strspn(scan->next, LETTERS DIGITS "_-*"));
	if (strchr("[({", first) && ++scan->depth > DEPTH_MAX)
		return fail(-EINVAL, "brackets are nested too deeply");
	if (strchr("])}", first) && scan->depth > 0)
		scan->depth--;
	copy(scan, 1);
	if (first == '[' || first == ']') /* An array takes one type only; a list takes jobs and bare exponents. */
		scan->out.items[scan->out.count - 1] = first == '[' ? '(' : ')';
	return 0;
}

/* Moves the token that was just copied into the gap. A closing bracket so replaces a comma, which libconfig would
 * refuse. And a string gets its own line number, where libconfig gives it that of the next token. */
static void fill_gap(struct scan *scan)
{
	char *token = &scan->out.items[scan->out.count - 1];

	scan->out.items[scan->gap - 1] = *token;
	*token = ' ';
}

static int scan_next(struct scan *scan)
{
	const char *next = scan->next;

	if (isspace((unsigned char)*next))
		return copy(scan, 1);
	if (*next == '#' || strncmp(next, "//", 2) == 0)
		return copy(scan, strcspn(next, "\n"));
	if (strncmp(next, "/*", 2) == 0) {
		const char *end = strstr(next + 2, "*/");

		return end ? copy(scan, end + 2 - next) : fail(-EINVAL, "this comment is never closed");
	}

	const int rc = scan_token(scan);
	const bool moves = rc == 0 && scan->gap && (strchr("])", *next) || (*next == ',' && scan->after_string));

	if (moves)
		fill_gap(scan);
	if (!moves || *next != ',')
		scan->gap = strchr(",\"", *next) ? scan->out.count : 0;
	scan->after_string = *next == '"';
	return rc;
}

int config_prepare(const char *text, char **ret, unsigned *ret_line)
{
	struct scan scan = { .next = text };
	int rc = 0;

	while (*scan.next && rc == 0)
		rc = scan_next(&scan);
	if (rc < 0) {
		*ret_line = 1;
		for (const char *c = text; c < scan.next; c++)
			*ret_line += *c == '\n';
		vector_free(&scan.out);
		return rc;
	}
	buffer_add(&scan.out, "\n", sizeof("\n"));
	*ret = scan.out.items;
	return 0;
}

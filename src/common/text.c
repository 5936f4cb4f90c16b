#include "common/text.h"

#include <ctype.h>
#include <iconv.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/failure.h"
#include "common/file.h"

/* Windows calls this "Unicode", and PowerShell writes it by default. */
static bool convert_utf16(char **data, size_t *size)
{
	size_t room = 2 * *size; /* two bytes become three at most */
	char *converted = xcalloc(room + 1, 1), *in = *data, *out = converted;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	const bool whole = (intptr_t)converter != -1 && iconv(converter, &in, size, &out, &room) != (size_t)-1;

	if ((intptr_t)converter != -1)
		iconv_close(converter);
	free(*data);
	*data = converted;
	*size = out - converted;
	return whole;
}

void text_simplify(char *text)
{
	static const struct {
		const char *from, *to;
	} plain[] = { { "\r\n", "\n" },  { "\r", "\n" },     { "\ufeff", "" },   { "\u00a0", " " },
		      { "\u202f", " " }, { "\u201c", "\"" }, { "\u201d", "\"" }, { "\x1a", "" } };
	char *out = text;

	for (const char *in = text; *in;) {
		size_t i = isprint((unsigned char)*in) ? ARRAY_LENGTH(plain) : 0;

		while (i < ARRAY_LENGTH(plain) && strncmp(in, plain[i].from, strlen(plain[i].from)) != 0)
			i++;
		if (i == ARRAY_LENGTH(plain)) {
			*out++ = *in++;
		} else {
			out = mempcpy(out, plain[i].to, strlen(plain[i].to));
			in += strlen(plain[i].from);
		}
	}
	*out = '\0';
}

int text_read_file(const char *path, size_t limit, char **ret)
{
	char *text;
	size_t size;
	const int rc = file_read(path, limit, &text, &size);

	if (rc < 0)
		return rc;

	const bool utf16 = strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0;

	if ((utf16 && !convert_utf16(&text, &size)) || strlen(text) != size) {
		free(text);
		return fail(-EINVAL, "%s is not plain text: save it as UTF-8", path);
	}
	text_simplify(text);
	*ret = text;
	return 0;
}

char *text_defuse(char *text)
{
	for (unsigned char *c = (unsigned char *)text; *c; c++)
		if (*c < ' ' || *c == 0x7f)
			*c = *c == '\n' || *c == '\t' ? ' ' : '?';
		else if (*c == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0) /* the second set of them, in UTF-8 */
			c[0] = c[1] = '?';
	return text;
}

void text_print_line(FILE *out, const char *format, ...)
{
	va_list arguments;
	char *line;

	va_start(arguments, format);
	if (vasprintf(&line, format, arguments) < 0)
		abort();
	va_end(arguments);
	fprintf(out, "%s\n", text_defuse(line));
	free(line);
}

char *text_trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
		*--end = '\0';
	return text;
}

char *text_strip_comment(char *line)
{
	bool quoted = false;

	for (char *c = line; *c; quoted ^= *c++ == '"')
		if (!quoted && (c == line || isspace((unsigned char)c[-1])) &&
		    (*c == '#' || strncmp(c, "//", 2) == 0 || strncmp(c, "\\\\", 2) == 0)) {
			*c = '\0';
			break;
		}
	return text_trim(line);
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

unsigned text_distance(const char *a, const char *b)
{
	enum { LETTERS = 40 };
	const size_t rows = strnlen(a, LETTERS), columns = strnlen(b, LETTERS);
	unsigned cost[LETTERS + 1][LETTERS + 1];

	for (size_t i = 0; i <= rows; i++)
		for (size_t j = 0; j <= columns; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}
			cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
					 cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
				cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	return cost[rows][columns];
}

struct short_text text_duration(double seconds)
{
	const double minute = 60, hour = 60 * minute, day = 24 * hour, year = 365.25 * day;
	struct short_text ret;

	if (seconds >= year)
		snprintf(ret.text, sizeof(ret.text), "%.3g years", seconds / year);
	else if (seconds >= day)
		snprintf(ret.text, sizeof(ret.text), "%.0f d %.0f h", floor(seconds / day),
			 floor(fmod(seconds, day) / hour));
	else if (seconds >= hour)
		snprintf(ret.text, sizeof(ret.text), "%.0f h %.0f min", floor(seconds / hour),
			 floor(fmod(seconds, hour) / minute));
	else if (seconds >= minute)
		snprintf(ret.text, sizeof(ret.text), "%.0f min %.0f s", floor(seconds / minute),
			 floor(fmod(seconds, minute)));
	else
		snprintf(ret.text, sizeof(ret.text), "%.*f s", seconds < 10, seconds);
	return ret;
}

struct short_text text_abbreviate(const char *text)
{
	struct short_text ret;
	const size_t room = sizeof(ret.text) - 1;

	if (strnlen(text, room + 1) > room)
		snprintf(ret.text, sizeof(ret.text), "%.*s...", (int)room - 3, text);
	else
		snprintf(ret.text, sizeof(ret.text), "%s", text);
	return ret;
}

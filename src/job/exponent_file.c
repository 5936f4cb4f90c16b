#include "job/exponent_file.h"

#include <ctype.h>
#include <strings.h>

#include "common/failure.h"
#include "common/log.h"
#include "common/number.h"
#include "common/text.h"
#include "job/job.h"

#define SEPARATORS "\t;,|"

struct table {
	const char *noun;
	bool in_data;
	char separator; /* 0 until a header has named the exponents' column */
	size_t column, columns;
	char other_separator; /* of a header whose columns are not understood */
};

/* Cuts the next cell off *rest, without its quotes; *rest is NULL after the last. */
static char *next_cell(char **rest, char separator)
{
	char *cell = *rest, *out = cell, *in = cell;
	bool quoted = false;

	for (; *in && (quoted || *in != separator); in++)
		if (*in == '"')
			quoted = !quoted;
		else
			*out++ = *in;
	*rest = *in ? in + 1 : NULL;
	*out = '\0';
	return text_trim(cell);
}

static bool begins_with_number(const char *text)
{
	text += strspn(text, " \t,;\"'=-");
	return isdigit((unsigned char)text[toupper((unsigned char)*text) == 'M']);
}

static bool find_column(struct table *table, const char *line, char separator)
{
	char *copy = xstrdup(line), *rest = copy;
	size_t columns = 0, found = SIZE_MAX;

	for (; rest; columns++) {
		const char *cell = next_cell(&rest, separator);

		if (strncasecmp(cell, table->noun, strlen(table->noun)) == 0 || strcasecmp(cell, "p") == 0)
			found = MIN(found, columns);
	}
	if (found < columns)
		*table = (struct table){ table->noun, .separator = separator, .column = found, .columns = columns };
	free(copy);
	return found < columns;
}

static bool has_second_cell(const char *line, char separator)
{
	char *copy = xstrdup(line), *rest = copy;
	unsigned cells = 0;

	while (rest)
		cells += *next_cell(&rest, separator) != '\0';
	free(copy);
	return cells > 1;
}

static void read_title(struct table *table, const char *line)
{
	const char *cut = strpbrk(line, SEPARATORS);

	for (const char *separator = SEPARATORS; *separator; separator++)
		if (strchr(line, *separator) && find_column(table, line, *separator))
			return;
	if (strpbrk(line, "0123456789"))
		log_info("taking '%s' for a title", text_abbreviate(line).text);
	table->other_separator = cut && has_second_cell(line, *cut) ? *cut : '\0';
}

/* Spreadsheets mark a number that is to stay text as '127 or ="127". */
static int add_cell(struct item_sink *sink, const char *cell)
{
	return sink_add_word(sink, cell + strspn(cell, "'="));
}

/* In a row that is longer than its header, the cells may have moved, or all be meant. */
static int read_column(const struct table *table, char *line, struct item_sink *sink)
{
	const char *cell = "";

	for (size_t column = 0; line; column++) {
		const char *next = next_cell(&line, table->separator);

		if (column >= table->columns && *next)
			return fail(
				-EINVAL,
				"it has more cells than the %zu of the header; put quotes round any that holds a '%c'",
				table->columns, table->separator);
		cell = column == table->column ? next : cell;
	}
	return *cell ? add_cell(sink, cell)
		     : fail(-EINVAL, "column %zu, of the %ss, is empty", table->column + 1, table->noun);
}

static int read_list(char *line, struct item_sink *sink)
{
	int rc = 0;

	/* A blank keeps "1,279","2,203" apart once the quotes are gone. */
	for (char *c = line; *c; c++)
		if (*c == '\t' || *c == ';' || (*c == ',' && (c[1] == '"' || (c > line && c[-1] == '"'))))
			*c = ' ';
	while (line && rc == 0)
		rc = add_cell(sink, next_cell(&line, ' '));
	return rc;
}

static int read_line(struct table *table, char *line, struct item_sink *sink)
{
	const char *content = line + strspn(line, " \t,;\"|");

	if (!*content || *content == '#' || strncmp(content, "//", 2) == 0)
		return 0;
	table->in_data |= begins_with_number(line) || (table->separator && strpbrk(line, "0123456789"));
	if (!table->in_data) {
		read_title(table, line);
		return 0;
	}
	if (!table->separator && table->other_separator && has_second_cell(line, table->other_separator) &&
	    !number_is_grouped(text_trim(line)))
		return fail(-EINVAL, "it is unclear which column holds the %ss: head that one '%s'", table->noun,
			    table->noun);
	return table->separator ? read_column(table, line, sink) : read_list(text_strip_comment(line), sink);
}

/* Cuts the next row off *rest, and counts its lines. A cell in quotes may hold line ends. */
static char *next_row(const struct table *table, char **rest, size_t *lines)
{
	char *row = *rest, *c = row;

	for (*lines = 1; *c && *c != '\n'; c++) {
		char *end = table->separator && *c == '"' && (c == row || c[-1] == table->separator)
				    ? strchr(c + 1, '"')
				    : NULL;

		while (end && end[1] == '"')
			end = strchr(end + 2, '"');
		if (end && (end[1] == table->separator || end[1] == '\n' || !end[1]))
			while (c < end)
				*lines += *++c == '\n';
	}
	*rest = *c ? c + 1 : NULL;
	*c = '\0';
	return row;
}

int sink_add_file(struct item_sink *sink, const char *path)
{
	const size_t count_before = sink->count;
	struct table table = { sink->noun };
	char *text;
	int rc = text_read_file(path, JOB_TEXT_MAX, &text);

	if (rc < 0)
		return rc;

	char *rest = text;

	for (size_t number = 1, lines; rest && rc == 0; number += lines)
		if (read_line(&table, next_row(&table, &rest, &lines), sink) < 0)
			rc = fail_within(-EINVAL, "%s, line %zu", path, number);
	free(text);
	if (rc == 0 && sink->count == count_before)
		rc = fail(-EINVAL, "%s holds no %s; in a table, head their column '%s'", path, sink->noun, sink->noun);
	return rc;
}

/* text.h - text as people save and type it. */
#pragma once
#include "common/util.h"

/* Reads a file of at most limit bytes ("-" is standard input) as UTF-8, or as UTF-16 if its byte order mark says so.
 * *ret has no such mark, \n for every line end and plain spaces for no-break ones. The caller frees it. */
int text_read_file(const char *path, size_t limit, char **ret);

/* Makes those changes to marks, line ends and spaces, in place. */
void text_simplify(char *text);

/* Replaces control characters in place, so that the text can neither begin a line nor steer a terminal. */
char *text_defuse(char *text);
/* Prints such a text, and a newline. */
void text_print_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Cuts the blanks off both ends, in place. */
char *text_trim(char *text);

/* Cuts off a comment that begins with #, // or \\ at the start or after a blank, outside quotes; then trims. */
char *text_strip_comment(char *line);

/* The least number of letters to add, drop, change or swap to turn one word into the other, ignoring case. Only the
 * first 40 letters count. */
unsigned text_distance(const char *a, const char *b);

/* Returned by value, so that the text can stand in an argument list. */
struct short_text {
	char text[64];
};

/* As "0.4 s", "12 min 3 s" or "3 d 4 h". */
struct short_text text_duration(double seconds);
/* The head of a long text, and "...". */
struct short_text text_abbreviate(const char *text);

/* result_text.h - result lines for people. */
#pragma once
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

enum { PERFECT_DIGITS_SHOWN = 80 }; /* A longer perfect number is given as a formula. */

/* One line without its newline; the caller frees it. */
char *result_text(const json_t *line);

/* Writes the line as text or as JSON. A string holds lines that are written out already. */
void result_print(FILE *out, const json_t *line, bool as_json);

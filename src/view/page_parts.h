/* page_parts.h - what the files that write the report share. */
#pragma once
#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "common/text.h"

/* Writes text so that it stays text, in an element or in a quoted attribute. */
void html_print_text(FILE *out, const char *text);
/* As 1,234,567. */
struct short_text html_count(uint64_t count);

void chart_coverage(FILE *out, const json_t *columns);
void chart_factors(FILE *out, const json_t *levels);
void chart_throughput(FILE *out, const json_t *history);

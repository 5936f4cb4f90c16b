/* page.h - the report: one HTML page that needs no other file and no script. */
#pragma once
#include <jansson.h>
#include <stdio.h>

/* report is the reply to "survey": the members of survey.h, and "status" and "jobs". */
void page_print(FILE *out, const json_t *report);

/* exponent_file.h - @FILE: exponents typed into a file, or a column saved from a spreadsheet. */
#pragma once
#include "job/exponents.h"

/* Lines above the data are titles. If one of them names several columns, only the column headed "exponent" or "p" is
 * read. A failure names the line. */
int exponent_set_add_file(exponent_set *set, const char *path);

/* exponent_file.h - @FILE: exponents typed into a file, or a column saved from a spreadsheet. */
#pragma once
#include "job/exponents.h"

/* Lines above the data are titles. If one of them names several columns, only the column headed "p" or with the sink's
 * noun is read. A failure names the line. */
int sink_add_file(struct item_sink *sink, const char *path);

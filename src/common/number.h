/* number.h - whole numbers as people write them. Nothing is ever rounded or wrapped. */
#pragma once
#include "common/util.h"

/* Reads 1200, 1_200, 1,200 (also grouped by . ' or a space), 1200.0, 1.2K, 140M, 1e6, 10^9 or 2^64-1.
 * -EINVAL if text is none of these; -ERANGE from 2^128 on. */
int number_parse(const char *text, u128 *ret);

/* Reads LOW..HIGH, or one number into both, and tells which. */
int number_parse_range(const char *text, u128 *low, u128 *high, bool *is_range);

/* Whether text is digits grouped in thousands, as in 136,279,841. */
bool number_is_grouped(const char *text);

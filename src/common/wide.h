/* wide.h - 128-bit numbers to and from GMP and decimal text. */
#pragma once
#include <gmp.h>

#include "common/util.h"

/* Returned by value, so that u128_text(n).digits can stand in an argument list. */
struct u128_text {
	char digits[40];
};

struct u128_text u128_text(u128 value);
/* Writes the digits, 39 at most, without a NUL, and returns their end. It needs room for 8 in any case. */
char *u128_write(char *out, u128 value);
/* Reads decimal digits and nothing else; false if text is NULL, is not that, or passes 2^128 - 1. */
bool u128_from_text(const char *text, u128 *ret);

void u128_to_mpz(mpz_t ret, u128 value);
/* 0 <= value < 2^128. */
u128 u128_from_mpz(const mpz_t value);

/* 0 for 0, else floor(log2(value)) + 1. */
unsigned u128_bit_length(u128 value);

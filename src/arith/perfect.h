/* perfect.h - the number 2^(p-1) * (2^p - 1), which is perfect when 2^p - 1 is prime. 2 <= p < 2^32. */
#pragma once
#include <stdint.h>
#include <stdio.h>

uint64_t perfect_number_digits(uint64_t p);
/* In decimal, without a newline. */
void perfect_number_print(FILE *out, uint64_t p);

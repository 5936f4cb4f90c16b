/* curves.h - Lenstra's elliptic-curve method for numbers of two words. */
#pragma once
#include "common/util.h"

/* A proper divisor of an odd composite number above 2^64 that is no perfect power and has no prime under 2^10. */
u128 curves_find_divisor(u128 number);

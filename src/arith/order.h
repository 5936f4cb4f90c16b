/* order.h - the multiplicative order of 2 modulo an odd number: the least e >= 1 with 2^e = 1. */
#pragma once
#include "common/util.h"

u128 order_of_u128(u128 number);

/* Checks a claim with GMP's powers. */
bool order_is_right(u128 number, u128 order);

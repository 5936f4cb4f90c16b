/* power.h - powers of any residue, on a machine with one lane. */
#pragma once
#include "square/machine.h"

/* The prepared powers b, b^3, ... b^(2^window - 1) of a base b, in consecutive registers. */
struct power_table {
	struct machine *machine;
	unsigned first, window;
	unsigned scratch; /* one more register, used only while the table is filled */
};

#define POWER_TABLE_REGISTERS(window) (1U << ((window)-1))

/* Fills the table from the base, which is in its first register. */
int power_table_fill(struct power_table table);

/* x = x^(2^count) * b^(digits mod 2^count), by sliding windows. */
int power_continue(struct power_table table, unsigned x, uint32_t count, const mpz_t digits);

/* dst = src^exponent, for an exponent >= 0. dst may be src. Fills the table itself. */
int power_raise(struct power_table table, unsigned dst, unsigned src, const mpz_t exponent);

int register_set_one(struct machine *machine, unsigned reg);

/* power.h - powers of any residue, on a machine with one lane. */
#pragma once
#include "square/machine.h"

/* The prepared powers b, b^3, ... b^(2^window - 1) of a base b, in consecutive registers. */
struct power_table {
	struct machine *machine;
	unsigned first, window;
};

#define POWER_TABLE_REGISTERS(window) (1U << ((window)-1))

/* Fills the table from the base, which is in its first register. scratch is used if the window is above 1. */
int power_table_fill(struct power_table table, unsigned scratch);

/* x = x^(2^count) * b^(digits mod 2^count), by sliding windows. */
int power_continue(struct power_table table, unsigned x, uint32_t count, const mpz_t digits);

/* x = b^exponent. */
int power_raise(struct power_table table, unsigned x, const mpz_t exponent);

/* Sets every lane of a register, whatever it held, to a small value. */
int register_set(struct machine *machine, size_t lanes, unsigned reg, unsigned long value);

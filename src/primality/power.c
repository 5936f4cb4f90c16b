#include "primality/power.h"

#include "common/util.h"

int power_table_fill(struct power_table table)
{
	const unsigned scratch = table.scratch;
	const unsigned end = table.first + POWER_TABLE_REGISTERS(table.window);
	struct machine *machine = table.machine;
	int rc = 0;

	if (table.window > 1)
		rc = machine_copy(machine, scratch, table.first) ?: machine_multiply(machine, scratch, scratch);
	for (unsigned reg = table.first + 1; reg < end && rc == 0; reg++)
		rc = machine_copy(machine, reg, reg - 1) ?: machine_multiply(machine, reg, scratch);
	for (unsigned reg = table.first; reg < end && rc == 0; reg++)
		rc = machine_prepare(machine, reg, reg);
	return rc;
}

int power_continue(struct power_table table, unsigned x, uint32_t count, const mpz_t digits)
{
	uint32_t owed = 0; /* squarings, which are cheaper in runs */
	int rc = 0;

	while (count > 0 && rc == 0) {
		if (!mpz_tstbit(digits, count - 1)) {
			count--;
			owed++;
			continue;
		}

		const uint32_t low = mpz_scan1(digits, count - MIN(count, table.window));
		unsigned odd = 0;

		for (; count > low; count--, owed++)
			odd = 2 * odd + mpz_tstbit(digits, count - 1);
		rc = machine_square(table.machine, x, &owed)
			     ?: machine_multiply(table.machine, x, table.first + odd / 2);
		owed = 0;
	}
	return rc == 0 && owed > 0 ? machine_square(table.machine, x, &owed) : rc;
}

int power_raise(struct power_table table, unsigned dst, unsigned src, const mpz_t exponent)
{
	if (mpz_sgn(exponent) == 0)
		return register_set_one(table.machine, dst);

	int rc = machine_copy(table.machine, table.first, src) ?: machine_copy(table.machine, dst, src);

	rc = rc ?: power_table_fill(table);
	return rc ?: power_continue(table, dst, mpz_sizeinbase(exponent, 2) - 1, exponent);
}

int register_set_one(struct machine *machine, unsigned reg)
{
	mpz_t one;

	return machine_load(machine, reg, 0, mpz_roinit_n(one, &(mp_limb_t){ 1 }, 1));
}

#include "arith/candidates.h"
#include "trial/trial.h"

/* The level below 2^b earns rate * 2^(b - 48) * 1680 / p and holds 2^(b - 2) / p values of k. */
#define CREDIT_PER_K(rate) ((rate)*1680 * 0x1p-46)

double trial_ghz_days(uint64_t p, u128 k_begin, u128 k_end)
{
	const u128 k_62 = CLAMP(first_k_from_bits(p, 62), k_begin, k_end);
	const u128 k_64 = CLAMP(first_k_from_bits(p, 64), k_begin, k_end);

	return (double)(k_62 - k_begin) * CREDIT_PER_K(0.011160) + (double)(k_64 - k_62) * CREDIT_PER_K(0.017832) +
	       (double)(k_end - k_64) * CREDIT_PER_K(0.016968);
}

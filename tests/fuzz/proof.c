#include "fuzz/fuzz.h"
#include "primality/proof_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct challenges challenges = { 0 };
	struct proof proof;
	mpz_t residue;

	if (proof_read(fuzz_file(data, size), &proof) < 0)
		return 0;
	mpz_init(residue);
	for (unsigned i = 0; i < proof.power; i++) {
		proof_residue(&proof, i + 1, residue);
		challenges_next(&challenges, &proof);
	}
	mpz_clear(residue);
	proof_clear(&proof);
	return 0;
}

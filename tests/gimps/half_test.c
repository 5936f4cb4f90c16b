/* Usage: half_test prp|ll P K POWER
 * Leaves in the working directory what PRPLL has saved after K iterations, computed from the definitions with GMP. K is
 * a multiple of the block length, 1000. */
#include <endian.h>
#include <gmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { BLOCK = 1000 };

static void save(const char *name, const char *header, unsigned long p, const mpz_t value)
{
	const size_t size = (p + 31) / 32 * 4;
	unsigned char *bytes = calloc(size, 1);
	FILE *file = fopen(name, "w");

	if (!bytes || !file)
		abort();
	mpz_export(bytes, NULL, -1, 1, 0, 0, value);
	fputs(header, file);
	fwrite(&(uint32_t){ htole32(crc32(0, bytes, size)) }, sizeof(uint32_t), 1, file);
	fwrite(bytes, 1, size, file);
	fclose(file);
	free(bytes);
}

/* Whether k is a sum of some of the first halves of p, each rounded up. */
static bool is_point(unsigned long p, unsigned long power, unsigned long k)
{
	for (unsigned long span = (p + 1) / 2; power > 0; power--, span = (span + 1) / 2)
		k -= k >= span ? span : 0;
	return k == 0;
}

int main(int argc, char **argv)
{
	if (argc != 5)
		return 2;

	const bool is_ll = strcmp(argv[1], "ll") == 0;
	const unsigned long p = strtoul(argv[2], NULL, 10), last = strtoul(argv[3], NULL, 10);
	char name[64], header[160];
	mpz_t modulus, value, product;

	mpz_init(modulus);
	mpz_ui_pow_ui(modulus, 2, p);
	mpz_sub_ui(modulus, modulus, 1);
	mpz_init_set_ui(value, is_ll ? 4 : 3);
	mpz_init_set_ui(product, 1);
	for (unsigned long k = 0; k < last;) {
		if (k++ % BLOCK == 0) {
			mpz_mul(product, product, value);
			mpz_mod(product, product, modulus);
		}
		mpz_mul(value, value, value);
		mpz_sub_ui(value, value, is_ll ? 2 : 0);
		mpz_mod(value, value, modulus);
		snprintf(name, sizeof(name), "proof/%lu", k);
		if (is_point(p, strtoul(argv[4], NULL, 10), k))
			save(name, "", p, value);
	}
	if (is_ll)
		snprintf(header, sizeof(header), "OWL LL 13 N=1*2^%lu-1 k=%lu time=1.500000\n", p, last);
	else
		snprintf(header, sizeof(header),
			 "OWL PRP 13 N=1*2^%lu-1 k=%lu block=%d res64=%016lx err=2 time=1.500000\n", p, last, BLOCK,
			 mpz_get_ui(value));
	snprintf(name, sizeof(name), "%lu-%09lu.%s", p, last, argv[1]);
	save(name, header, p, is_ll ? value : product);
	mpz_clears(modulus, value, product, NULL);
	return 0;
}

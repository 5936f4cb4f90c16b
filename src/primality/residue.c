#include "primality/residue.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "common/failure.h"
#include "square/host.h"

void mersenne_number(mpz_t ret, uint64_t p)
{
	mpz_set_ui(ret, 0);
	mpz_setbit(ret, p);
	mpz_sub_ui(ret, ret, 1);
}

void residue_reduce(mpz_t value, uint64_t p)
{
	mpz_t scratch;

	mpz_init(scratch);
	mersenne_reduce(value, p, scratch);
	mpz_clear(scratch);
}

bool residue_vanishes(const mpz_t value, const mpz_t known, uint64_t p)
{
	mpz_t multiple;

	mpz_init(multiple);
	mpz_mul(multiple, value, known);
	residue_reduce(multiple, p);

	const bool is_zero = mpz_sgn(multiple) == 0;

	mpz_clear(multiple);
	return is_zero;
}

void residue_rotate(mpz_t ret, const mpz_t value, uint64_t bits, uint64_t p)
{
	mpz_mul_2exp(ret, value, bits % p);
	residue_reduce(ret, p);
}

void residue_divide_by_three(mpz_t value, uint64_t p)
{
	mpz_t modulus;

	mpz_init(modulus);
	mersenne_number(modulus, p);
	/* Mp = 1 (mod 3), so this reaches a multiple of 3 below 3 Mp. */
	mpz_addmul_ui(value, modulus, mpz_cdiv_ui(value, 3));
	mpz_divexact_ui(value, value, 3);
	mpz_clear(modulus);
}

/* GMP moves whole words far faster than bytes. The spare word holds a record's checksum. */
static uint8_t *allocate_bytes(uint64_t p)
{
	return xcalloc(DIVIDE_UP(p, 64) + 1, 8);
}

uint8_t *residue_to_bytes(const mpz_t value, uint64_t p)
{
	return mpz_export(allocate_bytes(p), NULL, -1, 8, -1, 0, value);
}

void residue_from_bytes(mpz_t ret, const uint8_t *bytes, uint64_t p)
{
	uint8_t *padded = memcpy(allocate_bytes(p), bytes, residue_size(p));

	mpz_import(ret, DIVIDE_UP(p, 64), -1, 8, -1, 0, padded);
	free(padded);
}

json_t *residue_hex(const mpz_t value, unsigned bits)
{
	char *digits = xcalloc(bits / 4 + 1, 1);
	mpz_t low;

	mpz_init(low);
	mpz_fdiv_r_2exp(low, value, bits);
	gmp_snprintf(digits, bits / 4 + 1, "%0*ZX", (int)bits / 4, low);

	json_t *text = json_string(digits);

	mpz_clear(low);
	free(digits);
	return text;
}

size_t residue_record_size(uint64_t p)
{
	return residue_size(p) + sizeof(uint32_t);
}

static uint32_t record_checksum(const char *name, uint32_t index, const uint8_t *bytes, uint64_t p)
{
	return htole32(crc32_z(crc32_z(index, (const uint8_t *)name, strlen(name)), bytes, residue_size(p)));
}

int residue_record_write(int fd, const char *name, uint32_t index, uint64_t p, const mpz_t value)
{
	const size_t size = residue_record_size(p);
	uint8_t *record = residue_to_bytes(value, p);
	const uint32_t checksum = record_checksum(name, index, record, p);
	int rc = 0;

	memcpy(record + residue_size(p), &checksum, sizeof(checksum));
	for (size_t done = 0; done < size && rc == 0;) { /* The write after a short one gives the cause. */
		const ssize_t written = pwrite(fd, record + done, size - done, index * size + done);

		if (written < 0)
			rc = fail_errno("cannot write %s", name);
		else
			done += written;
	}
	free(record);
	return rc;
}

int residue_record_read(int fd, const char *name, uint32_t index, uint64_t p, mpz_t ret)
{
	const size_t size = residue_record_size(p);
	uint8_t *record = allocate_bytes(p);
	const ssize_t got = pread(fd, record, size, index * size);
	int rc = 0;

	if (got < 0)
		rc = fail_errno("cannot read %s", name);
	else if ((size_t)got < size)
		rc = fail(-EBADMSG, "%s is cut short", name);
	else if (memcmp(record + residue_size(p), &(uint32_t){ record_checksum(name, index, record, p) }, 4) != 0)
		rc = fail(-EBADMSG, "%s is damaged", name);
	else
		residue_from_bytes(ret, record, p);
	free(record);
	return rc;
}

void factors_multiple(mpz_t ret, const json_t *factors)
{
	json_t *text;
	size_t index;
	mpz_t factor;

	mpz_init(factor);
	mpz_set_ui(ret, 1);
	json_array_foreach(factors, index, text)
		if (mpz_set_str(factor, json_string_value(text), 10) == 0)
			mpz_lcm(ret, ret, factor);
	mpz_clear(factor);
}

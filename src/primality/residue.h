/* residue.h - values mod Mp = 2^p - 1 on the host. Every value is in 0 <= value < Mp unless it says otherwise. */
#pragma once
#include <gmp.h>
#include <jansson.h>

#include "common/util.h"

static inline size_t residue_size(uint64_t p)
{
	return DIVIDE_UP(p, 8);
}

void mersenne_number(mpz_t ret, uint64_t p);

/* value is any integer. */
void residue_reduce(mpz_t value, uint64_t p);
/* Whether any integer is a multiple of Mp / known. */
bool residue_vanishes(const mpz_t value, const mpz_t known, uint64_t p);
/* ret = value * 2^bits, a rotation. ret may be value. */
void residue_rotate(mpz_t ret, const mpz_t value, uint64_t bits, uint64_t p);
/* For odd p. */
void residue_divide_by_three(mpz_t value, uint64_t p);

/* The residue_size(p) bytes of value, least significant first; the caller frees them. */
uint8_t *residue_to_bytes(const mpz_t value, uint64_t p);
/* The result is not reduced. */
void residue_from_bytes(mpz_t ret, const uint8_t *bytes, uint64_t p);

/* The low bits of value as bits / 4 upper-case hex digits. */
json_t *residue_hex(const mpz_t value, unsigned bits);

/* A record is a residue's bytes and a CRC-32 that also covers the file's name and the record's index, so that one in
 * the wrong place counts as damaged. Reading gives -EBADMSG for a record that is cut short or damaged. */
size_t residue_record_size(uint64_t p);
int residue_record_write(int fd, const char *name, uint32_t index, uint64_t p, const mpz_t value);
int residue_record_read(int fd, const char *name, uint32_t index, uint64_t p, mpz_t ret);

/* The least common multiple of an array of decimal strings; 1 for NULL. */
void factors_multiple(mpz_t ret, const json_t *factors);

#include "primality/proof_file.h"

#include <endian.h>
#include <inttypes.h>
#include <nettle/base16.h>
#include <nettle/md5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "arith/candidates.h"
#include "common/failure.h"
#include "common/file.h"
#include "common/wide.h"
#include "primality/residue.h"
#include "square/machine.h"

enum {
	LINE_BYTES = 16384, /* room for many known factors */
	READ_POWER_MAX = 16,
	HASH_BITS_MIN = 32,
	HASH_BITS_MAX = 64,
};

static uint8_t *residue_at(const struct proof *proof, unsigned index)
{
	return proof->residues + index * residue_size(proof->p);
}

static size_t body_size(const struct proof *proof)
{
	return (proof->power + 1) * residue_size(proof->p);
}

void proof_init(struct proof *proof, uint64_t p, json_t *known_factors, const mpz_t last)
{
	*proof = (struct proof){ p, 0, HASH_BITS_MAX, json_incref(known_factors), residue_to_bytes(last, p) };
}

void proof_add_middle(struct proof *proof, const mpz_t middle)
{
	uint8_t *bytes = residue_to_bytes(middle, proof->p);

	proof->power++;
	proof->residues = xreallocarray(proof->residues, body_size(proof), 1);
	memcpy(residue_at(proof, proof->power), bytes, residue_size(proof->p));
	free(bytes);
}

void proof_clear(struct proof *proof)
{
	json_decref(proof->known_factors);
	free(proof->residues);
	*proof = (struct proof){ 0 };
}

void proof_residue(const struct proof *proof, unsigned index, mpz_t ret)
{
	residue_from_bytes(ret, residue_at(proof, index), proof->p);
}

static void hash_next_residue(struct challenges *challenges, const struct proof *proof)
{
	struct sha3_256_ctx hash;

	sha3_256_init(&hash);
	if (challenges->hashed > 0)
		sha3_256_update(&hash, sizeof(challenges->digest), challenges->digest);
	sha3_256_update(&hash, residue_size(proof->p), residue_at(proof, challenges->hashed++));
	sha3_256_digest(&hash, sizeof(challenges->digest), challenges->digest);
}

uint64_t challenges_next(struct challenges *challenges, const struct proof *proof)
{
	uint64_t low;

	if (challenges->hashed == 0)
		hash_next_residue(challenges, proof);
	hash_next_residue(challenges, proof);
	memcpy(&low, challenges->digest, sizeof(low));
	return le64toh(low) & UINT64_MAX >> (HASH_BITS_MAX - proof->hash_bits);
}

static json_t *hex_of(const uint8_t *bytes, size_t size)
{
	char text[BASE16_ENCODE_LENGTH(SHA3_256_DIGEST_SIZE)];

	base16_encode_update(text, size, bytes);
	return json_stringn(text, BASE16_ENCODE_LENGTH(size));
}

json_t *cert_hash(const mpz_t value, uint64_t p)
{
	uint8_t *bytes = residue_to_bytes(value, p), digest[SHA3_256_DIGEST_SIZE], reversed[sizeof(digest)];
	struct sha3_256_ctx hash;

	sha3_256_init(&hash);
	sha3_256_update(&hash, residue_size(p), bytes);
	sha3_256_digest(&hash, sizeof(digest), digest);
	free(bytes);
	for (size_t i = 0; i < sizeof(digest); i++)
		reversed[i] = digest[sizeof(digest) - 1 - i];
	return hex_of(reversed, sizeof(reversed));
}

/* The caller frees it. */
static char *header_of(const struct proof *proof)
{
	char *header = xasprintf("PRP PROOF\nVERSION=2\nHASHSIZE=%u\nPOWER=%u\nNUMBER=M%" PRIu64, proof->hash_bits,
				 proof->power, proof->p);
	const size_t count = json_array_size(proof->known_factors);

	for (size_t i = 0; i <= count; i++) {
		const char *factor = json_string_value(json_array_get(proof->known_factors, i));
		char *longer = factor ? xasprintf("%s/%s", header, factor) : xasprintf("%s\n", header);

		free(header);
		header = longer;
	}
	return header;
}

json_t *proof_summary(const struct proof *proof)
{
	return json_pack("{s:i, s:i, s:i}", "version", 2, "power", proof->power, "hashsize", proof->hash_bits);
}

int proof_write(const struct proof *proof, const char *path, json_t **ret)
{
	char *header = header_of(proof);
	const struct iovec parts[] = { { header, strlen(header) }, { proof->residues, body_size(proof) } };
	const int rc = file_replace(path, parts, ARRAY_LENGTH(parts));
	uint8_t digest[MD5_DIGEST_SIZE];
	struct md5_ctx hash;

	md5_init(&hash);
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
		md5_update(&hash, parts[i].iov_len, parts[i].iov_base);
	md5_digest(&hash, sizeof(digest), digest);
	if (rc == 0) {
		*ret = proof_summary(proof);
		json_object_set_new(*ret, "md5", hex_of(digest, sizeof(digest)));
	}
	free(header);
	return rc;
}

/* Leaves the line empty if the file has no whole one. */
static void read_line(FILE *file, char line[static LINE_BYTES])
{
	char *end = fgets(line, LINE_BYTES, file) ? strchr(line, '\n') : NULL;

	*(end ?: line) = '\0';
}

static char *after_prefix(char *line, const char *prefix)
{
	return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

static int read_number(FILE *file, const char *key, unsigned least, unsigned most, unsigned *ret)
{
	char line[LINE_BYTES];
	u128 value;

	read_line(file, line);

	const char *text = after_prefix(line, key);

	if (!text)
		return fail(-EBADMSG, "the header lacks its line %s", key);
	if (!u128_from_text(text, &value) || value < least || value > most)
		return fail(-EBADMSG, "%.40s is not supported", line);
	*ret = value;
	return 0;
}

/* text is p, or p/f1/f2 ... */
static int parse_number(char *text, struct proof *proof)
{
	u128 p;
	mpz_t known;
	int rc = 0;

	if (!u128_from_text(strsep(&text, "/"), &p) || p < 3 || p > MACHINE_MAX_EXPONENT || !is_prime_u128(p))
		return fail(-EBADMSG, "the exponent is not an odd prime up to %" PRIu64, MACHINE_MAX_EXPONENT);
	proof->p = p;
	if (!text)
		return 0;
	proof->known_factors = json_array();
	for (const char *factor; (factor = strsep(&text, "/"));) {
		if (!*factor || factor[strspn(factor, "0123456789")])
			return fail(-EBADMSG, "the known factor '%.40s' is not a number", factor);
		json_array_append_new(proof->known_factors, json_string(factor));
	}
	mpz_init(known);
	factors_multiple(known, proof->known_factors);
	if (!is_proper_divisor(p, known))
		rc = fail(-EBADMSG, "the known factors are not a proper divisor of M%" PRIu64, proof->p);
	mpz_clear(known);
	return rc;
}

static int read_header(FILE *file, struct proof *proof)
{
	char line[LINE_BYTES];
	unsigned version;

	read_line(file, line);
	if (strcmp(line, "PRP PROOF") != 0)
		return fail(-EBADMSG, "it does not begin with the line PRP PROOF");

	int rc = read_number(file, "VERSION=", 2, 2, &version);

	rc = rc ?: read_number(file, "HASHSIZE=", HASH_BITS_MIN, HASH_BITS_MAX, &proof->hash_bits);
	rc = rc ?: read_number(file, "POWER=", 1, READ_POWER_MAX, &proof->power);
	if (rc < 0)
		return rc;
	read_line(file, line);
	if (strcmp(line, "BASE=3") == 0)
		read_line(file, line);
	if (after_prefix(line, "BASE="))
		return fail(-EBADMSG, "%.40s is not supported", line);

	char *number = after_prefix(line, "NUMBER=M");

	return number ? parse_number(number, proof) : fail(-EBADMSG, "the header lacks its line NUMBER=M");
}

/* The size is checked first, so that a header cannot ask for more memory than the file has bytes. */
static int read_body(FILE *file, struct proof *proof)
{
	const size_t size = body_size(proof);
	struct stat status;

	if (fstat(fileno(file), &status) < 0 || !S_ISREG(status.st_mode))
		return fail(-EBADMSG, "it is not a regular file");

	const size_t present = status.st_size - ftello(file);

	if (present < size)
		return fail(-EBADMSG, "it is cut short: %zu of its %zu bytes of residues are there", present, size);
	if (present > size)
		return fail(-EBADMSG, "it is padded: %zu bytes follow its last residue", present - size);
	proof->residues = xcalloc(size, 1);
	return fread(proof->residues, size, 1, file) == 1 ? 0 : fail_errno("cannot read it");
}

/* Zeros would satisfy every equation. */
static int check_residues(const struct proof *proof)
{
	mpz_t value;
	int rc = 0;

	mpz_init(value);
	for (unsigned index = 0; index <= proof->power && rc == 0; index++) {
		proof_residue(proof, index, value);
		if (mpz_sizeinbase(value, 2) > proof->p)
			rc = fail(-EBADMSG, "residue %u has more than %" PRIu64 " bits", index, proof->p);
		else if (mpz_sgn(value) == 0 || mpz_popcount(value) == proof->p)
			rc = fail(-EBADMSG, "residue %u is zero", index);
	}
	mpz_clear(value);
	return rc;
}

int proof_read(const char *path, struct proof *ret)
{
	FILE *file = fopen(path, "re");
	struct proof proof = { 0 };

	if (!file)
		return fail_errno("cannot open it");

	int rc = read_header(file, &proof) ?: read_body(file, &proof);

	fclose(file);
	rc = rc ?: check_residues(&proof);
	if (rc < 0)
		proof_clear(&proof);
	else
		*ret = proof;
	return rc;
}

/* proof_file.h - PRP proofs in version 2 of the format that GIMPS uses: a header, B = x_p, and the middles. */
#pragma once
#include <gmp.h>
#include <jansson.h>
#include <nettle/sha3.h>

#include "common/util.h"

struct proof {
	uint64_t p;
	unsigned power;     /* how many middles there are */
	unsigned hash_bits; /* of each challenge */
	json_t *known_factors;
	uint8_t *residues; /* B, and then the middles, as in the file */
};

/* A proof of power 0, with B = last. Adds a reference to known_factors, which may be NULL. */
void proof_init(struct proof *proof, uint64_t p, json_t *known_factors, const mpz_t last);
void proof_add_middle(struct proof *proof, const mpz_t middle);
void proof_clear(struct proof *proof);

/* B for index 0, else a middle. */
void proof_residue(const struct proof *proof, unsigned index, mpz_t ret);

/* The chain of hashes from which the challenges come. Start from a zeroed one. */
struct challenges {
	uint8_t digest[SHA3_256_DIGEST_SIZE];
	unsigned hashed;
};

/* The challenge of the next middle, which the proof must have by now. */
uint64_t challenges_next(struct challenges *challenges, const struct proof *proof);

/* -EBADMSG, with the cause, for all that can be told to be wrong without arithmetic. *ret is set only on success. */
int proof_read(const char *path, struct proof *ret);

/* The "proof" member of a result line. */
json_t *proof_summary(const struct proof *proof);

/* Puts the file in place whole, and sets *ret to its summary and MD5. */
int proof_write(const struct proof *proof, const char *path, json_t **ret);

/* The SHA3-256 of a residue as a Cert result gives it. */
json_t *cert_hash(const mpz_t value, uint64_t p);

/* block.h - a stretch of a listing, in a checksummed file below STATE_DIR/listings.
 *
 * A file is named by its listing and its first place, and tells where the next begins. A worker writes it before it
 * reports those places as done. So the files of the places that the store holds as done form a chain, and one that a
 * kill left unreported is replaced when its places are done again. */
#pragma once
#include "common/vector.h"

/* q and p for divisors, p and the residue for residues, the number and its order for order. */
struct row {
	u128 number, value;
};

typedef VECTOR(struct row) row_list;

struct block {
	u128 begin, end; /* places; end is excluded */
	uint64_t listing;
	int64_t time;  /* of saving, in seconds since 1970 */
	row_list rows; /* by ascending number */
};

/* On success the block is on disk. */
int block_save(const char *state_dir, const struct block *block);

/* Replaces *block, which a failure leaves alone. -ENOENT: there is no such file. -EBADMSG: it is damaged. */
int block_load(const char *state_dir, uint64_t listing, u128 begin, struct block *block);

struct listing_info {
	uint64_t listing, bytes;
	double changed; /* in seconds since 1970 */
};

typedef VECTOR(struct listing_info) listing_infos;

/* The listings that have files. */
listing_infos blocks_list(const char *state_dir);
int blocks_remove(const char *state_dir, uint64_t listing);

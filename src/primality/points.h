/* points.h - the residues that a PRP test saves for its proof.
 *
 * With the spans S_0 = p and S_(i+1) = ceil(S_i / 2), a proof of power P needs x_k for k = p and for each sum k of some
 * of S_1 ... S_P. Point t, for 0 < t < 2^P, is the sum that the bits of t select, the highest bit selecting S_1. Point
 * 2^P is x_p. All are records of one file, whose full size counts against the disk budget from the start.
 * A run's state names that file as "points", and has its "power". */
#pragma once
#include "primality/chain.h"

enum {
	PROOF_POWER_MAX = 13,
};

uint64_t proof_span(uint64_t p, unsigned level);

/* The power that is worth its disk space and its time, were both free to have; 0 where a proof is not. */
unsigned proof_usual_power(uint64_t p);

/* Gives a new run a file for the highest power up to the wanted one that fits. budget is in bytes, for all runs
 * together; 0 stands for 20 GB or half the free space, whichever is less. Fails only if the disk is full; any
 * other failure is logged, and means no proof. */
int points_reserve(struct checkpoint *checkpoint, unsigned power, uint64_t budget);

/* The bytes of such a budget that no run has yet. */
uint64_t points_room(const char *state_dir, uint64_t budget);

/* Logs the last failure, and lets the run go on without a proof. */
void points_give_up(struct checkpoint *checkpoint);

int points_read(const struct checkpoint *checkpoint, uint32_t point, mpz_t ret);

/* Writes points as a chain passes them, without holding the device up. */
struct points_writer {
	struct checkpoint *checkpoint;
	struct background *writing;
	int refusal; /* not 0 once a full disk has cost a point */
};

struct chain_watcher points_watcher(struct points_writer *writer);

/* Waits for the last write. Fails if a full disk has cost a point: the run must go back to its last checkpoint.
 * After any other failure to write one, the run goes on without a proof. */
int points_flush(struct points_writer *writer);

/* machine.h - a register machine for arithmetic modulo 2^p - 1.
 *
 * A machine has one or more lanes, each with its own exponent p, and every register holds one residue in each lane.
 * An operation acts on all lanes. Arrays named "per lane" have one entry for each, in the order of the exponents.
 *
 * On a device, operations are queued in order and return once the work limiter has admitted their last launch. Only
 * machine_store() and machine_finish() wait for results, so a fault may surface in a later call than the one that
 * caused it. Errors:
 *   -ERANGE  round-off passed its limit, or a word its range. Only the two waiting calls report it, and no value
 *            computed since the last that succeeded can be trusted: call machine_enlarge() and load again.
 *   others   the device or its driver failed; all that is left is to close the machine.
 * A register or lane out of range, or a prepared register where none is allowed, is a bug and is asserted.
 * Use a machine from one thread at a time. */
#pragma once
#include <gmp.h>
#include <stddef.h>
#include <stdint.h>

#include "common/backend.h"

/* The largest exponent that every device takes. */
#define MACHINE_MAX_EXPONENT UINT64_C(1400000000)

/* Lanes of so many bits in all fill a large card. */
#define MACHINE_SHARED_BITS UINT64_C(80000000)

struct gpu;
struct machine;

struct machine_info {
	enum backend backend;  /* The one that runs; never BACKEND_AUTO. */
	uint32_t length;       /* Words in the transform; 0 for GMP. */
	size_t register_bytes; /* Memory of one register, all lanes together. */
	uint32_t stride;       /* Squarings that take very roughly a tenth of a second; at least 1. */
	double round_off;      /* The largest seen by a waiting call since the last change of size; 0 if exact. */
};

/* How many of the count >= 1 ascending exponents, from the first on, can be the lanes of one machine; at least 1.
 * Only small exponents share, and they must in order to fill a device. */
size_t machine_lanes(struct gpu *gpu, enum backend backend, const uint64_t *exponents, size_t count);

/* On a device, lanes share the transform of the largest, which must be neither too long for p nor mostly waste. Returns
 * the greatest exponent for which that holds; it is below p if p is better off alone. */
uint64_t machine_greatest_partner(uint64_t p);

/* Opens a machine whose registers all hold 0. The exponents, from 2 to MACHINE_MAX_EXPONENT and not necessarily prime,
 * must be a run that machine_lanes() allows. gpu must outlive the machine; NULL means GMP on the host. Exponents too
 * small for any transform also run on GMP, whatever backend says. The kernels are built and tested against GMP
 * first, which can take seconds. *ret is set only on success.
 * -EDOM: an exponent is out of range. -ENOTSUP: this device cannot run that back end at this size.
 * -ENOMEM, -ENOBUFS: the registers do not fit, or not now. -EBADMSG: the kernels failed their self-test. */
int machine_open(struct gpu *gpu, enum backend backend, const uint64_t *exponents, size_t lanes, unsigned registers,
		 struct machine **ret);
void machine_close(struct machine *machine); /* Accepts NULL. */

/* Moves to a longer transform and sets every register to 0. If the exponent is too small for one, a small machine moves
 * to GMP and a large one keeps its length. Fails as machine_open() does, and can then only be closed. */
int machine_enlarge(struct machine *machine);

struct machine_info machine_info(const struct machine *machine);

/* Sets one lane of a register to value mod 2^p - 1; value is any integer, and is not used after the call.
 * If the register was prepared, its other lanes are undefined until they are loaded too. */
int machine_load(struct machine *machine, unsigned reg, size_t lane, const mpz_t value);

/* Waits, and sets the initialised value to one lane of a register, in 0 <= value < 2^p - 1. Going through all the
 * small lanes of a register, here or in machine_load(), costs one transfer. Compare residues by storing them. */
int machine_store(struct machine *machine, unsigned reg, size_t lane, mpz_t value);

/* Waits for all queued work and checks its round-off. */
int machine_finish(struct machine *machine);

/* x = x^2, counts[lane] times; a lane with a count of 0 keeps its value. The call takes time in proportion to the
 * largest count (see stride) and splits its launches itself. Starting a run costs about as much as one squaring. */
int machine_square(struct machine *machine, unsigned reg, const uint32_t *counts);

/* The Lucas-Lehmer step on a value rotated left by shift < p bits, counts[lane] times:
 * shift = 2 * shift mod p, then x = x^2 - 2^(shift + 1). shifts is per lane and is updated. */
int machine_square_minus_two(struct machine *machine, unsigned reg, const uint32_t *counts, uint64_t *shifts);

/* Left-to-right powering of 3: for each bit of digits[lane] from counts[lane] - 1 down to 0, x = x^2, and then
 * x = 3 * x if the bit is set. So x becomes x^(2^count) * 3^(digit mod 2^count). digits is per lane, none negative. */
int machine_square_times_three(struct machine *machine, unsigned reg, const uint32_t *counts, const mpz_srcptr *digits);

/* dst = dst * src. src may be dst, or a prepared register. */
int machine_multiply(struct machine *machine, unsigned dst, unsigned src);

/* dst = src, transformed, which saves a third of each multiplication by it. dst may be src. Until it is next written,
 * dst is "prepared" and can be read only as the src of machine_multiply(). */
int machine_prepare(struct machine *machine, unsigned dst, unsigned src);

int machine_copy(struct machine *machine, unsigned dst, unsigned src);

/* dst = a + b, dst = a - b and reg = reg + constant. Any of the registers may be the same. */
int machine_add(struct machine *machine, unsigned dst, unsigned a, unsigned b);
int machine_subtract(struct machine *machine, unsigned dst, unsigned a, unsigned b);
int machine_add_constant(struct machine *machine, unsigned reg, int32_t constant);

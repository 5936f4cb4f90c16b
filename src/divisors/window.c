#include "divisors/window.h"

#include <gmp.h>
#include <math.h>
#include <primesieve.h>

#include "arith/word.h"
#include "common/failure.h"
#include "divisors/kit.h"
#include "gpu/buffer.h"
#include "trial/device_sieve.h"

/* These mirror window.cl. */
enum {
	WHEEL = 4620,
	ROWS = 960,
	RUN = 64,
};

struct band {
	uint64_t base, half_first, half_last;
	uint64_t line_first, cofactor_first, cofactor_last;
	uint32_t runs, lines_are_p, row_words, unused;
};

struct probe {
	uint64_t q, q_step, p, p_step, steps, tested, sum, launch;
};

struct findings {
	uint64_t hit_count;
	struct probe probes[KIT_PROBES];
};

enum {
	FIRST_SIEVE_PRIME = 13,
	SIEVE_LIMIT = 1 << 20, /* sieve.cl is exact up to 2^31 / (WHEEL / 4 + 1 / 2), which is 1.85 million */
	LINE_STEPS = 4,        /* beginning a run costs about as much as so many steps */
	LAUNCH_ITEMS_MAX = 1 << 30,
};

/* Each window goes through every line, so it is several times as wide as they are many. Beyond that, a CPU wants the
 * bitmap in its cache. */
#define WIDTH_MAX (2.0 * WHEEL * (KIT_ROW_BITS - 1))
#define CPU_WIDTH_MIN 0x1p26
#define WIDTH_PER_ROOT 8
#define EXPECTED_HITS_MAX (KIT_HITS_MAX / 16.0)

/* Measured on an AMD EPYC and an NVIDIA H100. */
#define CORE_STEP_SECONDS 3e-9
#define CARD_CORES 1000
#define SLOWEST_PACE 1e7

enum phase { SIEVING, ALONG_P, ALONG_K, FINISHED };

struct searcher {
	struct kit *kit;
	struct stream *stream;
	cl_kernel make_table, sieve_rows, walk_lines;
	cl_mem primes, row_of_offset, offset_of_row, table, bitmap, findings, hits;
	uint32_t *host_primes;
	size_t prime_count;
	struct pace sieve_pace, walk_pace;
	uint32_t launches, launches_before; /* so far, and before this window */

	struct window window;
	enum phase phase;
	uint64_t base;
	uint32_t row_length;
	uint64_t next, last; /* the rows or the lines of this phase that are left */
	uint64_t runs_done;  /* of the band that begins at next */
};

/* An exponent near p gives a hit near q with a chance of about 1 / (q ln q), and the kernel takes 1 in 7 numbers for
 * exponents. */
struct window window_fit(const struct device_info *device, struct window wanted)
{
	const double q = (double)wanted.q_first;
	const double exponents = MAX(MIN((double)wanted.p_last, q) - (double)wanted.p_first, 1) / 7;
	double width = device->is_cpu ? CLAMP(WIDTH_PER_ROOT * sqrt(q), CPU_WIDTH_MIN, WIDTH_MAX) : WIDTH_MAX;

	width = MIN(MIN(width, q), EXPECTED_HITS_MAX * q * log(q) / exponents);
	wanted.q_last = wanted.q_first + MIN(wanted.q_last - wanted.q_first, (uint64_t)width);
	return wanted;
}

struct lines {
	uint64_t first, last;
};

/* Exponents up to this get a line each, and those above are reached along the lines of k. A line of p is skipped whole
 * if p has a small factor, so they serve for as long as a line has a few steps. */
static uint64_t split_of(struct window window)
{
	return MAX((uint64_t)sqrt((double)window.q_last), (window.q_last - window.q_first) / 16);
}

static uint64_t least_p_along_k(struct window window)
{
	return MAX(split_of(window) + 1, window.p_first);
}

static struct lines lines_of(struct window window, enum phase phase)
{
	if (phase == ALONG_P)
		return (struct lines){ MAX(window.p_first, 3) | 1, MIN(window.p_last, split_of(window)) };
	if (least_p_along_k(window) > window.p_last)
		return (struct lines){ 1, 0 };
	return (struct lines){ DIVIDE_UP(window.q_first / 2, window.p_last),
			       (window.q_last - 1) / 2 / least_p_along_k(window) };
}

double window_seconds(const struct device_info *device, struct window window)
{
	const double width = (double)(window.q_last - window.q_first);
	double steps = width;

	for (enum phase phase = ALONG_P; phase <= ALONG_K; phase++) {
		const struct lines lines = lines_of(window, phase);

		if (lines.first <= lines.last)
			steps += (phase == ALONG_P ? 0.4 : 1) *
				 (LINE_STEPS * (double)(lines.last - lines.first) +
				  width / 5 * log((double)lines.last / (double)lines.first));
	}
	return steps * CORE_STEP_SECONDS / (device->is_cpu ? device->compute_units : CARD_CORES);
}

/* A row holds the q = 2 * offset + 1 modulo 2 * WHEEL, if they are 1 or 7 modulo 8 and prime to the wheel. */
static int upload_wheel(struct searcher *searcher)
{
	uint16_t row_of_offset[WHEEL], offset_of_row[ROWS], rows = 0;

	for (unsigned offset = 0; offset < WHEEL; offset++) {
		const unsigned q = 2 * offset + 1;
		const bool live = (q % 8 == 1 || q % 8 == 7) && q % 3 && q % 5 && q % 7 && q % 11;

		row_of_offset[offset] = live ? rows : ROWS;
		if (live)
			offset_of_row[rows++] = offset;
	}
	return buffer_upload(searcher->kit->gpu, row_of_offset, sizeof(row_of_offset), &searcher->row_of_offset)
		       ?: buffer_upload(searcher->kit->gpu, offset_of_row, sizeof(offset_of_row),
					&searcher->offset_of_row);
}

int searcher_open(struct gpu *gpu, struct searcher **ret)
{
	static const char *const files[] = { "trial/lanes.cl", "trial/sieve.cl", "divisors/word.cl",
					     "divisors/window.cl", NULL };
	struct searcher *searcher = xcalloc(1, sizeof(*searcher));
	size_t count;
	int rc = kit_get(gpu, files, &searcher->kit);

	searcher->host_primes = primesieve_generate_primes(FIRST_SIEVE_PRIME, SIEVE_LIMIT, &count, UINT32_PRIMES);
	searcher->prime_count = count;
	searcher->sieve_pace = searcher->walk_pace = (struct pace){ SLOWEST_PACE };
	rc = rc ?: program_kernel(searcher->kit->program, "make_table", &searcher->make_table);
	rc = rc ?: program_kernel(searcher->kit->program, "sieve_rows", &searcher->sieve_rows);
	rc = rc ?: program_kernel(searcher->kit->program, "walk_lines", &searcher->walk_lines);
	rc = rc ?: buffer_upload(gpu, searcher->host_primes, count * sizeof(uint32_t), &searcher->primes);
	rc = rc ?: upload_wheel(searcher);
	rc = rc ?: buffer_lease(gpu, count * SIEVE_ENTRY_BYTES, &searcher->table);
	rc = rc ?: buffer_lease(gpu, ROWS * KIT_ROW_BITS / 8, &searcher->bitmap);
	rc = rc ?: buffer_lease(gpu, sizeof(struct findings), &searcher->findings);
	rc = rc ?: buffer_lease(gpu, KIT_HITS_MAX * sizeof(cl_ulong2), &searcher->hits);
	rc = rc ?: stream_lease(gpu, &searcher->stream);
	if (rc < 0)
		searcher_close(searcher);
	else
		*ret = searcher;
	return rc;
}

void searcher_close(struct searcher *searcher)
{
	if (!searcher)
		return;

	const cl_mem buffers[] = { searcher->primes, searcher->row_of_offset, searcher->offset_of_row, searcher->table,
				   searcher->bitmap, searcher->findings,      searcher->hits };

	stream_return(searcher->stream);
	for (size_t i = 0; i < ARRAY_LENGTH(buffers) && searcher->kit; i++)
		buffer_return(searcher->kit->gpu, buffers[i]);
	primesieve_free(searcher->host_primes);
	free(searcher);
}

bool *searcher_tested(struct searcher *searcher)
{
	return &searcher->kit->tested;
}

void searcher_begin(struct searcher *searcher, struct window window)
{
	searcher->window = window;
	searcher->launches_before = searcher->launches;
	searcher->phase = SIEVING;
	searcher->base = window.q_first / 2 / WHEEL * WHEEL;
	searcher->row_length = (window.q_last / 2 - searcher->base) / WHEEL + 1;
	searcher->next = 0;
	searcher->last = ROWS - 1;
}

static int sieve_slice(struct searcher *searcher)
{
	const struct kit *kit = searcher->kit;
	const cl_uint length = searcher->row_length, first_row = searcher->next;
	const cl_uint primes =
		count_primes_below(searcher->host_primes, searcher->prime_count, SIEVE_LIMIT_PER_BIT * MAX(length, 32));
	const cl_uint repeating = count_primes_below(searcher->host_primes, searcher->prime_count, length);
	const size_t rows = CLAMP(pace_units(&searcher->sieve_pace, kit->gpu) / length, 1, ROWS - first_row);
	int rc = 0;

	if (first_row == 0) {
		rc = stream_zero(searcher->stream, searcher->findings, 0, sizeof(struct findings));
		rc = rc
			     ?: stream_launch(searcher->stream, searcher->make_table, DIVIDE_UP(primes, kit->group),
					      kit->group, ARGUMENT(searcher->table), ARGUMENT(searcher->primes),
					      ARGUMENT(primes), ARGUMENT(searcher->base));
	}
	rc = rc
		     ?: stream_launch(searcher->stream, searcher->sieve_rows, rows, kit->sieve_group,
				      ARGUMENT(searcher->bitmap), ARGUMENT(searcher->table),
				      ARGUMENT(searcher->offset_of_row), ARGUMENT(first_row), ARGUMENT(length),
				      ARGUMENT(repeating), ARGUMENT(primes));
	searcher->next += rows;
	return rc ?: stream_submit(searcher->stream, &searcher->sieve_pace, (double)rows * length);
}

/* Queues runs of the next band, for about budget steps, and adds what they cost to *spent. The lines of a band differ
 * in length by a quarter at most, and each gets as many runs as the longest needs. */
static int launch_band(struct searcher *searcher, double budget, double *spent)
{
	const struct window window = searcher->window;
	const bool along_p = searcher->phase == ALONG_P;
	const uint64_t first = searcher->next, spacing = along_p ? 2 : 1;
	const uint64_t lines = MIN(first / 4, searcher->last - first) / spacing + 1;
	const uint64_t steps = (window.q_last - window.q_first) / 2 / first / (along_p ? 1 : 2) + 1;
	const struct band band = {
		.base = searcher->base,
		.half_first = window.q_first / 2,
		.half_last = (window.q_last - 1) / 2,
		.line_first = first,
		.cofactor_first = along_p ? 1 : least_p_along_k(window),
		.cofactor_last = along_p ? UINT64_MAX : window.p_last,
		.runs = DIVIDE_UP(steps, RUN),
		.lines_are_p = along_p,
		.row_words = DIVIDE_UP(searcher->row_length, 32),
	};
	const double run_cost = (along_p ? 0.4 : 1) * (double)(MIN(steps, RUN) + LINE_STEPS);
	const cl_uint first_run = searcher->runs_done; /* No band has 2^31 runs: its lines are under 2^32. */
	const cl_uint count = CLAMP(budget / run_cost, 1, MIN(lines * band.runs - first_run, LAUNCH_ITEMS_MAX));
	const cl_uint launch = ++searcher->launches, probed = audited_part(launch, count);
	const struct kit *kit = searcher->kit;

	*spent += count * run_cost;
	searcher->runs_done += count;
	if (searcher->runs_done == lines * band.runs) {
		searcher->runs_done = 0;
		searcher->next += lines * spacing;
	}
	return stream_launch(searcher->stream, searcher->walk_lines, DIVIDE_UP(count, kit->group), kit->group,
			     ARGUMENT(band), ARGUMENT(first_run), ARGUMENT(count), ARGUMENT(searcher->bitmap),
			     ARGUMENT(searcher->row_of_offset), ARGUMENT(kit->small_primes),
			     ARGUMENT(searcher->findings), ARGUMENT(searcher->hits), ARGUMENT(probed),
			     ARGUMENT(launch));
}

static int walk_slice(struct searcher *searcher)
{
	const double budget = pace_units(&searcher->walk_pace, searcher->kit->gpu);
	double spent = 0;
	int rc = 0;

	while (rc == 0 && spent < budget * 0.9 && searcher->next <= searcher->last)
		rc = launch_band(searcher, budget - spent, &spent);
	return rc ?: stream_submit(searcher->stream, &searcher->walk_pace, spent);
}

/* The run must have tested every pair of primes, and its powers must add up to those of GMP. */
static bool probe_is_sound(const struct probe *probe)
{
	bool sound = probe->steps <= RUN;
	uint64_t sum = 0;
	mpz_t power, modulus;

	mpz_inits(power, modulus, NULL);
	for (unsigned i = 0; i < probe->steps && sound; i++) {
		const uint64_t q = probe->q + i * probe->q_step, p = probe->p + i * probe->p_step;

		if (probe->tested >> i & 1) {
			mpz_set_ui(modulus, q | 1);
			mpz_set_ui(power, q / 2 + 1);
			mpz_powm_ui(power, power, p, modulus);
			sum += mpz_get_ui(power);
		} else {
			sound = (q % 8 != 1 && q % 8 != 7) || !word_is_prime(q) || !word_is_prime(p);
		}
	}
	mpz_clears(power, modulus, NULL);
	return sound && sum == probe->sum;
}

static int collect(struct searcher *searcher, row_list *hits)
{
	struct findings findings;
	int rc = stream_read(searcher->stream, searcher->findings, 0, sizeof(findings), &findings);

	for (uint32_t age = 0; age < MIN(searcher->launches - searcher->launches_before, KIT_PROBES) && rc == 0;
	     age++) {
		const uint32_t launch = searcher->launches - age;
		const struct probe *probe = &findings.probes[launch % KIT_PROBES];

		if (probe->launch != launch)
			rc = fail(-EIO, "the device has skipped a launch");
		else if (!probe_is_sound(probe))
			rc = fail(-EIO, "the device's sieve or powers disagree with the host's");
	}
	if (rc == 0 && findings.hit_count > KIT_HITS_MAX)
		rc = fail(-EIO, "the device reports far more divisors than there can be");
	if (rc < 0 || findings.hit_count == 0)
		return rc;

	cl_ulong2 *pairs = xcalloc(findings.hit_count, sizeof(*pairs));

	rc = stream_read(searcher->stream, searcher->hits, 0, findings.hit_count * sizeof(*pairs), pairs);
	for (size_t i = 0; i < findings.hit_count && rc == 0; i++)
		*vector_push(hits) = (struct row){ pairs[i].s[0], pairs[i].s[1] };
	free(pairs);
	return rc;
}

int searcher_step(struct searcher *searcher, row_list *hits)
{
	while (searcher->next > searcher->last && ++searcher->phase < FINISHED) {
		const struct lines lines = lines_of(searcher->window, searcher->phase);

		searcher->next = lines.first;
		searcher->last = lines.last;
	}
	if (searcher->phase == FINISHED)
		return collect(searcher, hits) ?: 1;
	return searcher->phase == SIEVING ? sieve_slice(searcher) : walk_slice(searcher);
}

#include "square/host.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/util.h"

#define THREAD_SECONDS 2e-4 /* the least work that repays starting one */

struct host_engine {
	struct engine engine;
	struct engine_layout layout;
	size_t threads;
	mpz_t *values; /* [register][lane], fully reduced */
	mpz_t product, scratch;
};

double host_squaring_seconds(uint64_t p)
{
	/* Fits GMP 6.2 on an AMD EPYC within a factor of two from p = 100 to 10^8. */
	return 4e-8 + 4e-6 * pow(p / 1e4, 1.32);
}

void mersenne_reduce(mpz_t value, uint64_t p, mpz_t scratch)
{
	/* 2^p = 1, so the bits above p are added to those below. Floor division makes this hold for negatives too. */
	while (mpz_sgn(value) < 0 || mpz_sizeinbase(value, 2) > p) {
		mpz_fdiv_q_2exp(scratch, value, p);
		mpz_fdiv_r_2exp(value, value, p);
		mpz_add(value, value, scratch);
	}
	if (mpz_scan0(value, 0) == p)
		mpz_set_ui(value, 0);
}

static struct host_engine *host_of(const struct engine *engine)
{
	return (struct host_engine *)engine;
}

static mpz_ptr value_of(const struct host_engine *host, unsigned reg, size_t lane)
{
	return host->values[reg * host->layout.lanes + lane];
}

/* Moves the product, reduced, into a register. */
static void keep_product(struct host_engine *host, unsigned reg, size_t lane)
{
	mersenne_reduce(host->product, host->layout.exponents[lane], host->scratch);
	mpz_set(value_of(host, reg, lane), host->product);
}

static void host_close(struct engine *engine)
{
	struct host_engine *host = host_of(engine);

	for (size_t i = 0; i < host->layout.registers * host->layout.lanes; i++)
		mpz_clear(host->values[i]);
	mpz_clears(host->product, host->scratch, NULL);
	free(host->values);
	free(host);
}

static struct machine_info host_info(const struct engine *engine)
{
	const struct engine_layout layout = host_of(engine)->layout;
	struct machine_info info = { .backend = BACKEND_GMP };
	double seconds = 0;

	for (size_t lane = 0; lane < layout.lanes; lane++) {
		info.register_bytes += DIVIDE_UP(layout.exponents[lane], 8);
		seconds += host_squaring_seconds(layout.exponents[lane]);
	}
	info.stride = ceil(STRIDE_SECONDS * host_of(engine)->threads / seconds);
	return info;
}

static int host_load(struct engine *engine, unsigned reg, size_t lane, const mpz_t value)
{
	mpz_set(host_of(engine)->product, value);
	keep_product(host_of(engine), reg, lane);
	return 0;
}

static int host_store(struct engine *engine, unsigned reg, size_t lane, mpz_t value)
{
	mpz_set(value, value_of(host_of(engine), reg, lane));
	return 0;
}

static int host_finish(struct engine *engine)
{
	(void)engine;
	return 0;
}

/* One thread's part of a run: every step-th lane from the first. */
struct share {
	const struct host_engine *host;
	const struct run *run;
	unsigned reg;
	size_t first, step;
	pthread_t thread;
	bool has_thread;
};

static void *square_share(void *data)
{
	const struct share *share = data;
	mpz_t product, scratch;

	mpz_inits(product, scratch, NULL);
	for (size_t lane = share->first; lane < share->host->layout.lanes; lane += share->step) {
		const uint64_t p = share->host->layout.exponents[lane];
		mpz_ptr value = value_of(share->host, share->reg, lane);

		for (uint32_t i = 0; i < share->run->counts[lane]; i++) {
			const struct run_step step = run_next(share->run, lane, p, i);

			mpz_mul(product, value, value);
			if (step.triples)
				mpz_mul_ui(product, product, 3);
			if (step.subtracts) {
				mpz_set_ui(scratch, 0);
				mpz_setbit(scratch, step.bit);
				mpz_sub(product, product, scratch);
			}
			mersenne_reduce(product, p, scratch);
			mpz_set(value, product);
		}
	}
	mpz_clears(product, scratch, NULL);
	return NULL;
}

static int host_square(struct engine *engine, unsigned reg, const struct run *run)
{
	const struct host_engine *host = host_of(engine);
	double seconds = 0;

	for (size_t lane = 0; lane < host->layout.lanes; lane++)
		seconds += run->counts[lane] * host_squaring_seconds(host->layout.exponents[lane]);

	const size_t count = CLAMP(seconds / THREAD_SECONDS, 1, host->threads);
	struct share *shares = xcalloc(count, sizeof(*shares));

	for (size_t i = 0; i < count; i++) {
		shares[i] = (struct share){ host, run, reg, i, count };
		shares[i].has_thread = i > 0 && pthread_create(&shares[i].thread, NULL, square_share, &shares[i]) == 0;
	}
	for (size_t i = 0; i < count; i++)
		if (shares[i].has_thread)
			pthread_join(shares[i].thread, NULL);
		else
			square_share(&shares[i]);
	free(shares);
	return 0;
}

static int host_multiply(struct engine *engine, unsigned dst, unsigned src, bool src_is_prepared)
{
	struct host_engine *host = host_of(engine);

	(void)src_is_prepared;
	for (size_t lane = 0; lane < host->layout.lanes; lane++) {
		mpz_mul(host->product, value_of(host, dst, lane), value_of(host, src, lane));
		keep_product(host, dst, lane);
	}
	return 0;
}

static int host_add(struct engine *engine, struct sum sum)
{
	struct host_engine *host = host_of(engine);

	for (size_t lane = 0; lane < host->layout.lanes; lane++) {
		mpz_set_si(host->scratch, sum.constant);
		mpz_mul_si(host->product, value_of(host, sum.b, lane), sum.sign);
		mpz_add(host->product, host->product, value_of(host, sum.a, lane));
		mpz_add(host->product, host->product, host->scratch);
		keep_product(host, sum.dst, lane);
	}
	return 0;
}

/* GMP keeps no transform, so a prepared register is a copy. */
static int host_prepare(struct engine *engine, unsigned dst, unsigned src)
{
	return host_add(engine, (struct sum){ dst, src, src });
}

struct engine *host_engine_open(struct engine_layout layout, unsigned cores)
{
	static const struct engine_operations operations = {
		.close = host_close,
		.info = host_info,
		.load = host_load,
		.store = host_store,
		.finish = host_finish,
		.square = host_square,
		.multiply = host_multiply,
		.prepare = host_prepare,
		.add = host_add,
	};
	struct host_engine *host = xcalloc(1, sizeof(*host));

	host->engine.operations = &operations;
	host->layout = layout;
	host->threads = MIN(cores, layout.lanes);
	host->values = xcalloc(layout.registers * layout.lanes, sizeof(mpz_t));
	for (size_t i = 0; i < layout.registers * layout.lanes; i++)
		mpz_init(host->values[i]);
	mpz_inits(host->product, host->scratch, NULL);
	return &host->engine;
}

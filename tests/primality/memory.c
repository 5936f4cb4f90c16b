/* A bit flipped in device memory never changes a PRP result. The program is linked with --wrap for the launches. */
#include "gpu/buffer.h"
#include "gpu/stream.h"
#include "primality/harness.h"
#include "primality/prp.h"

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker chooses these names
typeof(buffer_lease) __real_buffer_lease, __wrap_buffer_lease;
typeof(stream_launch_with) __real_stream_launch_with, __wrap_stream_launch_with;

struct lease {
	cl_mem buffer;
	size_t bytes;
};

static VECTOR(struct lease) leases;
static uint64_t launches, flip_at = UINT64_MAX;
static size_t register_bytes; /* a lower bound: smaller buffers steer the kernels, and a flip there could hang one */

int __wrap_buffer_lease(struct gpu *gpu, size_t bytes, cl_mem *ret)
{
	const int rc = __real_buffer_lease(gpu, bytes, ret);

	if (rc == 0)
		*vector_insert(&leases, 0) = (struct lease){ *ret, bytes };
	return rc;
}

static size_t size_of_buffer(const struct kernel_argument *argument)
{
	VECTOR_FOREACH(lease, &leases)
		if (argument->size == sizeof(cl_mem) && memcmp(argument->value, &lease->buffer, sizeof(cl_mem)) == 0)
			return lease->bytes;
	return 0;
}

/* In one of the large buffers that the kernel is about to use. */
static void flip_bit(struct stream *stream, const struct kernel_argument *arguments)
{
	struct lease chosen = { 0 };
	uint8_t byte;

	for (size_t i = 0, seen = 0; arguments[i].size; i++)
		if (size_of_buffer(&arguments[i]) >= register_bytes && test_random_below(++seen) == 0)
			chosen = (struct lease){ *(const cl_mem *)arguments[i].value, size_of_buffer(&arguments[i]) };
	ck_assert_ptr_nonnull(chosen.buffer);

	const size_t offset = test_random_below(chosen.bytes);

	ck_ok(stream_read(stream, chosen.buffer, offset, 1, &byte));
	byte ^= 1 << test_random_below(8);
	ck_ok(stream_write(stream, chosen.buffer, offset, 1, &byte));
	ck_ok(stream_finish(stream));
}

int __wrap_stream_launch_with(struct stream *stream, cl_kernel kernel, size_t groups, size_t group_size,
			      const struct kernel_argument *arguments)
{
	/* The machine tests its kernels before the first operation, and would rightly refuse them. */
	if (bench.operations > 0 && launches++ == flip_at)
		flip_bit(stream, arguments);
	return __real_stream_launch_with(stream, kernel, groups, group_size, arguments);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

/* Returns whether an error was counted. A flip in what is dead, or in a low bit that rounding removes, counts none. */
static bool run_with_flip(enum backend backend, const char *options, const char *res64, uint64_t at)
{
	struct facts facts = { 46601 };

	bench.operations = launches = 0;
	flip_at = at;

	const json_t *outcome = run_to_end(&prp_task, device_context(backend), &facts, options);
	const bool caught = strcmp(text_of(outcome, "error-code"), "00000000") != 0;

	ck_assert_str_eq(text_of(outcome, "res64"), res64);
	ck_assert_str_eq(text_of(outcome, "backend"), backend_name(backend));
	facts_clear(&facts);
	return caught;
}

static void compute_res64(char ret[static 17], uint64_t p, unsigned squarings)
{
	mpz_t value, exponent, modulus;

	mpz_init_set_ui(value, 3);
	mpz_inits(exponent, modulus, NULL);
	mpz_setbit(exponent, squarings);
	mpz_setbit(modulus, p);
	mpz_sub_ui(modulus, modulus, 1);
	mpz_powm(value, value, exponent, modulus);
	gmp_snprintf(ret, 17, "%016lX", mpz_get_ui(value));
	mpz_clears(value, exponent, modulus, NULL);
}

/* At random launches, and at those of the last hundred squarings and their check. */
START_TEST(a_flipped_bit_is_caught_or_harmless)
{
	const enum backend backend = _i == 0 ? BACKEND_FP64 : BACKEND_INTEGER;
	const char *const options = "{'iterations': 400}";
	const unsigned rounds = test_rounds(24);
	unsigned caught = 0;
	char res64[17];

	compute_res64(res64, 46601, 400);
	bench.stride = 1000;
	register_bytes = 46601 / 8;
	ck_assert(!run_with_flip(backend, options, res64, UINT64_MAX));

	const uint64_t total = launches, last = total / 3;

	for (unsigned round = 0; round < rounds; round++)
		caught += run_with_flip(backend, options, res64,
					round % 2 ? test_random_below(total) : total - 1 - test_random_below(last));
	ck_assert_uint_gt(caught, rounds / 8);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("device memory");
	TCase *flips = tcase_create("flips");

	tcase_add_loop_test(flips, a_flipped_bit_is_caught_or_harmless, 0, 2);
	suite_add_tcase(suite, flips);
	return suite;
}

/* Proofs and certificates match the published vectors, and nothing but a sound proof is accepted. */
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "primality/cert.h"
#include "primality/harness.h"
#include "primality/points.h"
#include "primality/proof.h"
#include "primality/proof_check.h"
#include "primality/proof_file.h"
#include "primality/prp.h"
#include "primality/residue.h"

enum {
	P = 10007,
	HEADER_BYTES = 54, /* of its proofs */
	RESIDUE_BYTES = 1251,
};

static const char *in_state_dir(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", test_directory(), name);
	return path;
}

static const char *points_path(const struct facts *facts)
{
	char name[PATH_MAX];

	snprintf(name, sizeof(name), "residues/%s", text_of(json_object_get(facts->states, "prp"), "points"));
	return in_state_dir(name);
}

/* Runs the proof task on what the test left. */
static json_t *prove_among_others(struct task_context context, struct facts *facts)
{
	const struct task_item item = { .exponent = facts->exponent,
					.options = json_pack("{s:O}", "verdict", last_outcome(facts)),
					.state = json_incref(json_object_get(facts->states, "prp")) };
	struct report report = { 0 };

	ck_assert(prp_state_awaits_proof(item.state));
	ck_ok(test_run_task(&proof_task, &context, &item, 1, 5, &report));
	apply_report(facts, "prp", &report);
	ck_assert_uint_eq(json_array_size(facts->outcomes), 1);
	ck_assert_ptr_null(facts->states);
	json_decref(item.options);
	json_decref(item.state);
	return last_outcome(facts);
}

static json_t *prove(struct task_context context, struct facts *facts)
{
	json_t *outcome = prove_among_others(context, facts);

	ck_assert_uint_eq(count_files("residues"), 0);
	return outcome;
}

#define PROOF_OF_P                                                                                                     \
	"{'status': 'C', 'res64': '81FDA3E5F3D030EF',"                                                                 \
	" 'proof': {'version': 2, 'power': 3, 'hashsize': 64, 'md5': '6969a2c75f769bed97cf92a8ae81c42c'}}"

static const struct {
	uint64_t p;
	const char *options, *file, *expected;
} vectors[] = {
	{ P, "{'proof': 3}", "proofs/10007-3.proof", PROOF_OF_P },
	{ 9941, "{'proof': 5}", "proofs/9941-5.proof",
	  "{'status': 'P', 'proof': {'version': 2, 'power': 5, 'hashsize': 64, 'md5': "
	  "'5b95add123c1783fc8ffbbfb7560f071'}}" },
	{ 1063, "{'proof': 13, 'known-factors': ['1485761479']}", "proofs/1063-6-cofactor1.proof",
	  "{'status': 'P', 'res64': 'E60E3BC81A3768F9', 'residue-type': 5, 'known-factors': ['1485761479']}" },
	{ 31, "{'proof': 1}", "proofs/31-1.proof", "{'status': 'P'}" },
};

START_TEST(proofs_match_the_vectors_and_verify)
{
	const size_t i = _i / 3;
	const struct task_context context = _i % 3 == 2 && i == 0 ? device_context(BACKEND_FP64) : host_context();
	struct facts facts = { vectors[i].p };
	json_t *verified;

	bench.stride = 97;
	assert_members((_i % 3 == 1 ? run_in_pieces : run_to_end)(&prp_task, context, &facts, vectors[i].options),
		       "{'proof': null}");
	assert_members(prove(context, &facts), vectors[i].expected);
	ck_ok(proof_check_file(&context, in_state_dir(vectors[i].file), &verified));
	ck_assert_str_eq(text_of(verified, "status"), text_of(last_outcome(&facts), "status"));
	ck_assert_str_eq(text_of(verified, "res2048"), text_of(last_outcome(&facts), "res2048"));
	json_decref(verified);
	facts_clear(&facts);
}
END_TEST

/* An error in the last lane sends it alone back, and its points are saved again. */
START_TEST(lanes_save_the_points_of_their_own_proofs)
{
	const struct task_context context = _i == 0 ? device_context(BACKEND_FP64) : host_context();
	const size_t order[] = { 1, 0 }; /* of the vectors, by exponent */
	struct task_item items[ARRAY_LENGTH(order)];
	struct facts facts[ARRAY_LENGTH(order)];
	struct report report = { 0 };

	for (size_t lane = 0; lane < ARRAY_LENGTH(order); lane++) {
		facts[lane] = (struct facts){ vectors[order[lane]].p };
		items[lane] = (struct task_item){ .exponent = facts[lane].exponent,
						  .options = parse_json(vectors[order[lane]].options) };
	}
	bench = (struct bench){ 50 + test_random_below(500), FAULT_FLIP, test_random_below(P) };
	ck_ok(test_run_task(&prp_task, &context, items, ARRAY_LENGTH(items), 7, &report));
	ck_assert_uint_eq(bench.faults, 1);
	ck_assert_uint_eq(bench.most_lanes, ARRAY_LENGTH(items));
	VECTOR_FOREACH(note, &report.states)
		facts_set_state(&facts[note->exponent == P], "prp", json_incref(note->value));
	VECTOR_FOREACH(note, &report.outcomes)
		facts_add_outcome(&facts[note->exponent == P], json_incref(note->value));
	for (size_t lane = 0; lane < ARRAY_LENGTH(order); lane++) {
		assert_members(prove_among_others(host_context(), &facts[lane]), vectors[order[lane]].expected);
		json_decref(items[lane].options);
		facts_clear(&facts[lane]);
	}
	report_clear(&report);
}
END_TEST

/* In the test, in building and in verifying. */
START_TEST(an_error_on_the_device_does_not_reach_the_proof)
{
	for (unsigned round = 0; round < test_rounds(16); round++) {
		struct facts facts = { P };
		const enum fault fault = round % 4 < 2 ? FAULT_FLIP : FAULT_ROUND_OFF;

		bench = (struct bench){ 0, fault, round % 2 ? test_random_below(P) : 10400 + test_random_below(2000) };
		run_to_end(&prp_task, host_context(), &facts, "{'proof': 3}");
		assert_members(prove(host_context(), &facts), PROOF_OF_P);
		ck_assert_uint_eq(bench.faults, 1);
		facts_clear(&facts);
	}
}
END_TEST

/* A proof of power 5 has the points of power 3 at the multiples of 4. */
START_TEST(a_damaged_point_weakens_the_proof_or_ends_it_alone)
{
	static const struct {
		uint32_t point;
		const char *expected;
	} damage[] = {
		{ 6, PROOF_OF_P },
		{ 16, "{'status': 'C', 'res64': '81FDA3E5F3D030EF', 'proof': null}" },
		{ 32, "{'status': 'C', 'res64': '81FDA3E5F3D030EF', 'proof': null}" },
	};
	struct facts facts = { P };

	run_to_end(&prp_task, host_context(), &facts, "{'proof': 5}");
	flip_bit_in_file(points_path(&facts), (damage[_i].point - 1) * residue_record_size(P) + 9);
	assert_members(prove(host_context(), &facts), damage[_i].expected);
	ck_assert_uint_eq(count_files("proofs"), _i == 0);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_proof_that_does_not_verify_is_not_published)
{
	struct facts facts = { P };
	struct checkpoint checkpoint;
	mpz_t wrong;

	run_to_end(&prp_task, host_context(), &facts, "{'proof': 3}");
	checkpoint_open(&checkpoint, test_directory(),
			&(struct task_item){ .exponent = P, .state = json_object_get(facts.states, "prp") });
	mpz_init_set_ui(wrong, 12345);
	ck_ok(checkpoint_write_record(&checkpoint, text_of(checkpoint.state, "points"), 0, 2, wrong));
	assert_members(prove(host_context(), &facts), "{'status': 'C', 'proof': null}");
	ck_assert_uint_eq(count_files("proofs"), 0);
	mpz_clear(wrong);
	checkpoint_close(&checkpoint);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_proof_that_cannot_be_written_waits)
{
	struct facts facts = { P };
	struct report report = { 0 };
	const struct task_context context = host_context();

	run_to_end(&prp_task, context, &facts, "{'proof': 3}");

	const struct task_item item = { .exponent = P,
					.options = json_pack("{s:O}", "verdict", last_outcome(&facts)),
					.state = json_object_get(facts.states, "prp") };

	ck_ok(file_replace(in_state_dir("proofs"), NULL, 0));
	ck_assert_int_eq(test_run_task(&proof_task, &context, &item, 1, 5, &report), -EINVAL);
	ck_assert_uint_eq(report.states.count, 0);
	ck_assert_int_eq(unlink(in_state_dir("proofs")), 0);
	assert_members(prove(context, &facts), PROOF_OF_P);
	json_decref(item.options);
	facts_clear(&facts);
}
END_TEST

START_TEST(the_test_goes_on_when_its_points_are_lost)
{
	struct facts facts = { P };

	bench.stride = 1000;
	ck_ok(run_steps(&prp_task, host_context(), &facts, "{'proof': 3}", 4));
	ck_assert_int_eq(unlink(points_path(&facts)), 0);
	assert_members(run_to_end(&prp_task, host_context(), &facts, "{'proof': 3}"), "{'res64': '81FDA3E5F3D030EF'}");
	ck_assert_ptr_null(facts.states);
	facts_clear(&facts);
}
END_TEST

static atomic_uint writes_to_refuse;

/* Takes the place of the C library's. */
ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
	if (offset != 2 * (off_t)residue_record_size(P) || writes_to_refuse == 0)
		return pwritev(fd, &(struct iovec){ (void *)buf, n }, 1, offset);
	writes_to_refuse--;
	errno = ENOSPC;
	return -1;
}

START_TEST(a_full_disk_stops_the_test_and_spares_the_proof)
{
	struct facts facts = { P };

	bench.stride = 97;
	writes_to_refuse = UINT_MAX;
	ck_assert_int_eq(run_steps(&prp_task, host_context(), &facts, "{'proof': 3}", UINT_MAX), -ENOSPC);
	ck_assert_uint_eq(json_array_size(facts.outcomes), 0);
	writes_to_refuse = 0;
	run_to_end(&prp_task, host_context(), &facts, "{'proof': 3}");
	assert_members(prove(host_context(), &facts), PROOF_OF_P);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_disk_that_is_full_for_a_moment_costs_nothing)
{
	struct facts facts = { P };

	writes_to_refuse = 1;
	run_to_end(&prp_task, host_context(), &facts, "{'proof': 3}");
	ck_assert_uint_eq(writes_to_refuse, 0);
	assert_members(prove(host_context(), &facts), PROOF_OF_P);
	facts_clear(&facts);
}
END_TEST

START_TEST(all_runs_share_the_disk_budget)
{
	static const unsigned powers[] = { 5, 3, 1, 0 };
	struct task_context context = host_context();

	context.proof_disk_bytes = (32 + 8 + 2 + 1) * residue_record_size(P);
	for (size_t i = 0; i < ARRAY_LENGTH(powers); i++) {
		struct facts facts = { P };

		ck_ok(run_steps(&prp_task, context, &facts, "{'proof': 8}", 1));
		ck_assert_uint_eq(json_count_at(json_object_get(facts.states, "prp"), "power"), powers[i]);
		facts_clear(&facts);
	}
}
END_TEST

START_TEST(the_usual_power_follows_the_exponent)
{
	ck_assert_uint_eq(proof_usual_power(1257787), 0);
	ck_assert_uint_eq(proof_usual_power(82589933), 9);
	ck_assert_uint_eq(proof_usual_power(142000003), 10);
	ck_assert_uint_eq(proof_usual_power(500000003), 11);
}
END_TEST

static char *sound_proof(size_t *size)
{
	struct facts facts = { P };
	char *bytes;

	run_to_end(&prp_task, host_context(), &facts, "{'proof': 3}");
	prove(host_context(), &facts);
	ck_ok(file_read(in_state_dir("proofs/10007-3.proof"), 1 << 20, &bytes, size));
	ck_assert_uint_eq(*size, 5058);
	facts_clear(&facts);
	return bytes;
}

/* With a cause of NULL, it must be accepted. */
static void assert_refused(const char *header, const char *body, size_t size, const char *cause)
{
	const struct iovec parts[] = { { (char *)header, strlen(header) }, { (char *)body, size } };
	const struct task_context context = host_context();
	json_t *verified = NULL;

	ck_ok(file_replace(in_state_dir("given.proof"), parts, ARRAY_LENGTH(parts)));
	ck_assert_int_eq(proof_check_file(&context, in_state_dir("given.proof"), &verified), cause ? -EBADMSG : 0);
	ck_assert_msg(!cause || strstr(failure_text(), cause), "expected '%s', not: %s", cause, failure_text());
	json_decref(verified);
}

START_TEST(bad_files_are_refused_with_the_cause)
{
	size_t size;
	char *proof = sound_proof(&size), *body = proof + HEADER_BYTES;

	assert_refused("", proof, size, NULL);
	assert_refused("", proof, size - 1, "cut short");
	assert_refused("", proof, size + 1, "padded");
	assert_refused("", proof, 0, "does not begin");
	assert_refused("", proof, 30, "lacks its line HASHSIZE=");
	for (unsigned round = 0; round < test_rounds(20); round++) {
		const size_t byte = RESIDUE_BYTES * (round % 4) + test_random_below(RESIDUE_BYTES - 1);

		body[byte] ^= 16;
		assert_refused("", proof, size, "altered");
		body[byte] ^= 16;
	}
	body[RESIDUE_BYTES - 1] ^= -128;
	assert_refused("", proof, size, "more than 10007 bits");
	memset(body, 0xFF, RESIDUE_BYTES);
	body[RESIDUE_BYTES - 1] = 0x7F;
	assert_refused("", proof, size, "residue 0 is zero");
	memset(body, 0, size - HEADER_BYTES);
	assert_refused("", proof, size, "residue 0 is zero");
	free(proof);
}
END_TEST

START_TEST(headers_of_other_programs_are_read_or_named)
{
	static const char *const endings[][2] = {
		{ "2\nHASHSIZE=64\nPOWER=3\nBASE=3\nNUMBER=M10007", NULL },
		{ "2\nHASHSIZE=64\nPOWER=3\nNUMBER=M10007/240169/60282169", NULL },
		{ "2\nHASHSIZE=48\nPOWER=3\nNUMBER=M10007", "altered" },
		{ "1\nHASHSIZE=64\nPOWER=3\nNUMBER=M10007", "VERSION=1 is not supported" },
		{ "2\nHASHSIZE=8\nPOWER=3\nNUMBER=M10007", "HASHSIZE=8 is not supported" },
		{ "2\nHASHSIZE=64\nPOWER=3x2\nNUMBER=M10007", "POWER=3x2 is not supported" },
		{ "2\nHASHSIZE=64\nPOWER=3\nBASE=5\nNUMBER=M10007", "BASE=5 is not supported" },
		{ "2\nHASHSIZE=64\nPOWER=3\nNUMBER=M10008", "not an odd prime" },
		{ "2\nHASHSIZE=64\nPOWER=3\nNUMBER=M10007/240171", "not a proper divisor" },
		{ "2\nHASHSIZE=64\nPOWER=3\nNUMBER=M10007/0", "not a proper divisor" },
		{ "2\nHASHSIZE=64\nPOWER=3\nNUMBER=M10007/", "not a number" },
		{ "2\nHASHSIZE=64\nPOWER=16\nNUMBER=M1000000007", "cut short" },
	};
	size_t size;
	char *proof = sound_proof(&size);

	for (size_t i = 0; i < ARRAY_LENGTH(endings); i++) {
		char *header = xasprintf("PRP PROOF\nVERSION=%s\n", endings[i][0]);

		assert_refused(header, proof + HEADER_BYTES, size - HEADER_BYTES, endings[i][1]);
		free(header);
	}
	free(proof);
}
END_TEST

/* M11 = 23 * 89. With B = x_11 mod 23 and a middle that is 0 mod 89, the equation holds whatever B is mod 89. */
START_TEST(a_middle_that_is_a_multiple_of_the_cofactor_proves_nothing)
{
	char *text = ask_pari("print(lift(chinese(Mod(3, 23)^2^11, Mod(5, 89))), \" \","
			      " lift(chinese(Mod(3, 23)^2^6, Mod(0, 89))))"),
	     *next = text;
	const unsigned long last = strtoul(next, &next, 10), middle = strtoul(next, &next, 10);
	const char body[] = { last, last >> 8, middle, middle >> 8 };

	assert_refused("PRP PROOF\nVERSION=2\nHASHSIZE=64\nPOWER=1\nNUMBER=M11/23\n", body, sizeof(body), "altered");
	free(text);
}
END_TEST

/* Writes a proof of power 1 for B = last. Its middle is the true one times factor^n, for the first n >= 1 at which the
 * equations hold. All values are in PARI's words, with m for Mp. */
static void forge(uint64_t p, const char *last, const char *factor)
{
	mpz_t m, b, middle, step, left, right;
	char *script = xasprintf("p = %" PRIu64 "; m = 2^p - 1; print(lift(%s), \" \", lift(%s), \" \","
				 " lift(Mod(3, m)^2^((p + 1) / 2)))",
				 p, last, factor);
	char *values = ask_pari(script);
	json_t *summary = NULL;

	mpz_inits(m, b, middle, step, left, right, NULL);
	mersenne_number(m, p);
	ck_assert_int_eq(gmp_sscanf(values, "%Zd %Zd %Zd", b, step, middle), 3);
	for (unsigned tries = 0; !summary; tries++) {
		struct proof proof;

		ck_assert_uint_lt(tries, 1000);
		mpz_mul(middle, middle, step);
		mpz_mod(middle, middle, m);
		proof_init(&proof, p, NULL, b);
		proof_add_middle(&proof, middle);

		const uint64_t challenge = challenges_next(&(struct challenges){ 0 }, &proof);

		mpz_powm_ui(left, mpz_roinit_n((mpz_t){ 0 }, &(mp_limb_t){ 3 }, 1), challenge, m);
		mpz_mul(left, left, middle);
		for (uint64_t i = 0; i < (p + 1) / 2; i++)
			mpz_powm_ui(left, left, 2, m);
		mpz_powm_ui(right, middle, challenge, m);
		mpz_mul(right, right, b);
		mpz_mul(right, right, b);
		if (mpz_congruent_p(left, right, m))
			ck_ok(proof_write(&proof, in_state_dir("forged.proof"), &summary));
		proof_clear(&proof);
	}
	mpz_clears(m, b, middle, step, left, right, NULL);
	json_decref(summary);
	free(values);
	free(script);
}

/* 2039 divides M1019, and 3 has order 1019 modulo it. M1279 is prime; 5 is no cube and no 73rd power modulo it. */
static const struct {
	uint64_t p;
	const char *last, *factor, *cause;
} forgeries[] = {
	{ 1279, "9", "1", NULL },
	{ 1019, "9", "chinese(Mod(1, 2039), Mod(0, m / 2039))", "share a factor" },
	{ 1279, "m - 9", "1", "root of unity" },
	{ 1279, "9 * Mod(5, m)^((m - 1) / 3)", "Mod(5, m)^((m - 1) / 27)", "root of unity" },
	{ 1279, "9 * Mod(5, m)^((m - 1) / 73)", "Mod(5, m)^((m - 1) / 73)", "root of unity" },
};

START_TEST(a_forged_verdict_is_refused)
{
	const struct task_context context = _i % 2 ? device_context(BACKEND_FP64) : host_context();
	const char *cause = forgeries[_i / 2].cause;
	json_t *verified = NULL;

	forge(forgeries[_i / 2].p, forgeries[_i / 2].last, forgeries[_i / 2].factor);
	ck_assert_int_eq(proof_check_file(&context, in_state_dir("forged.proof"), &verified), cause ? -EBADMSG : 0);
	ck_assert_msg(!cause || strstr(failure_text(), cause), "expected '%s', not: %s", cause, failure_text());
	json_decref(verified);
}
END_TEST

static void write_start_value(uint8_t value, size_t size)
{
	uint8_t bytes[RESIDUE_BYTES + 1] = { value };

	ck_ok(file_replace(in_state_dir("M10007.cert"), &(struct iovec){ bytes, size }, 1));
}

START_TEST(the_certificate_matches_its_vector)
{
	struct facts facts = { P };

	write_start_value(3, RESIDUE_BYTES);
	bench = (struct bench){ 100, FAULT_FLIP, 990 };
	assert_members(run_in_pieces(&cert_task, host_context(), &facts, "{'file': 'M10007.cert', 'squarings': 1000}"),
		       "{'worktype': 'Cert', 'squarings': 1000, 'status': null,"
		       " 'sha3-hash': '0ac6ea32c1baaa95a09045d9f48a07d06fcc7eb04d6ef21794e6a879860c450e'}");
	ck_assert_int_ne(access(in_state_dir("M10007.cert"), F_OK), 0);
	facts_clear(&facts);
}
END_TEST

START_TEST(a_bad_start_value_blames_the_job)
{
	struct facts facts = { P };

	if (_i < 3)
		write_start_value(_i == 1 ? 0 : 3, RESIDUE_BYTES - 1 + _i);
	ck_assert_int_eq(run_steps(&cert_task, host_context(), &facts, "{'file': 'M10007.cert', 'squarings': 1000}", 5),
			 -EINVAL);
	ck_assert_ptr_nonnull(strstr(failure_text(), "M10007.cert"));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("proofs");
	TCase *ours = tcase_create("ours"), *files = tcase_create("files"), *certs = tcase_create("certificates");

	tcase_add_loop_test(ours, proofs_match_the_vectors_and_verify, 0, 3 * ARRAY_LENGTH(vectors));
	tcase_add_test(ours, an_error_on_the_device_does_not_reach_the_proof);
	tcase_add_loop_test(ours, a_damaged_point_weakens_the_proof_or_ends_it_alone, 0, 3);
	tcase_add_test(ours, a_proof_that_does_not_verify_is_not_published);
	tcase_add_test(ours, a_proof_that_cannot_be_written_waits);
	tcase_add_test(ours, the_test_goes_on_when_its_points_are_lost);
	tcase_add_loop_test(ours, lanes_save_the_points_of_their_own_proofs, 0, 4);
	tcase_add_test(ours, a_full_disk_stops_the_test_and_spares_the_proof);
	tcase_add_test(ours, a_disk_that_is_full_for_a_moment_costs_nothing);
	tcase_add_test(ours, all_runs_share_the_disk_budget);
	tcase_add_test(ours, the_usual_power_follows_the_exponent);
	tcase_add_test(files, bad_files_are_refused_with_the_cause);
	tcase_add_test(files, headers_of_other_programs_are_read_or_named);
	tcase_add_loop_test(files, a_forged_verdict_is_refused, 0, 2 * ARRAY_LENGTH(forgeries));
	tcase_add_test(files, a_middle_that_is_a_multiple_of_the_cofactor_proves_nothing);
	tcase_add_test(certs, the_certificate_matches_its_vector);
	tcase_add_loop_test(certs, a_bad_start_value_blames_the_job, 0, 4);
	suite_add_tcase(suite, ours);
	suite_add_tcase(suite, files);
	suite_add_tcase(suite, certs);
	return suite;
}

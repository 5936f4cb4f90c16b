/* The store: what goes in comes out, and damage is never read as data or as an empty store. */
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/wide.h"
#include "store/facts_record.h"
#include "store/salvage.h"
#include "support/fixture.h"

enum { RECORDS = 3000 };

static struct facts sample_facts(uint64_t p)
{
	struct facts facts = { .exponent = p, .trial_time = (int64_t)p * 1000, .trial_backend = BACKEND_INTEGER };
	mpz_t factor;

	k_ranges_add(&facts.covered, (struct k_range){ 1, p + 2 });
	k_ranges_add(&facts.covered, (struct k_range){ (u128)p << 100, U128_MAX });
	mpz_init(factor);
	mpz_ui_pow_ui(factor, p + 1, 1 + p % 20);
	facts_add_factor(&facts, factor, p % 2);
	mpz_clear(factor);
	if (p % 100 == 0) {
		facts_cover_again(&facts, p, (struct k_range){ 5, 9 });
		facts_add_outcome(&facts, json_pack("{s:I}", "res64", (json_int_t)p));
		facts_set_state(&facts, "prp", json_pack("{s:[s]}", "files", "a"));
	}
	return facts;
}

static bool same_json(const json_t *a, const json_t *b)
{
	return a == b || json_equal(a, b);
}

static void assert_is_sample(const struct facts *facts)
{
	struct facts sample = sample_facts(facts->exponent);
	const bool same = facts->trial_time == sample.trial_time && facts->trial_backend == sample.trial_backend &&
			  facts->covered.count == 2 && facts->factors.count == 1 &&
			  memcmp(facts->covered.items, sample.covered.items, 2 * sizeof(struct k_range)) == 0 &&
			  mpz_cmp(facts->factors.items->value, sample.factors.items->value) == 0 &&
			  facts->factors.items->composite == sample.factors.items->composite &&
			  facts->second_passes.count == sample.second_passes.count &&
			  same_json(facts->outcomes, sample.outcomes) && same_json(facts->states, sample.states);

	if (!same)
		ck_abort_msg("the record of %ju has changed", facts->exponent);
	facts_clear(&sample);
}

static char *data_path(void)
{
	static char path[128];

	snprintf(path, sizeof(path), "%s/data.mdb", test_directory());
	return path;
}

static void fill_store(void)
{
	struct store *store;

	ck_ok(store_open(test_directory(), &store));
	for (uint64_t p = 1; p <= RECORDS; p++) {
		struct facts facts = sample_facts(p);

		facts_save(store, &facts);
		facts_clear(&facts);
	}
	ck_ok(store_commit(store));
	store_put_meta(store, META_PAUSED, 0); /* A damaged meta page takes the last commit with it. */
	ck_ok(store_commit(store));
	store_close(store);
}

static unsigned count_sound_records(void)
{
	struct store *store;
	struct facts facts = { 0 };
	unsigned count = 0;

	ck_ok(store_open(test_directory(), &store));
	for (uint64_t from = 1; facts_seek(store, from, &facts) > 0; count++) {
		if (facts.exponent < from)
			ck_abort_msg("a search from %ju found %ju", from, facts.exponent);
		from = facts.exponent + 1;
		assert_is_sample(&facts);
		facts_clear(&facts);
	}
	store_close(store);
	return count;
}

START_TEST(facts_come_back_whole)
{
	fill_store();
	ck_assert_uint_eq(count_sound_records(), RECORDS);
}
END_TEST

START_TEST(what_is_not_committed_is_not_there)
{
	struct store *store;

	ck_ok(store_open(test_directory(), &store));
	store_put_meta(store, META_NEXT_JOB_ID, 7);
	ck_assert_uint_eq(store_get_meta(store, META_NEXT_JOB_ID), 7);
	store_close(store);
	ck_ok(store_open(test_directory(), &store));
	ck_assert_uint_eq(store_get_meta(store, META_NEXT_JOB_ID), 0);
	store_close(store);
}
END_TEST

static bool refuse_meta_page;

/* Takes the place of the C library's. LMDB writes whole pages, but for the meta page that ends a commit. */
ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
	if (!refuse_meta_page || n % getpagesize() == 0)
		return pwritev(fd, &(struct iovec){ (void *)buf, n }, 1, offset);
	errno = ENOSPC;
	return -1;
}

START_TEST(the_store_outlives_a_failed_meta_page)
{
	struct store *store;

	ck_ok(store_open(test_directory(), &store));
	for (uint64_t round = 1; round <= 2; round++) {
		refuse_meta_page = true;
		store_put_meta(store, META_GPU_COUNT, 99);
		ck_assert_int_eq(store_commit(store), -ENOSPC);
		ck_assert_uint_eq(store_get_meta(store, META_GPU_COUNT), round - 1);
		refuse_meta_page = false;
		store_put_meta(store, META_GPU_COUNT, round);
		ck_ok(store_commit(store));
	}
	store_close(store);
}
END_TEST

START_TEST(a_second_user_is_refused)
{
	struct store *first, *second;

	ck_ok(store_open(test_directory(), &first));
	ck_refused(store_open(test_directory(), &second), "another perfectd");
	store_close(first);
}
END_TEST

START_TEST(a_newer_format_is_refused_untouched)
{
	struct store_census census;
	struct store *store;
	char *before, *after;
	size_t size, size_after;

	ck_ok(store_open(test_directory(), &store));
	store_put_meta(store, META_FORMAT, 2);
	ck_ok(store_commit(store));
	store_close(store);
	ck_ok(file_read(data_path(), SIZE_MAX / 2, &before, &size));
	ck_refused(store_open(test_directory(), &store), "format 2");
	ck_refused(store_salvage(test_directory(), &census), "format 2");
	ck_ok(file_read(data_path(), SIZE_MAX / 2, &after, &size_after));
	ck_assert(size == size_after && memcmp(before, after, size) == 0);
	free(before);
	free(after);
}
END_TEST

START_TEST(a_cut_file_is_named_and_salvaged)
{
	struct store_census census;
	struct store *store;
	struct stat status;

	fill_store();
	ck_assert_int_eq(stat(data_path(), &status), 0);

	const off_t sizes[] = { 0, 100, 4096, 8192, status.st_size / 2 };

	ck_assert_int_eq(truncate(data_path(), sizes[_i]), 0);
	ck_refused(store_open(test_directory(), &store), "check-store");
	ck_assert_int_eq(store_salvage(test_directory(), &census), 1);
	ck_assert_uint_lt(count_sound_records(), RECORDS);
}
END_TEST

START_TEST(a_rebuild_indexes_the_facts_that_hold_a_state)
{
	struct store_census census = { 0 };
	struct record record;
	struct store *store;

	fill_store();
	ck_ok(store_open(test_directory(), &store));
	for (uint64_t p = 1; p < RECORDS; p++)
		store_delete(store, TABLE_CHECKPOINTS, p);
	ck_ok(store_commit(store));
	store_close(store);
	ck_ok(store_rebuild(test_directory(), true, &census));
	ck_ok(store_open(test_directory(), &store));
	for (uint64_t p = 1; p < RECORDS; p++)
		ck_assert_int_eq(store_get(store, TABLE_CHECKPOINTS, p, &record), p % 100 == 0);
	store_close(store);
}
END_TEST

static void write_with_flip(char *image, size_t size, size_t byte, unsigned bit)
{
	const char mask = (char)(1 << bit);

	ck_ok(directory_remove(test_directory()));
	ck_ok(directory_make(test_directory()));
	image[byte] ^= mask;
	ck_ok(file_replace(data_path(), &(struct iovec){ image, size }, 1));
	image[byte] ^= mask;
}

/* LMDB's layout: a page begins with its number, and has its flags and the offsets of its nodes in 16-bit words. */
enum { FLAGS_WORD = 5, BRANCH_FLAG = 1, FIRST_NODE_WORD = 8, BRANCH_NODE_BYTES = 8 + sizeof(uint64_t) };

static size_t first_branch_page(const char *image, size_t size)
{
	size_t start = 0;

	while (((const uint16_t *)(image + start))[FLAGS_WORD] != BRANCH_FLAG) {
		start += getpagesize();
		ck_assert_uint_lt(start, size);
	}
	return start;
}

static size_t branch_key_end(const char *image, size_t size, size_t key)
{
	const size_t start = first_branch_page(image, size);

	return start + ((const uint16_t *)(image + start))[FIRST_NODE_WORD + key] + BRANCH_NODE_BYTES - 1;
}

/* Such a key misleads searches, while a walk still meets every record. */
START_TEST(a_damaged_branch_key_costs_no_record)
{
	struct store_census census;
	struct store *store;
	char *image;
	size_t size;

	fill_store();
	ck_ok(file_read(data_path(), SIZE_MAX / 2, &image, &size));
	for (unsigned bit = 0; bit < 16; bit++) {
		write_with_flip(image, size, branch_key_end(image, size, 1 + _i) - bit / 8, bit % 8);
		ck_refused(store_open(test_directory(), &store), "check-store");
		ck_assert_int_eq(store_salvage(test_directory(), &census), 1);
		ck_assert_uint_eq(count_sound_records(), RECORDS);
	}
	free(image);
}
END_TEST

static int write_often(void)
{
	struct store *store;
	int rc = 0;

	ck_ok(store_open(test_directory(), &store));
	for (uint64_t p = 1; p <= 5 && rc == 0; p++) {
		struct facts facts = sample_facts(p);

		facts_save(store, &facts);
		facts_clear(&facts);
		rc = store_commit(store);
	}
	store_close(store);
	return rc;
}

/* The wrong number goes to the list of free pages, and fails the write that takes it from there. */
START_TEST(a_damaged_page_number_is_mended_after_a_failed_write)
{
	char *image;
	size_t size;

	fill_store();
	ck_ok(file_read(data_path(), SIZE_MAX / 2, &image, &size));
	write_with_flip(image, size, first_branch_page(image, size) + 3, 0);
	ck_refused(write_often(), "the next start rebuilds it");
	ck_ok(write_often());
	ck_assert_uint_eq(count_sound_records(), RECORDS);
	free(image);
}
END_TEST

/* Most flips cost the one record, some a page; only the few pages at the root hold more. */
START_TEST(a_flipped_bit_never_gives_wrong_facts)
{
	struct store_census census;
	struct store *store = NULL;
	unsigned contained = 0;
	char *image;
	size_t size;

	fill_store();
	ck_ok(file_read(data_path(), SIZE_MAX / 2, &image, &size));
	ck_assert_ptr_nonnull(freopen("/dev/null", "w", stderr));
	for (unsigned round = 0; round < test_rounds(200); round++) {
		const size_t anywhere = test_random_below(size),
			     byte = round % 4 ? anywhere : anywhere / 4096 * 4096 + anywhere % 48;

		write_with_flip(image, size, byte, test_random_below(8));
		if (store_open(test_directory(), &store) == 0)
			store_close(store);
		else
			ck_ok(store_salvage(test_directory(), &census));
		contained += count_sound_records() >= RECORDS - (round % 4 ? 1 : 100);
	}
	ck_assert_uint_ge(contained, test_rounds(185));
	free(image);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("store");
	TCase *cases = tcase_create("store");

	tcase_add_test(cases, facts_come_back_whole);
	tcase_add_test(cases, what_is_not_committed_is_not_there);
	tcase_add_test(cases, the_store_outlives_a_failed_meta_page);
	tcase_add_test(cases, a_second_user_is_refused);
	tcase_add_test(cases, a_newer_format_is_refused_untouched);
	tcase_add_loop_test(cases, a_cut_file_is_named_and_salvaged, 0, 5);
	tcase_add_test(cases, a_rebuild_indexes_the_facts_that_hold_a_state);
	tcase_add_loop_test(cases, a_damaged_branch_key_costs_no_record, 0, 3);
	tcase_add_test(cases, a_damaged_page_number_is_mended_after_a_failed_write);
	tcase_add_test(cases, a_flipped_bit_never_gives_wrong_facts);
	suite_add_tcase(suite, cases);
	return suite;
}

/* Files of exponents and of jobs, as people and spreadsheets save them. */
#include <fcntl.h>

#include "common/file.h"
#include "job/exponent_file.h"
#include "job/job_list.h"
#include "support/fixture.h"

struct sample {
	const char *content;
	size_t size;
	const char *cause;
};

#define SAMPLE(content, ...)                                                                                           \
	{                                                                                                              \
		content, sizeof(content) - 1, __VA_ARGS__                                                              \
	}

/* Those without a cause all hold 127 and 136279841. */
static const struct sample exponent_files[] = {
	SAMPLE("127\n136279841\n"),
	SAMPLE("\xef\xbb\xbfM127\r\n\r\n\t2^136279841-1  # the record"),
	SAMPLE("127\r136_279_841\r"),
	SAMPLE("My exponents for 2027\n\nExponent\n127\n136,279,841\n"),
	SAMPLE("\"127\",\"136,279,841\"\n"),
	SAMPLE("127;;\n;;\n136.279.841;;\n"),
	SAMPLE("127, 136279841,\n"),
	SAMPLE("Report,,\nid,Exponent,note\n1,127,\"a, b\"\n2,\"136,279,841\",\n"),
	SAMPLE("name;p\nsmall;127\nlarge;136\xc2\xa0"
	       "279\xc2\xa0"
	       "841\n"),
	SAMPLE("'127\n=\"136279841\"\n"),
	SAMPLE("note,p\n\"two,\n7\"\" lines\",127\n,1.36279841E+08\n"),
	SAMPLE("127.0\n136279841.00\n"),
	SAMPLE("\xff\xfe"
	       "1\0"
	       "2\0"
	       "7\0\r\0\n\0"
	       "1\0"
	       "3\0"
	       "6\0"
	       "2\0"
	       "7\0"
	       "9\0"
	       "8\0"
	       "4\0"
	       "1\0"),
	SAMPLE("127\n1.36E+08\n", "line 2: 1.36E+08 has been rounded"),
	SAMPLE("127\noops\n", "line 2"),
	SAMPLE("M12x7\n127\n", "line 1"),
	SAMPLE("exponent,bits\n127,70\n,71\n", "line 3"),
	SAMPLE("Exponents, first batch\n31, 61, 89\n", "line 2: it has more cells"),
	SAMPLE("exponent,note\n11,213,a prime\n", "line 2: it has more cells"),
	SAMPLE("number,bits\n127,71\n", "line 2"),
	SAMPLE("only a title\n", "no exponent"),
	SAMPLE("PK\3\4\0\0", "not plain text"),
};

START_TEST(exponent_files_give_the_clean_list)
{
	const struct sample *sample = &exponent_files[_i];
	const char *path = test_file(sample->content, sample->size);
	exponent_set set = { 0 };
	struct item_sink sink = exponent_set_sink(&set);

	if (sample->cause) {
		ck_refused(sink_add_file(&sink, path), sample->cause);
	} else {
		ck_ok(sink_add_file(&sink, path));

		char *text = exponent_set_text(&set);

		ck_assert_str_eq(text, "127 136279841");
		free(text);
	}
	vector_free(&set);
}
END_TEST

/* Those without a cause all hold these two jobs. */
static const struct sample job_files[] = {
	SAMPLE("ll 127\nFactor=N/A,10007,20,30\n"),
	SAMPLE("\xef\xbb\xbf# mine\r\n[Worker #1]\r\n\tLL\tM127 \r\n\r\nFactor=N/A,10007,20,30 // urgent"),
	SAMPLE("Jobs for 2027\nSearch list\nll 127,,\n\"Factor=N/A,10007,20,30\",,\n"),
	SAMPLE("[4090 box]\nll 127\nFactor=N/A,10007,20,30\n"),
	SAMPLE("facter 127\n", "line 1: unknown word 'facter'"),
	SAMPLE("ll 127\n\nand so on\n", "line 3"),
	SAMPLE("ll 127\nll 128\n", "line 2: the exponent 128 is not prime"),
	SAMPLE("ll 127\n[61, 89]\n", "line 2"),
	SAMPLE("# nothing\n", "no job"),
};

START_TEST(job_files_give_the_clean_jobs)
{
	const struct sample *sample = &job_files[_i];
	const char *path = test_file(sample->content, sample->size);
	job_list jobs = { 0 };

	if (sample->cause) {
		ck_refused(job_list_add_file(&jobs, path), sample->cause);
	} else {
		ck_ok(job_list_add_file(&jobs, path));
		ck_assert_uint_eq(jobs.count, 2);
		ck_assert_str_eq(jobs.items[0].text, "ll 127");
		ck_assert_str_eq(jobs.items[1].text, "Factor=N/A,10007,20,30");
	}
	job_list_free(&jobs);
}
END_TEST

static const char *line_to_append;

/* Takes the place of the C library's: someone appends to the file while the call waits for the disk. */
int rename(const char *old, const char *new)
{
	FILE *file = line_to_append ? fopen(new, "ae") : NULL;

	if (file) {
		fputs(line_to_append, file);
		fclose(file);
	}
	line_to_append = NULL;
	return renameat(AT_FDCWD, old, AT_FDCWD, new);
}

START_TEST(a_line_that_is_added_during_a_rewrite_is_kept)
{
	const char *path = test_file("done\n", strlen("done\n"));
	struct stat version;
	size_t size;
	char *text;

	ck_assert_int_eq(stat(path, &version), 0);
	line_to_append = "new\n";
	ck_assert_int_eq(file_replace_version(path, &version, NULL, 0), -EAGAIN);
	ck_ok(file_read(path, 100, &text, &size));
	ck_assert_str_eq(text, "done\nnew\n");
	free(text);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("input");
	TCase *cases = tcase_create("input");

	tcase_add_loop_test(cases, exponent_files_give_the_clean_list, 0, ARRAY_LENGTH(exponent_files));
	tcase_add_loop_test(cases, job_files_give_the_clean_jobs, 0, ARRAY_LENGTH(job_files));
	tcase_add_test(cases, a_line_that_is_added_during_a_rewrite_is_kept);
	suite_add_tcase(suite, cases);
	return suite;
}

/* The config file, and above all what libconfig alone would get wrong without a word. */
#include "config/config.h"
#include "support/fixture.h"

static int load(const char *text, struct config *ret)
{
	return config_load(&(struct config_source){ test_file(text, strlen(text)) }, ret);
}

START_TEST(every_key_is_read)
{
	struct config config;

	ck_ok(load(
		"\xef\xbb\xbfstate_dir = \"/a\"; socket = \"/b\"\r\nCheckpoint_Seconds = 5; stall_seconds = 2.5e1\r\n"
		"backend = \"FP64\"; devices = [ 1, \"0000:01:00.0\", ]; on_event = [ \"logger\", \"-t\" ];\r\n"
		"limits = { streams = 3; kernel_ms = 7.5; duty_percent = 40; memory_percent = 10; }; # no newline",
		&config));
	ck_assert_str_eq(config.state_dir, "/a");
	ck_assert_str_eq(config.socket, "/b");
	ck_assert(config.checkpoint_seconds == 5 && config.stall_seconds == 25 && config.backend == BACKEND_FP64);
	ck_assert_str_eq(json_string_value(json_array_get(config.devices, 0)), "1");
	ck_assert(json_array_size(config.devices) == 2 && json_array_size(config.on_event) == 2);
	ck_assert(config.limits.streams == 3 && config.limits.kernel_ms == 7.5);
	ck_assert(config.limits.duty_percent == 40 && config.limits.memory_percent == 10);
	config_release(&config);
}
END_TEST

START_TEST(no_exponent_is_wrapped)
{
	struct config config;

	ck_ok(load("queue = [ 61, 4294967357, 3321932839L, \"ll 127\" /* 99999999999999999999 */ ];", &config));
	ck_assert_uint_eq(config.queue.count, 4);
	ck_assert_str_eq(config.queue.items[1].text, "search 4294967357");
	ck_assert_str_eq(config.queue.items[2].text, "search 3321932839");
	config_release(&config);
}
END_TEST

START_TEST(the_shipped_file_changes_no_default)
{
	char *path = xasprintf("%s/etc/perfectd.conf", getenv("abs_top_srcdir"));
	struct config config;

	ck_ok(config_load(&(struct config_source){ path }, &config));
	ck_assert(config.queue.count == 0 && !config.devices && config.limits.streams == 2);
	config_release(&config);
	free(path);
}
END_TEST

static const struct {
	const char *text, *cause;
} refusals[] = {
	{ "\nqueue = [ 99999999999999999999L ];", ":2: '99999999999999999999L' is too large" },
	{ "queue = [\n\"ll 127\",\n\"ll 128\", # a\n# b\n];", ":3: " },
	{ "queue = [ \"ll 128\"\n, \"ll 127\"\n];", ":1: " },
	{ "queue = [ \"pm1 1009 b1=3G\" ];", "2000000000" },
	{ "queue = [ 0x10000003D ];", "not a decimal number" },
	{ "queue = [ 140M ];", "put a job in quotes" },
	{ "queue = [ 013 ];", "octal" },
	{ "queue = [ 127.0 ];", "whole numbers" },
	{ "queue = [ 127,\n\n 128 ];", ":3: queue: \"128\": the exponent 128 is not prime" },
	{ "queue = [ \"31\"\n\"61\" ];", ":2: a comma is missing" },
	{ "backend = \"auto\";\n/* queue = [ 127 ];", ":2: this comment is never closed" },
	{ "backend = \"auto\"; \"\nqueue = [ 127 ];", ":1: this string has no closing quote" },
	{ "@include \"/tmp\"", "@include is not supported" },
	{ "checkpoint_seconds = 1e999;", "must be a number from" },
	{ "checkpoint_seconds = \"60\";", "must be a number from" },
	{ "limits = { streams = 2.5; };", "limits: streams: must be a whole number" },
	{ "limits = { duty_percent = 4294967346; };", "from 1 to 100" },
	{ "limits = 5;", "group in braces" },
	{ "checkpoint_second = 5;", "did you mean 'checkpoint_seconds'" },
	{ "kernel_ms = 5;", "inside limits" },
	{ "backend = \"gmp\"; BACKEND = \"fp64\";", "set twice" },
	{ "backend = \"cuda\";", "unknown back end" },
	{ "devices = [ \"first\" ];", "not an index" },
	{ "\n\nbackend = auto;", ":3: syntax error" },
};

START_TEST(refusals_name_place_and_cause)
{
	struct config config;

	ck_refused(load(refusals[_i].text, &config), refusals[_i].cause);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("config");
	TCase *cases = tcase_create("config");

	tcase_add_test(cases, every_key_is_read);
	tcase_add_test(cases, no_exponent_is_wrapped);
	tcase_add_test(cases, the_shipped_file_changes_no_default);
	tcase_add_loop_test(cases, refusals_name_place_and_cause, 0, ARRAY_LENGTH(refusals));
	suite_add_tcase(suite, cases);
	return suite;
}

#include "primality/harness.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "primality/checkpoint.h"

struct task_context host_context(void)
{
	return (struct task_context){ NULL, BACKEND_AUTO, test_directory() };
}

struct task_context device_context(enum backend backend)
{
	return (struct task_context){ test_gpu(), backend, test_directory() };
}

static char *residue_path(const json_t *name)
{
	return xasprintf("%s/residues/%s", test_directory(), json_string_value(name));
}

static void replace_state(struct facts *facts, const char *slot, json_t *state)
{
	json_t *old_name, *new_name;
	size_t i, j;

	json_array_foreach(json_object_get(json_object_get(facts->states, slot), "files"), i, old_name) {
		char *path = residue_path(old_name);
		bool kept = false;

		json_array_foreach(json_object_get(state, "files"), j, new_name)
			kept |= json_equal(old_name, new_name);
		if (!kept)
			unlink(path);
		free(path);
	}
	facts_set_state(facts, slot, json_incref(state));
}

void apply_report(struct facts *facts, const char *slot, struct report *report)
{
	VECTOR_FOREACH(factor, &report->factors)
		facts_add_factor(facts, factor->value, factor->composite);
	VECTOR_FOREACH(note, &report->states)
		replace_state(facts, slot, note->value);
	VECTOR_FOREACH(note, &report->outcomes)
		facts_add_outcome(facts, json_incref(note->value));
	report_clear(report);
}

json_t *parse_json(const char *text)
{
	char *copy = xstrdup(text);

	for (char *quote = copy; (quote = strchr(quote, '\''));)
		*quote = '"';

	json_t *value = json_loads(copy, 0, NULL);

	ck_assert_msg(value, "not JSON: %s", text);
	free(copy);
	return value;
}

int run_steps(const struct task_kind *kind, struct task_context context, struct facts *facts, const char *options,
	      unsigned steps)
{
	const struct task_item item = { .exponent = facts->exponent,
					.options = parse_json(options),
					.state = json_incref(json_object_get(facts->states, kind->name)) };
	struct report report = { 0 };
	int status = TASK_RUNNING;
	void *task;

	ck_ok(kind->start(&context, &item, 1, &task));
	while (steps > 0 && status >= 0 && status != TASK_DONE) {
		status = kind->step(task);
		if (status >= 0 && (--steps == 0 || status != TASK_RUNNING))
			status = kind->checkpoint(task, &report) ?: status;
		apply_report(facts, kind->name, &report);
	}
	kind->free(task);
	json_decref(item.options);
	json_decref(item.state);
	return status;
}

json_t *last_outcome(const struct facts *facts)
{
	return json_array_get(facts->outcomes, json_array_size(facts->outcomes) - 1);
}

json_t *run_to_end(const struct task_kind *kind, struct task_context context, struct facts *facts, const char *options)
{
	ck_ok(run_steps(kind, context, facts, options, UINT_MAX));
	return last_outcome(facts);
}

json_t *run_in_pieces(const struct task_kind *kind, struct task_context context, struct facts *facts,
		      const char *options)
{
	const size_t outcomes = json_array_size(facts->outcomes);

	for (unsigned steps = 1; json_array_size(facts->outcomes) == outcomes;) {
		json_t *before = json_incref(json_object_get(facts->states, kind->name));

		ck_ok(run_steps(kind, context, facts, options, steps));
		steps = json_equal(before, json_object_get(facts->states, kind->name)) ? steps + 1 + steps / 4 : 2;
		json_decref(before);
	}
	return last_outcome(facts);
}

void assert_members(const json_t *object, const char *expected)
{
	json_t *members = parse_json(expected), *value;
	const char *key;

	ck_assert_ptr_nonnull(object);
	json_object_foreach(members, key, value)
		if (!json_equal(value, json_object_get(object, key) ?: json_null()))
			ck_abort_msg("expected %s, but %s differs in %.1500s", expected, key, json_dumps(object, 0));
	json_decref(members);
}

const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

char *copy_path(const struct facts *facts, const char *slot, const char *copy)
{
	const json_t *name = json_object_get(json_object_get(json_object_get(facts->states, slot), copy), "file");

	ck_assert_msg(name, "there is no %s copy", copy);
	return residue_path(name);
}

void flip_bit_in_file(const char *path, off_t offset)
{
	const int fd = open(path, O_RDWR | O_CLOEXEC);
	uint8_t byte;

	ck_assert_int_eq(pread(fd, &byte, 1, offset), 1);
	byte ^= 4;
	ck_assert_int_eq(pwrite(fd, &byte, 1, offset), 1);
	close(fd);
}

size_t count_files(const char *subdirectory)
{
	char *pattern = xasprintf("%s/%s/*", test_directory(), subdirectory);
	glob_t found = { 0 };

	glob(pattern, 0, NULL, &found);

	const size_t count = found.gl_pathc;

	globfree(&found);
	free(pattern);
	return count;
}

char *ask_pari(const char *script)
{
	char *command = xasprintf("echo '%s' | gp -q -f -s 64M", script), *output = NULL;
	FILE *pipe = popen(command, "re"); // NOLINT(cert-env33-c): the tests write the command
	size_t size = 0;

	ck_assert_ptr_nonnull(pipe);
	ck_assert_msg(getdelim(&output, &size, '\0', pipe) > 0, "gp printed nothing: install pari-gp");
	ck_assert_int_eq(pclose(pipe), 0);
	free(command);
	return output;
}

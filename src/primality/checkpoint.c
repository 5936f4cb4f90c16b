#include "primality/checkpoint.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/file.h"
#include "common/log.h"
#include "primality/residue.h"

void checkpoint_open(struct checkpoint *checkpoint, const char *state_dir, const struct task_item *item)
{
	checkpoint->p = item->exponent;
	checkpoint->directory = xasprintf("%s/" RESIDUE_DIRECTORY, state_dir);
	checkpoint->state = item->state ? json_deep_copy(item->state)
					: json_pack("{s:o}", "run", json_sprintf("%016" PRIx64, random_uint64()));
}

void checkpoint_close(struct checkpoint *checkpoint)
{
	free(checkpoint->directory);
	json_decref(checkpoint->state);
}

const char *checkpoint_run(const struct checkpoint *checkpoint)
{
	return json_string_value(json_object_get(checkpoint->state, "run"));
}

int checkpoint_open_file(const struct checkpoint *checkpoint, const char *name, int flags)
{
	char *path = xasprintf("%s/%s", checkpoint->directory, name);
	const int fd = open(path, flags | O_CLOEXEC, 0666);
	const int rc = fd < 0 ? fail_errno("cannot open %s", path) : fd;

	free(path);
	return rc;
}

void checkpoint_remove_file(const struct checkpoint *checkpoint, const char *name)
{
	char *path = xasprintf("%s/%s", checkpoint->directory, name);

	unlink(path);
	free(path);
}

int checkpoint_read_record(const struct checkpoint *checkpoint, const char *name, uint32_t index, mpz_t ret)
{
	const int fd = checkpoint_open_file(checkpoint, name, O_RDONLY);

	if (fd < 0)
		return fd;

	const int rc = residue_record_read(fd, name, index, checkpoint->p, ret);

	close(fd);
	return rc;
}

int checkpoint_write_record(const struct checkpoint *checkpoint, const char *name, int flags, uint32_t index,
			    const mpz_t value)
{
	const int fd = checkpoint_open_file(checkpoint, name, O_WRONLY | flags);

	if (fd < 0)
		return fd;

	const int rc = residue_record_write(fd, name, index, checkpoint->p, value);

	return close(fd) < 0 && rc == 0 ? fail_errno("cannot write %s", name) : rc;
}

static void move_copy(json_t *state, const char *to, const char *from)
{
	json_t *where = json_object_get(state, from);

	if (where)
		json_object_set(state, to, where);
	json_object_del(state, from);
}

int checkpoint_read(struct checkpoint *checkpoint, const char *copy, mpz_t value, json_t **ret)
{
	while ((*ret = json_object_get(checkpoint->state, copy))) {
		const int rc =
			checkpoint_read_record(checkpoint, json_string_value(json_object_get(*ret, "file")), 0, value);

		if (!checkpoint_is_damaged(rc))
			return rc;
		log_about((struct log_subject){ checkpoint->p }, LOG_WARNING,
			  "M%" PRIu64 ": %s; going back to the last good copy, or to the start", checkpoint->p,
			  failure_text());
		json_object_del(checkpoint->state, copy);
		if (strcmp(copy, COPY_LATEST) == 0)
			move_copy(checkpoint->state, COPY_LATEST, COPY_PREVIOUS);
	}
	return 0;
}

static int write_file(const struct checkpoint *checkpoint, const char *name, const mpz_t value)
{
	const int rc = directory_make(checkpoint->directory)
			       ?: checkpoint_write_record(checkpoint, name, O_CREAT | O_TRUNC, 0, value);

	if (rc < 0)
		checkpoint_remove_file(checkpoint, name);
	return rc;
}

int checkpoint_write(struct checkpoint *checkpoint, const char *copy, json_t *where, const mpz_t value)
{
	const json_int_t serial = json_count_at(checkpoint->state, "serial") + 1;
	json_t *name = json_sprintf("M%" PRIu64 "-%s-%lld.residue", checkpoint->p, checkpoint_run(checkpoint), serial);
	const int rc = write_file(checkpoint, json_string_value(name), value);

	json_object_set_new(where, "file", name);
	if (rc == 0) {
		if (strcmp(copy, COPY_LATEST) == 0)
			move_copy(checkpoint->state, COPY_PREVIOUS, COPY_LATEST);
		json_object_set(checkpoint->state, copy, where);
		json_object_set_new(checkpoint->state, "serial", json_integer(serial));
	}
	json_decref(where);
	return rc;
}

uint64_t copy_iteration(const json_t *state, const char *copy)
{
	return json_count_at(json_object_get(state, copy), "iteration");
}

int checkpoint_save_iteration(struct checkpoint *checkpoint, const char *copy, uint64_t iteration, const mpz_t value)
{
	if (iteration == copy_iteration(checkpoint->state, copy))
		return 0;
	return checkpoint_write(checkpoint, copy, json_pack("{s:I}", "iteration", (json_int_t)iteration), value);
}

int checkpoint_restore_iteration(struct checkpoint *checkpoint, const char *copy, uint64_t *iteration, mpz_t value)
{
	json_t *where;
	const int rc = checkpoint_read(checkpoint, copy, value, &where);

	if (rc == 0 && where)
		*iteration = json_count_at(where, "iteration");
	return rc;
}

void checkpoint_forget(struct checkpoint *checkpoint)
{
	json_object_del(checkpoint->state, COPY_LATEST);
	json_object_del(checkpoint->state, COPY_PREVIOUS);
}

static json_t *files_of(const json_t *state)
{
	static const char *const copies[] = { COPY_LATEST, COPY_PREVIOUS, COPY_ANCHOR };
	json_t *files = json_array();

	/* Appending NULL does nothing. */
	for (size_t i = 0; i < ARRAY_LENGTH(copies); i++)
		json_array_append(files, json_object_get(json_object_get(state, copies[i]), "file"));
	json_array_append(files, json_object_get(state, "points"));
	return files;
}

static int sync_file(const struct checkpoint *checkpoint, const char *name, int (*flush)(int fd))
{
	const int fd = checkpoint_open_file(checkpoint, name, O_RDONLY);

	if (fd < 0) /* A file that is gone is dealt with when it is needed. */
		return fd == -ENOENT ? 0 : fd;

	const int rc = flush(fd) < 0 ? fail_errno("cannot sync %s/%s", checkpoint->directory, name) : 0;

	close(fd);
	return rc;
}

static int sync_files(const struct checkpoint *checkpoint)
{
	json_t *files = files_of(checkpoint->state), *name;
	size_t index;
	int rc = 0;

	json_array_foreach(files, index, name)
		if (rc == 0)
			rc = sync_file(checkpoint, json_string_value(name), fsync);
	json_decref(files);
	return rc < 0 ? rc : sync_file(checkpoint, ".", fsync);
}

int checkpoint_commit(const struct checkpoint *checkpoints, size_t count, struct report *report)
{
	/* Thousands of lanes cannot each wait for the disk. */
	const int rc = count > 1 ? sync_file(checkpoints, ".", syncfs) : sync_files(checkpoints);

	for (size_t i = 0; i < count && rc == 0; i++) {
		json_t *state = json_deep_copy(checkpoints[i].state);

		json_object_set_new(state, "files", files_of(state));
		report_state(report, checkpoints[i].p, state);
	}
	return rc;
}

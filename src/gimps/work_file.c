#include "gimps/work_file.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/file.h"
#include "common/json.h"
#include "common/text.h"
#include "job/job_list.h"
#include "job/work_line.h"

#define BYTE_ORDER_MARK "\ufeff"

enum { REFUSALS_MAX = 20 };

void work_file_init(struct work_file *file, const char *directory, const char *worker)
{
	*file = (struct work_file){
		.directory = directory,
		.path = xasprintf("%s/worktodo%s.txt", directory, worker),
		.add_path = xasprintf("%s/worktodo%s.add", directory, worker),
		.results_path = xasprintf("%s/results%s.txt", directory, *worker ? worker : ".json"),
		.first_lines = json_object(),
		.refusals = json_object(),
	};
}

static void forget_contents(struct work_file *file)
{
	VECTOR_FOREACH(line, &file->lines) {
		job_clear(&line->job);
		free(line->key);
	}
	vector_free(&file->lines);
	json_object_clear(file->first_lines);
	json_object_clear(file->refusals);
	free(file->bytes);
}

void work_file_clear(struct work_file *file)
{
	forget_contents(file);
	json_decref(file->first_lines);
	json_decref(file->refusals);
	free(file->path);
	free(file->add_path);
	free(file->results_path);
}

char *work_key(const struct job *job)
{
	const bool has_levels = job->verb == JOB_FACTOR;
	char *known = job->terms.known_factors ? json_dumps(job->terms.known_factors, JSON_COMPACT) : NULL;
	/* The start value of a certification belongs to its assignment. */
	char *key =
		xasprintf("%d %" PRIu64 " %u-%" PRIu64 " %" PRIu64 "-%" PRIu64 " %" PRIu64 " %d %s %s", job->verb,
			  work_exponent(job), has_levels ? job->terms.trial_bits : 0, job_number(job, OPTION_BITS),
			  job_number(job, OPTION_B1), job_number(job, OPTION_B2), job_number(job, OPTION_ITERATIONS),
			  job_has(job, OPTION_AGAIN), known ?: "", job->verb == JOB_CERT ? job->terms.aid : "");

	free(known);
	return key;
}

const struct work_line *work_file_find(const struct work_file *file, const struct job *job)
{
	char *key = work_key(job);
	const json_t *index = json_object_get(file->first_lines, key);

	free(key);
	return index ? &file->lines.items[json_integer_value(index)] : NULL;
}

static void refuse_line(struct work_file *file, size_t number, const char *text)
{
	if (json_object_size(file->refusals) == REFUSALS_MAX)
		return;
	failure_prefix("%s, line %zu is left alone", file->path, number);
	json_object_set_new_nocheck(file->refusals, text, json_lossy_string(failure_text()));
}

static void parse_line(struct work_file *file, size_t number, struct work_line line)
{
	char *copy = xasprintf("%.*s", (int)line.length, file->bytes + line.offset);

	text_simplify(copy);

	const char *text = job_line_text(copy);

	if (!*text || (file->lines.count == 0 && job_line_is_title(text))) {
		free(copy);
		return;
	}
	if (!is_work_line(text))
		failure_set("'%s' is not KEYWORD=FIELDS", text_abbreviate(text).text);
	if (is_work_line(text) && job_parse(text, false, &line.job) == 0) {
		line.key = work_key(&line.job);
		if (!json_object_get(file->first_lines, line.key))
			json_object_set_new(file->first_lines, line.key, json_integer((json_int_t)file->lines.count));
		*vector_push(&file->lines) = line;
	} else {
		refuse_line(file, number, text);
	}
	free(copy);
}

static size_t mark_length(const char *text)
{
	return strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 ? strlen(BYTE_ORDER_MARK) : 0;
}

static size_t line_length(const char *text)
{
	size_t length = strcspn(text, "\r\n");

	length += text[length] == '\r';
	return length + (text[length] == '\n');
}

static int read_text(const char *path, char **ret, size_t *ret_size)
{
	const int rc = file_read(path, JOB_TEXT_MAX, ret, ret_size);

	if (rc < 0 || strlen(*ret) == *ret_size)
		return rc;
	free(*ret);
	return fail(-EINVAL, "%s is not plain text: save it as UTF-8", path);
}

int work_file_read(struct work_file *file)
{
	struct stat status = { 0 };
	size_t size = 0;
	char *bytes;

	stat(file->path, &status); /* first, so that a change during the read shows later */

	const int rc = read_text(file->path, &bytes, &size);

	if (rc < 0 && rc != -ENOENT)
		return rc;
	forget_contents(file);
	file->bytes = rc == 0 ? bytes : xstrdup("");
	file->size = size;
	file->status = status;
	for (size_t offset = mark_length(file->bytes), number = 1, length; offset < size; offset += length) {
		length = line_length(file->bytes + offset);
		parse_line(file, number++, (struct work_line){ offset, length });
	}
	return 0;
}

/* People and some programs append without the lock. */
static int rewrite(struct work_file *file, const struct iovec *parts, size_t count)
{
	const int rc = file_replace_version(file->path, &file->status, parts, count);

	if (rc == 0 && file->status.st_mode)
		chmod(file->path, file->status.st_mode & ACCESSPERMS);
	return rc ?: work_file_read(file);
}

static bool lacks_line_end(const char *text, size_t size)
{
	return size > 0 && !strchr("\r\n", text[size - 1]);
}

static bool ends_with_lines(const struct work_file *file, const char *lines)
{
	const size_t start = file->size - MIN(strlen(lines), file->size);

	return strcmp(file->bytes + start, lines) == 0 && !lacks_line_end(file->bytes, start);
}

int work_file_take_additions(struct work_file *file)
{
	struct stat version = { 0 };
	char *added;
	size_t size;

	stat(file->add_path, &version);

	int rc = read_text(file->add_path, &added, &size);

	if (rc < 0)
		return rc == -ENOENT ? 0 : rc;

	char *lines = xasprintf("%s%s", added + mark_length(added), lacks_line_end(added, size) ? "\n" : "");
	const struct iovec parts[] = { { file->bytes, file->size },
				       { "\n", lacks_line_end(file->bytes, file->size) },
				       { lines, strlen(lines) } };

	if (!ends_with_lines(file, lines)) /* as it does after a crash between the two steps */
		rc = rewrite(file, parts, ARRAY_LENGTH(parts));
	rc = rc ?: file_check_unchanged(file->add_path, &version);
	if (rc == 0 && unlink(file->add_path) < 0)
		rc = fail_errno("cannot remove %s", file->add_path);
	free(lines);
	free(added);
	return rc;
}

int work_file_remove(struct work_file *file, bool (*chosen)(const struct work_line *line, const void *context),
		     const void *context)
{
	VECTOR(struct iovec) kept = { 0 };
	size_t from = 0;

	VECTOR_FOREACH(line, &file->lines)
		if (chosen(line, context)) {
			*vector_push(&kept) = (struct iovec){ file->bytes + from, line->offset - from };
			from = line->offset + line->length;
		}
	*vector_push(&kept) = (struct iovec){ file->bytes + from, file->size - from };

	const int rc = from > 0 ? rewrite(file, kept.items, kept.count) : 0;

	vector_free(&kept);
	return rc;
}

/* META_DELIVERIES maps the path of a work file to its unfinished delivery:
 *
 *   "text"     the result lines
 *   "offset"   the size that the results file had before them
 *   "written"  once they are in it
 *   "lines"    the key of each finished line -> its assignment id
 *   "jobs"     the ids of their jobs
 *   "proofs"   names below STATE_DIR/proofs */
#include "gimps/delivery.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "gimps/progress.h"
#include "primality/proof.h"
#include "schedule/feed.h"

#define FILE_BYTES_MAX (SIZE_MAX / 4)

enum { JOBS_PER_DELIVERY = 5000 };

static json_t *load_delivery(struct store *store, const struct work_file *file)
{
	json_t *all = store_get_json(store, TABLE_META, META_DELIVERIES);
	json_t *delivery = json_incref(json_object_get(all, file->path));

	json_decref(all);
	return delivery;
}

/* Part of the store's open transaction. NULL ends the delivery. */
static void save_delivery(struct store *store, const struct work_file *file, json_t *delivery)
{
	json_t *all = store_get_json(store, TABLE_META, META_DELIVERIES) ?: json_object();

	if (delivery)
		json_object_set(all, file->path, delivery);
	else
		json_object_del(all, file->path);
	store_put_json(store, TABLE_META, META_DELIVERIES, all);
}

static const struct work_line *line_of(const struct work_file *file, const struct queued_job *job)
{
	return job->origin == FROM_WORK_FILE ? work_file_find(file, &job->job) : NULL;
}

bool delivery_is_due(struct queue *queue, const struct work_file *file)
{
	json_t *unfinished = load_delivery(queue->store, file);
	const struct queued_job *job;
	bool due = unfinished;

	TAILQ_FOREACH(job, &queue->chains[JOB_DONE], link)
		due = due || line_of(file, job);
	json_decref(unfinished);
	return due;
}

/* False if the job turns out to have more to do. */
static bool read_results(struct queue *queue, struct queued_job *job, json_t *results)
{
	struct feed *feed = feed_of_jobs(queue, &job, 1, false, false);
	int status;

	while ((status = feed_read(feed, results)) == FEED_MORE)
		;
	feed_free(feed);
	return status == FEED_ENDED;
}

static void add_proof(json_t *delivery, const json_t *result)
{
	char *name = proof_file_name(json_count_at(result, "exponent"),
				     json_count_at(json_object_get(result, "proof"), "power"),
				     json_array_size(json_object_get(result, "known-factors")));

	json_array_append_new(json_object_get(delivery, "proofs"), json_string(name));
	free(name);
}

/* The id is the one that the line has now. Only the last result carries it, since the first to do so would end the
 * assignment. */
static void add_results(json_t *delivery, const struct work_line *line, json_t *results, byte_buffer *text)
{
	json_t *result;
	size_t index;

	json_array_foreach(results, index, result) {
		json_object_del(result, "aid");
		if (*line->job.terms.aid && index + 1 == json_array_size(results))
			json_object_set_new(result, "aid", json_string(line->job.terms.aid));
		if (json_object_get(result, "proof"))
			add_proof(delivery, result);
		buffer_add_json_line(text, result);
	}
	json_object_set_new(json_object_get(delivery, "lines"), line->key, json_string(line->job.terms.aid));
}

static json_t *plan_delivery(struct queue *queue, const struct work_file *file)
{
	struct stat results_file = { 0 };

	stat(file->results_path, &results_file);

	json_t *delivery = json_pack("{s:I, s:{}, s:[], s:[]}", "offset", (json_int_t)results_file.st_size, "lines",
				     "jobs", "proofs");
	json_t *ids = json_object_get(delivery, "jobs"), *results = json_array();
	byte_buffer text = { 0 };

	for (struct queued_job *job = TAILQ_FIRST(&queue->chains[JOB_DONE]), *next;
	     job && json_array_size(ids) < JOBS_PER_DELIVERY; job = next) {
		const struct work_line *line = line_of(file, job);

		next = TAILQ_NEXT(job, link);
		json_array_clear(results);
		if (line && read_results(queue, job, results)) {
			add_results(delivery, line, results, &text);
			json_array_append_new(ids, json_integer((json_int_t)job->id));
		}
	}
	json_object_set_new(delivery, "text", json_stringn(text.items ?: "", text.count));
	vector_free(&text);
	json_decref(results);
	return delivery;
}

/* How much of text an earlier try wrote after offset: all, none, or a part at the very end of the file. */
static size_t bytes_written(const char *contents, size_t size, size_t offset, const char *text)
{
	const size_t start = offset <= size ? offset : 0;
	size_t length = strlen(text);

	if (memmem(contents + start, size - start, text, length))
		return length;
	length = MIN(length, size - start);
	while (length > 0 && memcmp(contents + size - length, text, length) != 0)
		length--;
	return length;
}

/* The file is written in place and closed, which is what AutoPrimeNet watches for. */
static int append(const char *path, size_t size, const char *separator, const char *text)
{
	const int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);

	if (fd < 0)
		return fail_errno("cannot open %s", path);

	int rc = dprintf(fd, "%s%s", separator, text) < 0 || fsync(fd) < 0 ? fail_errno("cannot write %s", path) : 0;

	if (rc < 0 && ftruncate(fd, (off_t)size) < 0)
		rc = fail_errno("cannot take half a line out of %s", path);
	close(fd);
	return rc;
}

static int write_results(const struct work_file *file, const json_t *delivery)
{
	const char *text = json_text_at(delivery, "text");
	char *contents = NULL;
	size_t size = 0;
	int rc = file_read(file->results_path, FILE_BYTES_MAX, &contents, &size);

	if (rc < 0 && rc != -ENOENT)
		return rc;

	const size_t written = size > 0 ? bytes_written(contents, size, json_count_at(delivery, "offset"), text) : 0;
	const bool line_is_open = written == 0 && size > 0 && contents[size - 1] != '\n';

	rc = append(file->results_path, size, line_is_open ? "\n" : "", text + written);
	free(contents);
	return rc ?: directory_sync(file->directory);
}

/* A second line for the same work under another assignment id stays, and gets a job of its own. */
static bool is_finished(const struct work_line *line, const void *delivery)
{
	const char *aid = json_string_value(json_object_get(json_object_get(delivery, "lines"), line->key));

	return aid && (!*line->job.terms.aid || strcmp(aid, line->job.terms.aid) == 0);
}

static void remove_companions(const struct work_file *file, const struct job *job)
{
	char *start_value = xasprintf("%s/M%" PRIu64 ".cert", file->directory, work_exponent(job));

	if (job->verb == JOB_CERT)
		unlink(start_value);
	progress_remove(file->directory, job);
	free(start_value);
}

static int remove_lines(struct work_file *file, const json_t *delivery)
{
	VECTOR_FOREACH(line, &file->lines)
		if (is_finished(line, delivery)) {
			remove_companions(file, &line->job);
			log_about((struct log_subject){ work_exponent(&line->job) }, LOG_INFO,
				  "%s is done; the result is in %s", line->job.text, file->results_path);
		}
	return work_file_remove(file, is_finished, delivery);
}

static bool same_contents(const char *left, const char *right)
{
	char *a = NULL, *b = NULL;
	size_t a_size, b_size;
	const bool same = file_read(left, FILE_BYTES_MAX, &a, &a_size) == 0 &&
			  file_read(right, a_size, &b, &b_size) == 0 && a_size == b_size && memcmp(a, b, a_size) == 0;

	free(a);
	free(b);
	return same;
}

/* A proof is copied, since the sandbox makes the two directories separate mounts. The same one is there already after
 * a crash, or from another program's run of the same test. */
static int move_proof(const char *source, const char *folder, const char *target)
{
	int rc;

	if (access(target, F_OK) < 0)
		rc = directory_make(folder) ?: file_copy(source, target);
	else
		rc = access(source, F_OK) < 0 || same_contents(source, target)
			     ? 0
			     : fail(-EEXIST, "another file has that name");
	if (rc == 0)
		unlink(source);
	return rc;
}

/* One that cannot be moved stays where it is, and holds up no result. */
static void move_proofs(const struct store *store, const struct work_file *file, const json_t *delivery)
{
	char *folder = xasprintf("%s/proof", file->directory);
	const json_t *name;
	size_t index;

	json_array_foreach(json_object_get(delivery, "proofs"), index, name) {
		char *source = xasprintf("%s/proofs/%s", store_directory(store), json_string_value(name));
		char *target = xasprintf("%s/%s", folder, json_string_value(name));

		if (move_proof(source, folder, target) < 0)
			log_error("move %s to %s yourself: %s", source, target, failure_text());
		free(source);
		free(target);
	}
	free(folder);
}

/* From then on the user may empty the results file. */
static int write_results_once(struct store *store, const struct work_file *file, json_t *delivery)
{
	if (json_object_get(delivery, "written"))
		return 0;

	const int rc = write_results(file, delivery);

	if (rc < 0)
		return rc;
	json_object_set_new(delivery, "written", json_true());
	save_delivery(store, file, delivery);
	return store_commit(store);
}

/* The jobs and the record of their delivery go in one transaction. */
static int conclude(struct queue *queue, const struct work_file *file, const json_t *delivery)
{
	VECTOR(struct queued_job *) jobs = { 0 };
	const json_t *id;
	size_t index;

	json_array_foreach(json_object_get(delivery, "jobs"), index, id) {
		struct queued_job *job = queue_find(queue, json_integer_value(id));

		if (job)
			*vector_push(&jobs) = job;
	}
	save_delivery(queue->store, file, NULL);

	const int rc = queue_remove_many(queue, jobs.items, jobs.count);

	vector_free(&jobs);
	return rc;
}

int delivery_make(struct queue *queue, struct work_file *file)
{
	json_t *delivery = load_delivery(queue->store, file);
	int rc = 0;

	if (!delivery) {
		delivery = plan_delivery(queue, file);
		save_delivery(queue->store, file, delivery);
		rc = store_commit(queue->store);
	}
	rc = rc ?: write_results_once(queue->store, file, delivery);
	rc = rc ?: remove_lines(file, delivery);
	if (rc == 0)
		move_proofs(queue->store, file, delivery);
	rc = rc ?: conclude(queue, file, delivery);
	json_decref(delivery);
	return rc;
}

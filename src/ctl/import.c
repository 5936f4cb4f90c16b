/* `perfectctl import DIR`: reads stores and result files with the user's own rights, and sends what they hold. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cluster/foreign.h"
#include "cluster/transfer.h"
#include "common/directory_scan.h"
#include "common/failure.h"
#include "common/file.h"
#include "common/text.h"
#include "ctl/actions.h"
#include "job/job.h"
#include "store/facts_record.h"

#define RESULT_FILES "results*.@(txt|json|jsonl)"
#define RESULT_BYTES_MAX ((size_t)1 << 32)

enum {
	BATCH_ITEMS = 2000,
};

struct import {
	struct client *client;
	const char *source; /* being read; NULL afterwards */
	json_t *jobs;       /* those that were sharded, as keys */
	json_t *shards;     /* "I/N" -> whether it is finished; null until it is seen */
	json_t *levels; /* exponent -> [lowest, highest] bit level in the result files, and whether there may be a hole
			 */
	json_int_t sources, new_count, known_count, gaps, refused, disagreements;
};

static int print_finding(struct client *client, const json_t *finding, void *userdata)
{
	struct import *import = userdata;
	const char *kind = json_text_at(finding, "kind");
	json_t *line = json_deep_copy(finding);

	import->gaps += strcmp(kind, "gap") == 0;
	import->refused += strcmp(kind, "refused") == 0;
	import->disagreements += strcmp(kind, "disagreement") == 0;
	if (import->source)
		json_object_set_new(line, "source", json_lossy_string(import->source));
	if (client->json)
		json_print_line(stdout, line);
	else
		text_print_line(stdout, "%s: %s%s%s", kind, import->source ?: "", import->source ? ": " : "",
				json_text_at(finding, "message"));
	json_decref(line);
	return 0;
}

/* Prints the last failure as a finding. */
static void find(struct import *import, const char *kind)
{
	json_t *finding = json_pack("{s:s, s:o}", "kind", kind, "message", json_lossy_string(failure_text()));

	print_finding(import->client, finding, import);
	json_decref(finding);
}

/* Sends the batch if it has that many items, and empties it. */
static int send_batch(struct import *import, const char *key, json_t *batch, size_t least)
{
	json_t *reply = NULL;

	if (json_array_size(batch) < least)
		return 0;

	const int rc =
		client_request(import->client, "import", json_pack("{s:O}", key, batch), print_finding, import, &reply);

	import->new_count += (json_int_t)json_count_at(reply, "new");
	import->known_count += (json_int_t)json_count_at(reply, "known");
	json_array_clear(batch);
	json_decref(reply);
	return rc;
}

static void note_shard(struct import *import, struct store *store)
{
	json_t *shard = store_get_json(store, TABLE_META, META_SHARD), *job;
	const uint64_t count = json_count_at(shard, "count");
	struct record record;
	char name[48];
	size_t index;

	json_array_foreach(json_object_get(shard, "jobs"), index, job)
		json_object_set_new(import->jobs, json_string_value(job), json_true());
	snprintf(name, sizeof(name), "0/%" PRIu64, count);
	for (uint64_t i = json_object_get(import->shards, name) ? count : 0; i < count; i++) {
		snprintf(name, sizeof(name), "%" PRIu64 "/%" PRIu64, i, count);
		json_object_set_new(import->shards, name, json_null());
	}
	snprintf(name, sizeof(name), "%" PRIu64 "/%" PRIu64, json_count_at(shard, "index"), count);
	if (shard && !json_is_true(json_object_get(import->shards, name)))
		json_object_set_new(import->shards, name, json_boolean(store_seek(store, TABLE_JOBS, 1, &record) == 0));
	json_decref(shard);
}

static int send_store(struct import *import, struct store *store)
{
	json_t *batch = json_array();
	struct facts facts = { 0 };
	int rc = 0, found = 0;

	if (store_get_meta(store, META_REWIND_JOBS)) {
		failure_set("some of its records are damaged");
		find(import, "refused");
	}
	note_shard(import, store);
	while (rc == 0 && (found = facts_seek(store, facts.exponent + 1, &facts)) > 0) {
		json_array_append_new(batch, transfer_of_facts(&facts));
		facts_clear(&facts);
		rc = send_batch(import, "facts", batch, BATCH_ITEMS);
	}
	if (found < 0)
		find(import, "refused");
	rc = rc ?: send_batch(import, "facts", batch, 1);
	json_decref(batch);
	return rc;
}

/* LMDB must not be used on a network file system, where shards are likely to be, so a local copy is what is opened. */
static int open_copy(const char *directory, const char *scratch, struct store **ret)
{
	char *lock_path = xasprintf("%s/lock", directory);
	char *original = xasprintf("%s/data.mdb", directory), *copy = xasprintf("%s/data.mdb", scratch);
	const int lock = open(lock_path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	int rc = 0;

	if (lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		rc = fail(-EBUSY, "a perfectd is using it; import a copy from 'perfectctl backup'");
	else if (stat(original, &status) == 0 && status.st_size == 0)
		rc = fail(-EBADMSG, "its data.mdb is empty");
	rc = rc ?: file_copy(original, copy);
	if (lock >= 0)
		close(lock);
	free(copy);
	free(original);
	free(lock_path);
	return rc ?: store_open(scratch, ret);
}

static int import_store(struct import *import, const char *directory)
{
	char *scratch = xasprintf("%s/perfectctl-XXXXXX", getenv("TMPDIR") ?: "/var/tmp");
	struct store *store = NULL;
	int rc = mkdtemp(scratch) ? 0 : fail_errno("cannot create %s", scratch);

	if (rc == 0) {
		if (open_copy(directory, scratch, &store) < 0)
			find(import, "refused");
		directory_remove(scratch); /* The open files outlast their names. */
	}
	rc = store ? send_store(import, store) : rc;
	store_close(store);
	free(scratch);
	return rc;
}

static void note_levels(struct import *import, const json_t *line)
{
	json_int_t low = json_integer_value(json_object_get(line, "bitlo"));
	json_int_t high = json_integer_value(json_object_get(line, "bithi"));
	char exponent[24];

	snprintf(exponent, sizeof(exponent), "%" PRIu64, foreign_exponent(line));

	const json_t *known = json_object_get(import->levels, exponent);
	const json_int_t known_low = json_integer_value(json_array_get(known, 0));
	const json_int_t known_high = json_integer_value(json_array_get(known, 1));
	const bool is_apart = known && (json_is_true(json_array_get(known, 2)) || low > known_high || high < known_low);

	if (low < high)
		json_object_set_new(
			import->levels, exponent,
			json_pack("[I, I, b]", known ? MIN(low, known_low) : low, MAX(high, known_high), is_apart));
}

static void add_line(struct import *import, const char *text, size_t number, json_t *batch)
{
	json_error_t error;
	json_t *line = json_loads(text, JSON_DISABLE_EOF_CHECK, &error);

	if (!line) {
		failure_set("line %zu: %s", number, error.text);
		find(import, "refused");
		return;
	}
	note_levels(import, line);
	json_object_set_new(line, "line", json_integer((json_int_t)number));
	json_array_append_new(batch, line);
}

static int import_results(struct import *import, const char *path)
{
	char *text;

	if (text_read_file(path, RESULT_BYTES_MAX, &text) < 0) {
		find(import, "refused");
		return 0;
	}

	json_t *batch = json_array();
	size_t others = 0;
	char *rest = text;
	int rc = 0;

	for (size_t number = 1; rest && rc == 0; number++) {
		const char *line = text_trim(strsep(&rest, "\n"));

		if (*line == '[' && strchr("{", line[1 + strspn(line + 1, " ")])) {
			failure_set("line %zu begins an array, but a result file has one object a line", number);
			find(import, "refused");
			break;
		}
		if (*line == '{')
			add_line(import, line, number, batch);
		others += *line && *line != '{' && *line != '#';
		rc = send_batch(import, "results", batch, BATCH_ITEMS);
	}
	if (rc == 0 && others > 0) {
		failure_set("%zu line%s not JSON", others, others == 1 ? " is" : "s are");
		find(import, "skipped");
	}
	rc = rc ?: send_batch(import, "results", batch, 1);
	json_decref(batch);
	free(text);
	return rc;
}

static int import_source(struct import *import, const char *path, int (*read)(struct import *, const char *))
{
	import->source = path;
	import->sources++;

	const int rc = read(import, path);

	import->source = NULL;
	return rc;
}

/* Takes the store or the result files in a directory, and appends the directories in it, if it is no store. */
static int import_directory(struct import *import, const char *directory, path_list *below)
{
	path_list stores = directory_scan(directory, "data.mdb"), results = directory_scan(directory, RESULT_FILES);
	int rc = stores.count > 0 ? import_source(import, directory, import_store) : 0;

	if (stores.count == 0) {
		VECTOR_FOREACH(path, &results)
			rc = rc ?: import_source(import, *path, import_results);
		*below = directory_scan(directory, "*");
	}
	path_list_free(&results);
	path_list_free(&stores);
	return rc;
}

static int import_path(struct import *import, const char *path)
{
	const json_int_t sources_before = import->sources;
	path_list children = { 0 };
	struct stat status;

	if (stat(path, &status) < 0)
		return fail_errno("cannot read %s", path);
	if (!S_ISDIR(status.st_mode))
		return import_source(import, path, import_results);

	int rc = import_directory(import, path, &children);

	VECTOR_FOREACH(child, &children) {
		path_list too_deep = { 0 };

		rc = rc ?: import_directory(import, *child, &too_deep);
		path_list_free(&too_deep);
	}
	path_list_free(&children);
	if (rc == 0 && import->sources == sources_before)
		rc = fail(-ENOENT, "there is no store or results*.txt that can be read in %s or one level down", path);
	return rc;
}

static int ask_for_gaps(struct import *import, const char *job, bool counts_others)
{
	json_t *page = json_object();
	int rc = 0;

	while (page && rc == 0) {
		json_t *request = page;

		page = NULL;
		json_object_update_new(request, json_pack("{s:s, s:b}", "job", job, "others", counts_others));
		rc = client_request(import->client, "gaps", request, print_finding, import, &page);
	}
	return rc;
}

static int name_gaps(struct import *import)
{
	const json_t *value;
	const char *key;
	int rc = 0;

	json_object_foreach(import->shards, key, value)
		if (!json_is_true(value)) {
			failure_set("%s is %s", key, json_is_null(value) ? "not among these" : "unfinished");
			find(import, "shard");
		}
	json_object_foreach(import->jobs, key, value)
		rc = rc ?: ask_for_gaps(import, key, false);
	json_object_foreach(import->levels, key, value) {
		char *text = xasprintf("factor %s bits=%lld..%lld", key, json_integer_value(json_array_get(value, 0)),
				       json_integer_value(json_array_get(value, 1)));
		struct job job;

		if (rc == 0 && json_is_true(json_array_get(value, 2)) && job_parse(text, false, &job) == 0) {
			rc = ask_for_gaps(import, text, true);
			job_clear(&job);
		}
		free(text);
	}
	return rc;
}

static void print_totals(const struct import *import)
{
	if (import->client->json)
		json_print_new(stdout, json_pack("{s:s, s:I, s:I, s:I, s:I, s:I, s:I}", "kind", "total", "sources",
						 import->sources, "new", import->new_count, "known",
						 import->known_count, "gaps", import->gaps, "refused", import->refused,
						 "disagreements", import->disagreements));
	else
		printf("sources: %lld, new records: %lld, with nothing new: %lld, gaps: %lld\n", import->sources,
		       import->new_count, import->known_count, import->gaps);
}

int action_import(struct client *client)
{
	struct import import = { client, .jobs = json_object(), .shards = json_object(), .levels = json_object() };
	int rc = 0;

	for (size_t i = 0; i < client->word_count && rc == 0; i++)
		rc = import_path(&import, client->words[i]);
	rc = rc ?: name_gaps(&import);
	if (rc == 0)
		print_totals(&import);
	if (rc == 0 && import.refused + import.disagreements > 0)
		rc = fail(-EBADMSG, "refused: %lld, disagreements: %lld; all else is imported", import.refused,
			  import.disagreements);
	json_decref(import.levels);
	json_decref(import.shards);
	json_decref(import.jobs);
	return rc;
}

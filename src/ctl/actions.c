#include "ctl/actions.h"

#include <inttypes.h>
#include <unistd.h>

#include "arith/perfect.h"
#include "common/failure.h"
#include "common/text.h"
#include "common/wide.h"
#include "job/job_list.h"
#include "view/metrics.h"
#include "view/page.h"
#include "view/result_text.h"
#include "view/status_text.h"

#define WATCH_SECONDS 1.0

static void print_status_frame(const struct client *client, const json_t *status)
{
	if (client->json) {
		json_print_line(stdout, status);
		return;
	}
	if (client->watch && isatty(STDOUT_FILENO))
		fputs("\033[H\033[2J", stdout);
	status_print(stdout, status);
	if (client->watch)
		fputc('\n', stdout);
}

int action_status(struct client *client)
{
	for (;;) {
		json_t *status;
		const int rc = client_request(client, "status", NULL, NULL, NULL, &status);

		if (rc < 0)
			return rc;
		print_status_frame(client, status);
		json_decref(status);
		if (!client->watch || fflush(stdout) != 0)
			return 0;
		sleep_seconds(WATCH_SECONDS);
	}
}

/* Prints the reply as JSON, or else through print. */
static int request_and_print(struct client *client, const char *command, json_t *arguments,
			     void (*print)(FILE *out, const json_t *reply))
{
	json_t *reply;
	const int rc = client_request(client, command, arguments, NULL, NULL, &reply);

	if (rc < 0)
		return rc;
	(client->json ? json_print_line : print)(stdout, reply);
	json_decref(reply);
	return 0;
}

int action_metrics(struct client *client)
{
	return request_and_print(client, "status", NULL, metrics_print);
}

int action_report(struct client *client)
{
	const char *path = client->words[0];
	json_t *report;
	int rc = client_request(client, "survey", NULL, NULL, NULL, &report);

	if (rc < 0)
		return rc;

	FILE *file = fopen(path, "we");

	if (file)
		page_print(file, report);
	if (!file || (ferror(file) | fclose(file)) != 0)
		rc = fail_errno("cannot write %s", path);
	else if (client->json)
		json_print_line(stdout, report);
	json_decref(report);
	return rc;
}

/* A daemon that is older than raw answers sends the lines as items. */
static int print_result(struct client *client, const json_t *item, void *userdata)
{
	(void)userdata;
	if (json_object_get(item, "bytes"))
		return client_receive_bytes(client, json_count_at(item, "bytes"), stdout);
	result_print(stdout, item, client->json);
	return 0;
}

static json_t *with_result_options(const struct client *client, json_t *arguments)
{
	json_object_update_new(arguments, json_pack("{s:b, s:s, s:b}", "found", client->found, "bulk",
						    client->json ? "json" : "text", "raw", true));
	return arguments;
}

static void print_job_line(FILE *out, const json_t *job)
{
	fprintf(out, "job %" PRIu64 " is %s: %s\n", json_count_at(job, "id"), json_text_at(job, "state"),
		json_text_at(job, "job"));
}

static int print_job(struct client *client, const json_t *item, void *userdata)
{
	(void)userdata;
	(client->json ? json_print_line : print_job_line)(stdout, item);
	return 0;
}

int action_add(struct client *client)
{
	job_list jobs = { 0 };
	json_t *texts = json_array();
	size_t bytes = 0;
	int rc = !client->file == !client->word_count ? fail(-EINVAL, "add takes a job, or --file FILE")
		 : client->file                       ? job_list_add_file(&jobs, client->file)
						      : job_list_add_words(&jobs, client->words, client->word_count);

	VECTOR_FOREACH(job, &jobs) {
		json_array_append_new(texts, json_string(job->text));
		bytes += strlen(job->text) + sizeof("\"\",");
	}
	job_list_free(&jobs);
	if (rc == 0 && bytes > JOB_TEXT_MAX)
		rc = fail(-EINVAL, "written out, the jobs are longer than the limit of %d bytes", JOB_TEXT_MAX);
	if (rc < 0) {
		json_decref(texts);
		return client_bad_usage(client, rc);
	}
	return client_request(client, "add",
			      with_result_options(client, json_pack("{s:o, s:b}", "jobs", texts, "wait", client->wait)),
			      client->wait ? print_result : print_job, NULL, NULL);
}

static int print_row(struct client *client, const json_t *item, void *rows)
{
	if (!client->json && ++*(size_t *)rows == 1)
		job_print_heading(stdout);
	(client->json ? json_print_line : job_print)(stdout, item);
	return 0;
}

int action_list(struct client *client)
{
	size_t rows = 0;
	const int rc = client_request(client, "list", NULL, print_row, &rows, NULL);

	if (rc == 0 && rows == 0 && !client->json)
		puts("the queue is empty");
	return rc;
}

/* {key: the words as exponents}, with any @FILE read here. */
static int exponents_argument(struct client *client, const char *key, json_t **ret)
{
	char **words = xcalloc(client->word_count + 1, sizeof(char *));
	job_list jobs = { 0 };

	words[0] = "factor";
	memcpy(words + 1, client->words, client->word_count * sizeof(char *));

	const int rc = job_list_add_words(&jobs, words, client->word_count + 1);

	free(words);
	if (rc < 0)
		return client_bad_usage(client, rc);

	char *text = exponent_set_text(&jobs.items->exponents);

	*ret = json_pack("{s:s}", key, text);
	free(text);
	job_list_free(&jobs);
	return 0;
}

int action_show(struct client *client)
{
	json_t *arguments;
	const int rc = exponents_argument(client, "exponent", &arguments);

	return rc < 0 ? rc : request_and_print(client, "show", arguments, exponent_print);
}

int action_results(struct client *client)
{
	json_t *arguments = NULL;
	const int rc = client->word_count > 0 ? exponents_argument(client, "exponents", &arguments) : 0;

	if (rc < 0)
		return rc;
	return client_request(client, "results", with_result_options(client, arguments ?: json_object()), print_result,
			      NULL, NULL);
}

int action_perfect(struct client *client)
{
	json_t *arguments, *reply;
	int rc = exponents_argument(client, "exponent", &arguments);

	if (rc == 0)
		rc = client_request(client, "show", arguments, NULL, NULL, &reply);
	if (rc < 0)
		return rc;

	const uint64_t p = json_count_at(reply, "exponent");
	const char *verdict = json_text_at(reply, "verdict");

	if (strcmp(verdict, "prime") == 0) {
		if (client->json)
			printf("{\"exponent\":%" PRIu64 ",\"digits\":%" PRIu64 ",\"perfect\":\"", p,
			       perfect_number_digits(p));
		perfect_number_print(stdout, p);
		puts(client->json ? "\"}" : "");
	} else if (strcmp(verdict, "composite") == 0) {
		rc = fail(-EDOM, "M%" PRIu64 " is composite, so it gives no perfect number", p);
	} else {
		rc = fail(-EDOM,
			  "M%" PRIu64 " has not been proved prime here: try 'perfectctl add --wait ll %" PRIu64 "'", p,
			  p);
	}
	json_decref(reply);
	return rc;
}

static int id_argument(struct client *client, const char *word, json_t **ret)
{
	u128 id;

	if (!u128_from_text(word, &id) || id > INT64_MAX)
		return client_bad_usage(client,
					fail(-EINVAL, "'%s' is not a job's number; 'perfectctl list' shows them",
					     text_abbreviate(word).text));
	*ret = json_pack("{s:I}", "id", (json_int_t)id);
	return 0;
}

int action_output(struct client *client)
{
	json_t *arguments;
	const int rc = id_argument(client, client->words[0], &arguments);

	return rc < 0 ? rc
		      : client_request(client, "output", with_result_options(client, arguments), print_result, NULL,
				       NULL);
}

int action_remove(struct client *client)
{
	json_t *arguments;
	int rc = 0;

	for (size_t i = 0; i < client->word_count && rc == 0; i++)
		if ((rc = id_argument(client, client->words[i], &arguments)) == 0)
			rc = request_and_print(client, "remove", arguments, print_job_line);
	return rc;
}

int action_retry(struct client *client)
{
	json_t *arguments = NULL;
	const int rc = client->word_count > 0 ? id_argument(client, client->words[0], &arguments) : 0;

	return rc < 0 ? rc : client_request(client, "retry", arguments, print_job, NULL, NULL);
}

static void print_paused(FILE *out, const json_t *reply)
{
	fputs(json_is_true(json_object_get(reply, "paused")) ? "paused\n" : "resumed\n", out);
}

int action_pause(struct client *client)
{
	return request_and_print(client, "pause", NULL, print_paused);
}

int action_resume(struct client *client)
{
	return request_and_print(client, "resume", NULL, print_paused);
}

static void print_reloaded(FILE *out, const json_t *reply)
{
	(void)reply;
	fputs("reloaded\n", out);
}

int action_reload(struct client *client)
{
	return request_and_print(client, "reload", NULL, print_reloaded);
}

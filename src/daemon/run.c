/* `perfectd run`: the service with one job, its results on standard output and its progress on standard error. */
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cluster/shard.h"
#include "common/failure.h"
#include "common/log.h"
#include "common/text.h"
#include "daemon/directories.h"
#include "daemon/service.h"
#include "daemon/verbs.h"
#include "schedule/feed.h"
#include "view/result_text.h"
#include "view/status_text.h"

#define BAR_SECONDS 0.2
#define PLAIN_LINE_SECONDS 5.0

enum {
	READS_PER_TURN = 16,
	PATIENCE_MS = 100,
};

struct run {
	struct feed *feed;
	FILE *output; /* writes to text */
	char *text;
	size_t size;
	bool json, on_terminal, bar_shown, cut_off, ended, failed;
	double next_progress;
};

static void wipe_bar(struct run *run)
{
	if (run->bar_shown)
		fputs("\r\033[K", stderr);
	run->bar_shown = false;
}

static void show_progress(struct run *run, const struct service *service)
{
	struct winsize window = { 0 };
	const unsigned columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
	json_t *status = service_status(service);
	char *summary = status_summary(status, run->on_terminal ? MAX(columns / 6, 4) : 0);

	if (run->on_terminal)
		fprintf(stderr, "\r%.*s\033[K", (int)columns - 1, summary);
	else
		log_info("%s", summary);
	run->bar_shown = run->on_terminal;
	run->next_progress = monotonic_seconds() + (run->on_terminal ? BAR_SECONDS : PLAIN_LINE_SECONDS);
	free(summary);
	json_decref(status);
}

/* A reader that has stopped holds up the run, but not its end: -EINTR. A pipe that has room takes PIPE_BUF at once. */
static int write_output(const char *text, size_t size)
{
	struct stat output;
	const size_t most = fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode) ? size : PIPE_BUF;

	while (size > 0) {
		const bool ready = poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT }, 1, PATIENCE_MS) > 0;
		const ssize_t written = ready ? write(STDOUT_FILENO, text, MIN(size, most)) : 0;

		if (written < 0 && errno != EAGAIN)
			return fail_errno("cannot write the results");
		if (!ready && service_stop_is_pending())
			return -EINTR;
		text += MAX(written, 0);
		size -= MAX(written, 0);
	}
	return 0;
}

static int print_results(struct run *run)
{
	json_t *lines = json_array(), *line;
	const int status = feed_read(run->feed, lines);
	size_t index;

	rewind(run->output);
	json_array_foreach(lines, index, line)
		result_print(run->output, line, run->json);
	json_decref(lines);
	fflush(run->output);
	if (run->size > 0)
		wipe_bar(run);
	return (run->size > 0 ? write_output(run->text, run->size) : 0) ?: status;
}

static void observe(struct service *service, void *userdata)
{
	struct run *run = userdata;
	int status = FEED_MORE;

	if (run->ended || run->cut_off)
		return;
	for (unsigned i = 0; i < READS_PER_TURN && status == FEED_MORE; i++)
		status = print_results(run);
	run->cut_off = status == -EINTR;
	if (run->cut_off)
		return;
	if (status < 0 && status != -EPIPE)
		log_error("%s", failure_text());
	run->failed |= status < 0;
	run->ended = status == FEED_ENDED || (status < 0 && status != -ECANCELED);
	if (run->ended)
		service_stop(service);
	else if (status != FEED_WAITING)
		scheduler_wake(&service->scheduler);
	if (!run->ended && monotonic_seconds() >= run->next_progress)
		show_progress(run, service);
}

static int read_jobs(const struct invocation *invocation, job_list *jobs)
{
	if (invocation->file && invocation->word_count > 0)
		return fail(-EINVAL, "give a job or --file, not both");
	if (invocation->file)
		return job_list_add_file(jobs, invocation->file);
	if (invocation->word_count == 0)
		return fail(-EINVAL, "run needs a job, as in: perfectd run search 2..5000");
	return job_list_add_words(jobs, invocation->words, invocation->word_count);
}

/* Cuts the jobs down to the share that text names. */
static int take_shard(const char *text, job_list *jobs, json_t **ret_description)
{
	struct shard shard;
	job_list share = { 0 };
	const int rc = shard_parse(text, &shard) ?: shard_take(shard, jobs, &share);

	if (rc == 0)
		*ret_description = shard_describe(shard, jobs);
	if (rc == 0 && share.count == 0)
		log_info("shard %s has nothing to do", text);
	job_list_free(jobs);
	*jobs = share;
	return rc;
}

static int queue_and_run(struct service *service, struct run *run, job_list *jobs, bool found_only)
{
	const size_t count = jobs->count;
	struct queued_job **added = xcalloc(count, sizeof(struct queued_job *));
	const int rc = queue_add(&service->queue, jobs, FROM_RUN, added);

	if (rc == 0)
		run->feed = feed_of_jobs(&service->queue, added, count, found_only, !run->json);
	free(added);
	return rc < 0 ? rc : service_loop(service);
}

/* So that a shell script stops too. */
static void die_of(int signal)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, signal);
	raise(signal);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
}

static enum exit_status run_jobs(struct invocation *invocation, job_list *jobs, json_t *shard)
{
	struct run run = { .json = invocation->json, .on_terminal = isatty(STDERR_FILENO) };
	struct service service = { invocation->source, invocation->config, false, observe, &run };
	const double began = monotonic_seconds();

	invocation->config = (struct config){ 0 };
	run.next_progress = began + (run.on_terminal ? BAR_SECONDS : PLAIN_LINE_SECONDS);
	run.output = xmemstream(&run.text, &run.size);
	service_block_signals();

	int rc = service_open(&service);

	if (rc == 0 && shard) /* committed with the jobs */
		store_put_json(service.store, TABLE_META, META_SHARD, json_incref(shard));
	if (rc == 0)
		rc = queue_and_run(&service, &run, jobs, invocation->found);
	wipe_bar(&run);
	if (rc < 0)
		log_error("%s", failure_text());
	else if (!run.ended)
		log_info("stopped before the end; the same command goes on from what is saved in %s",
			 service.config.state_dir);
	else if (!run.failed && monotonic_seconds() - began >= 1)
		log_info("done in %s", text_duration(monotonic_seconds() - began).text);
	if (run.ended && !run.failed)
		queue_end_run(&service.queue);
	feed_free(run.feed);
	fclose(run.output);
	free(run.text);
	service_close(&service);
	if (service.stop_signal && service.stop_signal != SIGTERM && !run.ended)
		die_of(service.stop_signal);
	return rc < 0 || run.failed || service.found_wrong_result ? EXIT_FAILED : EXIT_DONE;
}

enum exit_status verb_run(struct invocation *invocation)
{
	struct config *config = &invocation->config;
	job_list jobs = { 0 };
	json_t *shard = NULL;
	enum exit_status status = read_jobs(invocation, &jobs) < 0 ? verb_failed(EXIT_BAD_USAGE) : EXIT_DONE;

	if (!invocation->source.socket) { /* The one in a config file is the daemon's. */
		free(config->socket);
		config->socket = NULL;
	}
	if (status == EXIT_DONE && !config->state_dir &&
	    !(config->state_dir = directory_for_run(&jobs, invocation->shard))) {
		log_error("neither XDG_STATE_HOME nor HOME is set: give --state-dir");
		status = EXIT_FAILED;
	}
	if (status == EXIT_DONE && invocation->shard && take_shard(invocation->shard, &jobs, &shard) < 0)
		status = verb_failed(EXIT_BAD_USAGE);
	if (status == EXIT_DONE)
		status = invocation->dry_run ? dry_run(invocation, &jobs) : run_jobs(invocation, &jobs, shard);
	json_decref(shard);
	job_list_free(&jobs);
	return status;
}

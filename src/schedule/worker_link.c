#include "schedule/worker_link.h"

#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/channel.h"
#include "common/failure.h"
#include "worker/wire.h"

enum { SEND_BUFFER_BYTES = 1 << 20 };

struct worker_link {
	struct channel channel;
	pid_t pid;
	sd_event_source *io, *child;
	struct worker_handlers handlers;
	double last_heard;
	bool delivering, closed, ended;
};

static VECTOR(pid_t) dying;

static void release(struct worker_link *link)
{
	channel_close(&link->channel);
	free(link);
}

/* Reads once and hands over what is whole. -ECANCELED: a handler closed the link, and it is gone. */
static int deliver(struct worker_link *link)
{
	json_t *message;
	int rc = channel_fill(&link->channel);

	link->delivering = true;
	while (rc == 0 && !link->closed && (rc = channel_take(&link->channel, &message)) > 0) {
		link->last_heard = monotonic_seconds();
		link->handlers.message(link->handlers.userdata, message);
		json_decref(message);
		rc = 0;
	}
	link->delivering = false;
	if (!link->closed)
		return rc;
	release(link);
	return -ECANCELED;
}

static void flush(struct worker_link *link)
{
	sd_event_source_set_io_events(link->io,
				      channel_flush(&link->channel) == -EAGAIN ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

static int on_io(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct worker_link *link = userdata;

	(void)fd;
	if (events & EPOLLOUT)
		flush(link);

	const int rc = deliver(link);

	if (rc < 0 && rc != -EAGAIN && rc != -ECANCELED) { /* on_exit_of_child tells the owner */
		sd_event_source_set_enabled(source, SD_EVENT_OFF);
		kill(link->pid, SIGKILL);
	}
	return 0;
}

static int on_exit_of_child(sd_event_source *source, const siginfo_t *status, void *userdata)
{
	struct worker_link *link = userdata;
	char reason[96];
	int rc;

	(void)source;
	link->ended = true;
	while ((rc = deliver(link)) == 0)
		;
	if (rc == -ECANCELED)
		return 0;
	if (status->si_code == CLD_EXITED)
		snprintf(reason, sizeof(reason), "the worker exited with status %d", status->si_status);
	else
		snprintf(reason, sizeof(reason), "the worker was ended by a signal: %s", strsignal(status->si_status));
	link->handlers.lost(link->handlers.userdata, reason);
	return 0;
}

static int spawn(int fd, const char *cache_dir, pid_t *ret)
{
	char *const arguments[] = { program_invocation_name, WORKER_ARGUMENT, (char *)cache_dir, NULL };
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fd, WORKER_FD);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO); /* A driver's chatter is no result. */

	/* This is the running program even after an upgrade has replaced its file. */
	errno = posix_spawn(ret, "/proc/self/exe", &actions, NULL, arguments, environ);

	const int rc = errno ? fail_errno("cannot start a worker") : 0;

	posix_spawn_file_actions_destroy(&actions);
	return rc;
}

int worker_link_open(sd_event *event, const char *cache_dir, struct worker_handlers handlers, struct worker_link **ret)
{
	int ends[2];
	pid_t pid = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("cannot start a worker");
	/* Room for a whole batch or report, so that a worker does not keep its device waiting for our next turn. */
	for (size_t i = 0; i < ARRAY_LENGTH(ends); i++)
		setsockopt(ends[i], SOL_SOCKET, SO_SNDBUF, &(int){ SEND_BUFFER_BYTES }, sizeof(int));

	struct worker_link *link = xcalloc(1, sizeof(*link));
	int rc = spawn(ends[1], cache_dir, &pid);

	close(ends[1]);
	*link = (struct worker_link){ .channel = { ends[0], WORKER_LINE_LIMIT }, .pid = pid, .handlers = handlers };
	worker_link_reset_silence(link);
	if (rc == 0 && (sd_event_add_child(event, &link->child, pid, WEXITED, on_exit_of_child, link) < 0 ||
			sd_event_add_io(event, &link->io, ends[0], EPOLLIN, on_io, link) < 0))
		rc = fail(-ENOMEM, "cannot watch a worker");
	if (rc < 0) {
		worker_link_close(link);
		return rc;
	}
	*ret = link;
	return 0;
}

void worker_link_close(struct worker_link *link)
{
	if (!link)
		return;
	if (link->pid > 0 && !link->ended) {
		kill(link->pid, SIGKILL);
		*vector_push(&dying) = link->pid;
	}
	sd_event_source_disable_unref(link->child);
	sd_event_source_disable_unref(link->io);
	link->closed = true;
	if (!link->delivering)
		release(link);
}

void worker_links_reap(double patience_seconds)
{
	const double deadline = monotonic_seconds() + patience_seconds;

	for (;;) {
		for (size_t i = dying.count; i-- > 0;)
			if (waitpid(dying.items[i], NULL, WNOHANG) != 0)
				vector_erase(&dying, i, 1);
		if (dying.count == 0 || monotonic_seconds() >= deadline)
			return;
		sleep_seconds(0.0005);
	}
}

void worker_link_set_handlers(struct worker_link *link, struct worker_handlers handlers)
{
	link->handlers = handlers;
}

void worker_link_send(struct worker_link *link, json_t *message)
{
	channel_put(&link->channel, message);
	flush(link);
}

double worker_link_silence(const struct worker_link *link)
{
	return monotonic_seconds() - link->last_heard;
}

void worker_link_reset_silence(struct worker_link *link)
{
	link->last_heard = monotonic_seconds();
}

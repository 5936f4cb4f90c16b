#include "daemon/control.h"

#include <libgen.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/channel.h"
#include "common/failure.h"
#include "common/file.h"
#include "common/protocol.h"
#include "daemon/commands.h"
#include "view/result_text.h"

enum {
	CLIENTS_MAX = 512,
	ADMISSIONS_PER_TURN = 32,
	REQUEST_BYTES_MAX = JOB_TEXT_MAX + (1 << 20),
	UNREAD_BYTES_MAX = 2 * REQUEST_BYTES_MAX, /* of all clients together */
	BACKLOG_BYTES = 1 << 16,                  /* no more results are read while this many wait to be sent */
};

#define PATIENCE_SECONDS 30.0 /* for a whole request */

struct client {
	struct control *control;
	struct channel channel;
	sd_event_source *io;
	struct exchange exchange;
	bool waiting; /* for jobs to move on */
	bool input_ended, closing;
	double deadline; /* for the next request */
	TAILQ_ENTRY(client) link;
};

struct control {
	struct service *service;
	char *path;
	int fd;
	sd_event_source *io;
	TAILQ_HEAD(, client) clients; /* the one served longest ago first */
	size_t count;
};

static void drop_client(struct client *client)
{
	TAILQ_REMOVE(&client->control->clients, client, link);
	client->control->count--;
	sd_event_source_disable_unref(client->io);
	exchange_clear(&client->exchange);
	channel_close(&client->channel);
	free(client);
}

static void put_error(struct client *client, enum exit_status status)
{
	channel_put(&client->channel, json_pack("{s:b, s:o, s:i}", "ok", false, "error",
						json_lossy_string(failure_text()), "status", status));
}

/* Makes an item of each of the JSON lines. */
static void put_lines(struct client *client, const char *lines)
{
	for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
		buffer_add(&client->channel.out, "{\"item\":", strlen("{\"item\":"));
		buffer_add(&client->channel.out, lines, end - lines);
		buffer_add(&client->channel.out, "}\n", strlen("}\n"));
	}
}

/* Escaping lines as JSON, and parsing them again, would take several times as long as making them. */
static void put_raw(struct client *client)
{
	char *text;
	size_t size, index;
	FILE *out = xmemstream(&text, &size);
	const json_t *item;

	json_array_foreach(client->exchange.items, index, item)
		result_print(out, item, !exchange_wants_text(&client->exchange));
	fclose(out);
	if (size > 0) {
		channel_put(&client->channel, json_pack("{s:{s:I}}", "item", "bytes", (json_int_t)size));
		buffer_add(&client->channel.out, text, size);
	}
	json_array_clear(client->exchange.items);
	free(text);
}

static void put_items(struct client *client)
{
	const bool takes_strings = json_object_get(client->exchange.request, "bulk");
	json_t *item;
	size_t index;

	if (client->exchange.feed && json_is_true(json_object_get(client->exchange.request, "raw")))
		put_raw(client);
	json_array_foreach(client->exchange.items, index, item)
		if (json_is_string(item) && !takes_strings)
			put_lines(client, json_string_value(item));
		else
			channel_put(&client->channel, json_pack("{s:O}", "item", item));
	json_array_clear(client->exchange.items);
}

static void conclude(struct client *client, int rc)
{
	struct exchange *exchange = &client->exchange;

	if (rc < 0)
		put_error(client, exchange->failure_status);
	else
		channel_put(&client->channel, json_pack("{s:b, s:O*}", "ok", true, "reply", exchange->reply));
	exchange_clear(exchange);
	client->deadline = monotonic_seconds() + PATIENCE_SECONDS;
}

static void continue_exchange(struct client *client)
{
	const int status = exchange_continue(&client->exchange);

	put_items(client);
	client->waiting = status == FEED_WAITING;
	client->closing = client->exchange.handed_over;
	if (status < 0 || status == FEED_ENDED)
		conclude(client, status);
}

/* False if no whole request has come. */
static bool serve_request(struct client *client)
{
	json_t *request = NULL;
	int rc = channel_take(&client->channel, &request);

	if (rc < 0) {
		put_error(client, EXIT_BAD_USAGE);
		client->closing = rc == -EMSGSIZE;
	} else if (rc > 0) {
		client->exchange =
			(struct exchange){ .request = request, .socket = client->channel.fd, .items = json_array() };

		const int result = command_run(client->control->service, &client->exchange);

		put_items(client);
		if (result < 0 || !exchange_is_open(&client->exchange))
			conclude(client, result);
	}
	return rc != 0;
}

static int read_input(struct client *client)
{
	const struct client *other;
	size_t unread = 0;

	TAILQ_FOREACH(other, &client->control->clients, link)
		unread += other->channel.in.count - other->channel.in_taken;
	if (unread > UNREAD_BYTES_MAX && client->channel.in.count - client->channel.in_taken > BACKLOG_BYTES)
		return fail(-ENOBUFS, "too many long requests are arriving at once");
	client->input_ended = channel_fill(&client->channel) == -EPIPE;
	return 0;
}

/* Does one bounded piece of work. A socket that can be written to is always ready, so asking for that brings the
 * client round again after the others. */
static int on_client(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct client *client = userdata;
	bool busy = false;

	(void)fd;
	TAILQ_REMOVE(&client->control->clients, client, link);
	TAILQ_INSERT_TAIL(&client->control->clients, client, link);
	if ((events & EPOLLIN) && read_input(client) < 0) {
		put_error(client, EXIT_FAILED);
		client->closing = true;
	}
	if (!client->closing && channel_backlog(&client->channel) < BACKLOG_BYTES) {
		if (exchange_is_open(&client->exchange))
			continue_exchange(client);
		busy = exchange_is_open(&client->exchange) ? !client->waiting : serve_request(client);
	}

	const bool blocked = channel_backlog(&client->channel) >= BACKLOG_BYTES;
	const int flushed = channel_flush(&client->channel);
	const bool idle = !busy && !blocked && flushed == 0;
	const bool listening = idle && !exchange_is_open(&client->exchange);

	if (flushed == -EPIPE || ((events & (EPOLLHUP | EPOLLERR)) && !(events & EPOLLIN)) ||
	    (client->closing && flushed == 0) || (listening && client->input_ended))
		drop_client(client);
	else
		sd_event_source_set_io_events(source, listening ? EPOLLIN : idle ? 0 : EPOLLOUT);
	return 0;
}

/* Clients that send or read nothing must not keep others out. One that waits for its jobs is not idle. */
static void drop_idlest(struct control *control)
{
	struct client *client;

	TAILQ_FOREACH(client, &control->clients, link)
		if (!exchange_is_open(&client->exchange) || channel_backlog(&client->channel) > 0) {
			drop_client(client);
			return;
		}
}

static void admit(struct control *control, int connection)
{
	struct client *client = xcalloc(1, sizeof(*client));

	if (control->count == CLIENTS_MAX)
		drop_idlest(control);
	*client = (struct client){ .control = control, .channel = { connection, REQUEST_BYTES_MAX } };
	client->deadline = monotonic_seconds() + PATIENCE_SECONDS;
	TAILQ_INSERT_TAIL(&control->clients, client, link);
	if (++control->count > CLIENTS_MAX ||
	    sd_event_add_io(control->service->event, &client->io, connection, EPOLLIN, on_client, client) < 0) {
		failure_set("the daemon serves %d clients at a time", CLIENTS_MAX);
		put_error(client, EXIT_FAILED);
		channel_flush(&client->channel);
		drop_client(client);
	} else { /* If we were busy, its request is here, and need not wait out another commit. */
		on_client(client->io, connection, EPOLLIN, client);
	}
}

static int on_connection(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	int connection = 0;

	(void)events;
	for (unsigned i = 0; i < ADMISSIONS_PER_TURN && (connection = accept4(fd, NULL, NULL, SOCK_CLOEXEC)) >= 0; i++)
		admit(userdata, connection);
	if (connection < 0 && errno != EAGAIN) /* Out of descriptors, say. control_pump listens again. */
		sd_event_source_set_enabled(source, SD_EVENT_OFF);
	return 0;
}

void control_pump(struct control *control)
{
	const double now = monotonic_seconds();

	if (!control)
		return;
	sd_event_source_set_enabled(control->io, SD_EVENT_ON);
	for (struct client *client = TAILQ_FIRST(&control->clients), *next; client; client = next) {
		next = TAILQ_NEXT(client, link);
		if (exchange_is_open(&client->exchange))
			sd_event_source_set_io_events(client->io, EPOLLOUT);
		else if (now > client->deadline && channel_backlog(&client->channel) == 0)
			drop_client(client);
	}
}

static int clear_path(const char *path)
{
	char *copy = xstrdup(path);
	const int rc = directory_make(dirname(copy));
	struct stat status;

	free(copy);
	if (rc < 0 || lstat(path, &status) < 0)
		return rc;
	if (!S_ISSOCK(status.st_mode))
		return fail(-EEXIST, "it exists and is no socket");

	const int other = socket_connect(path);

	if (other >= 0) {
		close(other);
		return fail(-EADDRINUSE, "another perfectd is listening on it");
	}
	return other == -ECONNREFUSED && unlink(path) == 0 ? 0 : fail_errno("cannot replace it");
}

static int listen_on(struct control *control, const char *path)
{
	struct sockaddr_un address;
	int rc = socket_address(path, &address);

	if (rc == 0)
		rc = clear_path(path);
	if (rc < 0)
		return rc;
	control->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (control->fd < 0 || bind(control->fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return fail_errno("cannot create it");
	control->path = xstrdup(path);
	if (chmod(path, 0660) < 0 || listen(control->fd, SOMAXCONN) < 0) /* Nobody can connect before listen. */
		return fail_errno("cannot listen");
	if (sd_event_add_io(control->service->event, &control->io, control->fd, EPOLLIN, on_connection, control) < 0)
		return fail(-ENOMEM, "cannot watch it");
	return 0;
}

int control_open(struct service *service, struct control **ret)
{
	struct control *control = xcalloc(1, sizeof(*control));

	*control = (struct control){ .service = service, .fd = -1 };
	TAILQ_INIT(&control->clients);

	const int rc = listen_on(control, service->config.socket);

	if (rc < 0) {
		control_close(control);
		return fail_within(rc, "socket %s", service->config.socket);
	}
	*ret = control;
	return 0;
}

void control_close(struct control *control)
{
	if (!control)
		return;
	for (struct client *client = TAILQ_FIRST(&control->clients), *next; client; client = next) {
		next = TAILQ_NEXT(client, link);
		drop_client(client);
	}
	sd_event_source_disable_unref(control->io);
	if (control->path)
		unlink(control->path);
	if (control->fd >= 0)
		close(control->fd);
	free(control->path);
	free(control);
}

#include "common/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/failure.h"

enum { READ_BYTES = 1 << 16 };

void channel_close(struct channel *channel)
{
	if (channel->fd >= 0)
		close(channel->fd);
	vector_free(&channel->in);
	vector_free(&channel->out);
	*channel = (struct channel){ .fd = -1 };
}

int channel_fill(struct channel *channel)
{
	vector_erase(&channel->in, 0, channel->in_taken);
	channel->in_searched -= channel->in_taken;
	channel->in_taken = 0;

	const ssize_t size = recv(channel->fd, buffer_reserve(&channel->in, READ_BYTES), READ_BYTES, MSG_DONTWAIT);

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return -EAGAIN;
	if (size <= 0)
		return fail(-EPIPE, "the connection was closed");
	channel->in.count += size;
	return 0;
}

int channel_take(struct channel *channel, json_t **ret)
{
	if (channel->in_searched == channel->in.count)
		return 0;

	const char *line = channel->in.items + channel->in_taken;
	const char *end =
		memchr(channel->in.items + channel->in_searched, '\n', channel->in.count - channel->in_searched);
	const size_t length = end ? (size_t)(end - line) : channel->in.count - channel->in_taken;
	json_error_t error;

	if (length > channel->line_limit)
		return fail(-EMSGSIZE, "the line is longer than the limit of %zu bytes", channel->line_limit);
	channel->in_searched = channel->in_taken + length + (end != NULL);
	if (!end)
		return 0;
	channel->in_taken = channel->in_searched;

	json_t *message = json_loadb(line, length, 0, &error);

	if (!message)
		return fail(-EBADMSG, "the line is not JSON, at byte %d: %s", error.position, error.text);
	if (!json_is_object(message)) {
		json_decref(message);
		return fail(-EBADMSG, "the line is not a JSON object");
	}
	*ret = message;
	return 1;
}

void channel_put(struct channel *channel, json_t *message)
{
	buffer_add_json_line(&channel->out, message);
	json_decref(message);
}

int channel_flush(struct channel *channel)
{
	while (channel_backlog(channel) > 0) {
		const ssize_t size = send(channel->fd, channel->out.items + channel->out_sent, channel_backlog(channel),
					  MSG_DONTWAIT | MSG_NOSIGNAL);

		if (size < 0)
			return errno == EAGAIN || errno == EINTR ? -EAGAIN : fail(-EPIPE, "the connection was closed");
		channel->out_sent += size;
	}
	channel->out.count = channel->out_sent = 0;
	return 0;
}

int channel_send(struct channel *channel, json_t *message)
{
	int rc;

	channel_put(channel, message);
	while ((rc = channel_flush(channel)) == -EAGAIN)
		poll(&(struct pollfd){ channel->fd, POLLOUT }, 1, -1);
	return rc;
}

int channel_receive(struct channel *channel, int timeout_ms, json_t **ret)
{
	int rc;

	while ((rc = channel_take(channel, ret)) == 0) {
		if (poll(&(struct pollfd){ channel->fd, POLLIN }, 1, timeout_ms) == 0)
			return 0;
		if (channel_fill(channel) == -EPIPE)
			return -EPIPE;
	}
	return rc;
}

ssize_t channel_receive_bytes(struct channel *channel, size_t most, const char **ret)
{
	while (channel->in_taken == channel->in.count) {
		poll(&(struct pollfd){ channel->fd, POLLIN }, 1, -1);
		if (channel_fill(channel) == -EPIPE)
			return -EPIPE;
	}

	const size_t length = MIN(most, channel->in.count - channel->in_taken);

	*ret = channel->in.items + channel->in_taken;
	channel->in_searched = channel->in_taken += length;
	return (ssize_t)length;
}

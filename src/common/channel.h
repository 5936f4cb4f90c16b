/* channel.h - JSON objects, one a line, over a stream socket: between the daemon and its workers and clients. */
#pragma once
#include "common/json.h"

/* Set fd and line_limit, and zero the rest. */
struct channel {
	int fd;
	size_t line_limit;
	byte_buffer in, out;
	size_t in_taken, in_searched, out_sent;
};

void channel_close(struct channel *channel);

/* These never wait. */

/* Reads what has arrived. -EAGAIN if nothing has; -EPIPE once the peer has closed. */
int channel_fill(struct channel *channel);
/* 1 with the next whole message, which the caller owns; 0 without. -EBADMSG: not an object. -EMSGSIZE: too long. */
int channel_take(struct channel *channel, json_t **ret);
/* Queues a message, and takes the reference. */
void channel_put(struct channel *channel, json_t *message);
/* -EAGAIN while some of the queue is left. */
int channel_flush(struct channel *channel);

static inline size_t channel_backlog(const struct channel *channel)
{
	return channel->out.count - channel->out_sent;
}

/* These wait. */

int channel_send(struct channel *channel, json_t *message);
/* As channel_take, with 0 after timeout_ms of silence. A negative timeout never passes. */
int channel_receive(struct channel *channel, int timeout_ms, json_t **ret);
/* The next plain bytes between two messages, at least one; they last until the next call. Returns how many. */
ssize_t channel_receive_bytes(struct channel *channel, size_t most, const char **ret);

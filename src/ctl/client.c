#include "ctl/client.h"

#include "common/failure.h"

enum { REPLY_BYTES_MAX = 1 << 28 };

static int connect_once(struct client *client)
{
	if (client->channel.fd >= 0)
		return 0;

	const int fd = socket_connect(client->socket);

	if (fd == -EACCES)
		return fail(fd, "%s; that takes root or the socket's group, perfectd", failure_text());
	if (fd < 0)
		return fail(fd, "%s; is perfectd running?", failure_text());
	client->channel = (struct channel){ fd, REPLY_BYTES_MAX };
	return 0;
}

/* Output is flushed only before a wait, so that it is both prompt and cheap. */
static int receive(struct client *client, json_t **ret)
{
	int rc = channel_take(&client->channel, ret);

	if (rc == 0 && fflush(stdout) != 0)
		return fail_errno("cannot write to standard output");
	if (rc == 0)
		rc = channel_receive(&client->channel, -1, ret);
	return rc == -EPIPE ? fail(rc, "the daemon closed the connection; its jobs stay queued") : rc;
}

int client_request(struct client *client, const char *command, json_t *arguments, item_handler *on_item, void *userdata,
		   json_t **ret_reply)
{
	json_t *request = json_pack("{s:i, s:s}", "version", PROTOCOL_VERSION, "command", command), *message = NULL;
	int rc = connect_once(client);

	json_object_update_new(request, arguments);
	if (rc == 0) /* If the daemon hangs up on us, its reason is still there to be read. */
		channel_send(&client->channel, json_incref(request));
	json_decref(request);
	while (rc >= 0 && (rc = receive(client, &message)) > 0 && json_object_get(message, "item")) {
		rc = on_item ? on_item(client, json_object_get(message, "item"), userdata) : 0;
		json_decref(message);
		message = NULL;
	}
	if (rc >= 0 && !json_is_true(json_object_get(message, "ok"))) {
		client->failure_status = (enum exit_status)json_count_at(message, "status") ?: EXIT_FAILED;
		rc = fail(-EREMOTEIO, "%s", json_text_at(message, "error"));
	}
	if (rc >= 0 && ret_reply)
		*ret_reply = json_incref(json_object_get(message, "reply"));
	json_decref(message);
	return MIN(rc, 0);
}

int client_receive_bytes(struct client *client, uint64_t size, FILE *out)
{
	while (size > 0) {
		const char *data;
		const ssize_t length = channel_receive_bytes(&client->channel, size, &data);

		if (length < 0)
			return fail((int)length, "the daemon closed the connection; its jobs stay queued");
		if (fwrite(data, 1, length, out) != (size_t)length)
			return fail_errno(out == stdout ? "cannot write to standard output" : "cannot write");
		size -= length;
	}
	return 0;
}

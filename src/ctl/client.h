/* client.h - perfectctl's side of the control socket. */
#pragma once
#include "common/channel.h"
#include "common/protocol.h"

struct client {
	const char *socket;
	bool json, watch, wait, found;
	const char *file;
	char **words; /* after the command */
	size_t word_count;

	struct channel channel; /* its fd is -1 until the first request */
	enum exit_status failure_status;
};

typedef int item_handler(struct client *client, const json_t *item, void *userdata);

/* Sends the command with the members of arguments, which may be NULL and whose reference it takes. Hands each item of
 * the answer to on_item, and sets *ret_reply if that is not NULL. */
int client_request(struct client *client, const char *command, json_t *arguments, item_handler *on_item, void *userdata,
		   json_t **ret_reply);

/* Marks a failure as the user's, and returns rc. */
static inline int client_bad_usage(struct client *client, int rc)
{
	client->failure_status = EXIT_BAD_USAGE;
	return rc;
}

/* Copies the bytes that follow an item. */
int client_receive_bytes(struct client *client, uint64_t size, FILE *out);

/* commands.h - what the requests on the control socket do. */
#pragma once
#include "common/protocol.h"
#include "daemon/service.h"
#include "schedule/feed.h"

/* One request and its answer: the items, then those of the feed, then the reply. */
struct exchange {
	json_t *request;
	int socket;

	json_t *items;
	struct feed *feed;
	json_t *reply;
	enum exit_status failure_status;
	bool handed_over; /* another process has the socket now */
};

int command_run(struct service *service, struct exchange *exchange);
void exchange_clear(struct exchange *exchange);

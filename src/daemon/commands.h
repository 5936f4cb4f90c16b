/* commands.h - what the requests on the control socket do. */
#pragma once
#include "common/json.h"
#include "common/protocol.h"
#include "daemon/service.h"
#include "plan/survey.h"
#include "schedule/feed.h"

/* One request and its answer: the items, then those of the feed, then the reply. */
struct exchange {
	json_t *request;
	int socket;

	json_t *items;
	struct feed *feed;
	struct survey *survey; /* whose result joins the reply */
	struct backup *backup;
	json_t *reply;
	char *late_failure;
	enum exit_status failure_status;
	bool handed_over; /* another process has the socket now */
};

int command_run(struct service *service, struct exchange *exchange);

/* Whether the answer takes more turns of the event loop. */
static inline bool exchange_is_open(const struct exchange *exchange)
{
	return exchange->feed || exchange->survey || exchange->backup;
}

static inline bool exchange_wants_text(const struct exchange *exchange)
{
	return strcmp(json_text_at(exchange->request, "bulk"), "text") == 0;
}

/* Does one bounded piece of an open exchange. Returns an enum feed_status. */
int exchange_continue(struct exchange *exchange);
void exchange_clear(struct exchange *exchange);

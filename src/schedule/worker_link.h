/* worker_link.h - the daemon's end of one worker process. */
#pragma once
#include <jansson.h>
#include <systemd/sd-event.h>

struct worker_link;

struct worker_handlers {
	/* May close the link. */
	void (*message)(void *userdata, json_t *message);
	/* The process ended by itself, and all that it sent has been handled. Must close the link. */
	void (*lost)(void *userdata, const char *reason);
	void *userdata;
};

/* Starts this program again as a worker. SIGCHLD must be blocked. */
int worker_link_open(sd_event *event, const char *cache_dir, struct worker_handlers handlers, struct worker_link **ret);
/* Kills the process, without waiting for it: one that hangs in a driver may never end. Accepts NULL. */
void worker_link_close(struct worker_link *link);
/* Collects the processes of closed links, waiting for them up to the given time. */
void worker_links_reap(double patience_seconds);

void worker_link_set_handlers(struct worker_link *link, struct worker_handlers handlers);
/* Takes the reference. */
void worker_link_send(struct worker_link *link, json_t *message);
/* Seconds since the worker last sent anything, or since the reset. */
double worker_link_silence(const struct worker_link *link);
void worker_link_reset_silence(struct worker_link *link);

/* service.h - the store, the queue and the scheduler on one event loop. The daemon and `run` are both this. */
#pragma once
#include "daemon/hook.h"
#include "schedule/scheduler.h"

struct service {
	struct config_source source;
	struct config config;
	bool is_daemon;
	/* Called whenever the scheduler has moved on. May be NULL. */
	void (*observer)(struct service *service, void *userdata);
	void *userdata;

	sd_event *event;
	char *cache_dir;
	struct store *store;
	struct queue queue;
	struct scheduler scheduler;
	struct control *control;     /* NULL without a socket */
	struct work_dirs *work_dirs; /* NULL in a single run */
	struct hook hook;
	char *reload_error; /* of the last reload, if it failed */
	bool found_wrong_result;
	int stop_signal;
	double next_notify, next_metrics;
};

/* Must come before anything slow, and before any thread. */
void service_block_signals(void);

/* The first five members are set, and the rest zero. The service takes over the config. */
int service_open(struct service *service);
/* Runs until service_stop or a signal, and the checkpoints that follow. */
int service_loop(struct service *service);
void service_stop(struct service *service);
/* Whether a signal waits that will stop a run, once the loop turns. */
bool service_stop_is_pending(void);
void service_close(struct service *service);

/* Reads the config again and applies it; a bad one changes nothing. */
int service_reload(struct service *service);

json_t *service_status(const struct service *service);

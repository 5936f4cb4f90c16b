#include "daemon/service.h"

#include <signal.h>
#include <systemd/sd-daemon.h>

#include "common/failure.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "daemon/control.h"
#include "daemon/directories.h"
#include "gimps/work_dirs.h"
#include "schedule/status.h"
#include "view/metrics.h"
#include "view/result_text.h"
#include "view/status_text.h"

#define NOTIFY_SECONDS 1.0
#define METRICS_SECONDS 10.0

static const int handled_signals[] = { SIGTERM, SIGINT, SIGHUP };

void service_block_signals(void)
{
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_LENGTH(handled_signals); i++)
		sigaddset(&blocked, handled_signals[i]);
	sigaddset(&blocked, SIGCHLD);
	sigaddset(&blocked, SIGPIPE); /* These two become errors of the write that caused them. */
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signal(SIGCHLD, SIG_DFL);
}

json_t *service_status(const struct service *service)
{
	json_t *status = status_of_service(&service->scheduler);

	work_dirs_add_notes(service->work_dirs, json_object_get(status, "notes"));
	if (service->reload_error)
		json_array_insert_new(json_object_get(status, "notes"), 0, json_lossy_string(service->reload_error));
	return status;
}

static void notify_status(struct service *service, const char *state)
{
	json_t *status = service_status(service);
	char *summary = status_summary(status, 0);

	sd_notifyf(0, "%sSTATUS=%.1000s%s", state, summary,
		   service->reload_error && !scheduler_is_quiet(&service->scheduler) ? "; the last reload failed" : "");
	service->next_notify = monotonic_seconds() + NOTIFY_SECONDS;
	free(summary);
	json_decref(status);
}

static void write_metrics(struct service *service)
{
	json_t *status = service_status(service);
	struct iovec text;
	FILE *out = xmemstream((char **)&text.iov_base, &text.iov_len);

	metrics_print(out, status);
	fclose(out);

	const mode_t mask = umask(S_IWGRP | S_IWOTH); /* node_exporter is of another user and group */
	const bool written = file_replace(service->config.metrics_file, &text, 1) == 0;

	umask(mask);
	if (!written)
		log_warning("metrics_file: %s", failure_text());
	service->next_metrics = monotonic_seconds() + (written ? METRICS_SECONDS : 60 * METRICS_SECONDS);
	free(text.iov_base);
	json_decref(status);
}

static void on_change(void *userdata)
{
	struct service *service = userdata;
	const double now = monotonic_seconds();

	hook_poll(&service->hook, service->config.on_event);
	work_dirs_poll(service->work_dirs);
	control_pump(service->control);
	if (service->observer)
		service->observer(service, service->userdata);
	if (service->is_daemon && now >= service->next_notify)
		notify_status(service, "");
	if (service->is_daemon && service->config.metrics_file && now >= service->next_metrics)
		write_metrics(service);
	if (service->scheduler.stopping && scheduler_is_quiet(&service->scheduler))
		sd_event_exit(service->event, 0);
}

static void on_event(void *userdata, json_t *event, bool in_sweep)
{
	struct service *service = userdata;
	const struct log_subject subject = { json_count_at(event, "exponent"),
					     json_string_value(json_object_get(event, "device")) };
	const char *kind = json_text_at(event, "event");

	if (strcmp(kind, "fault") == 0) {
		const bool missed_factor = json_object_get(event, "missed_factor");

		service->found_wrong_result |= missed_factor;
		log_about(subject, missed_factor ? LOG_ERR : LOG_WARNING, "%s", json_text_at(event, "message"));
	} else if (service->is_daemon && json_object_get(event, "result")) {
		char *text = result_text(json_object_get(event, "result"));

		log_about(subject, LOG_NOTICE, "%s", text);
		free(text);
	} else if (service->is_daemon && !in_sweep) {
		log_about(subject, LOG_NOTICE, "M%ju has the factor %s", (uintmax_t)subject.exponent,
			  json_text_at(event, "factor"));
	}
	if (service->config.on_event)
		hook_post(&service->hook, event);
}

void service_stop(struct service *service)
{
	if (service->scheduler.stopping)
		return;
	scheduler_stop(&service->scheduler);
	if (service->is_daemon)
		notify_status(service, "STOPPING=1\n");
}

static int check_unchanged(const char *key, const char *running, const char *edited)
{
	if (strcmp(running, edited) != 0)
		return fail(-EINVAL, "%s changes only with a restart; it is %s now", key, running);
	return 0;
}

static int apply_config(struct service *service)
{
	struct config config = { 0 }, previous = service->config;
	int rc = config_load(&service->source, &config);

	if (rc == 0)
		rc = config_override(&config, &service->source);
	if (rc == 0) {
		directories_fill_defaults(&config);
		rc = check_unchanged("state_dir", previous.state_dir, config.state_dir);
	}
	if (rc == 0)
		rc = check_unchanged("socket", previous.socket, config.socket);
	if (rc == 0)
		rc = queue_add(&service->queue, &config.queue, FROM_CONFIG, NULL);
	if (rc < 0) {
		config_release(&config);
		return rc;
	}
	service->config = config;
	service->next_metrics = 0;
	scheduler_reconfigure(&service->scheduler, &previous);
	work_dirs_close(service->work_dirs);
	service->work_dirs = work_dirs_open(&service->scheduler);
	config_release(&previous);
	return 0;
}

int service_reload(struct service *service)
{
	if (!service->is_daemon)
		return fail(-ENOTSUP, "a single run cannot be reloaded");
	sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%.0f", monotonic_seconds() * 1e6);

	const int rc = apply_config(service);

	free(service->reload_error);
	service->reload_error = rc < 0 ? xasprintf("the reload failed and changed nothing: %s", failure_text()) : NULL;
	if (rc < 0)
		log_error("%s", service->reload_error);
	else
		log_info("reloaded %s", service->source.file);
	notify_status(service, "READY=1\n");
	return rc;
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *userdata)
{
	struct service *service = userdata;

	(void)source;
	if (info->ssi_signo == SIGHUP && service->is_daemon) {
		service_reload(service);
	} else {
		service->stop_signal = (int)info->ssi_signo;
		service_stop(service);
	}
	return 0;
}

/* As under nohup. */
static bool is_ignored(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool service_stop_is_pending(void)
{
	bool asked = false;
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_LENGTH(handled_signals); i++)
		asked |= sigismember(&pending, handled_signals[i]) && !is_ignored(handled_signals[i]);
	return asked;
}

static int open_loop(struct service *service)
{
	int rc = sd_event_new(&service->event);

	for (size_t i = 0; i < ARRAY_LENGTH(handled_signals) && rc >= 0; i++)
		if (service->is_daemon || !is_ignored(handled_signals[i]))
			rc = sd_event_add_signal(service->event, NULL, handled_signals[i], on_signal, service);
	if (rc >= 0)
		rc = sd_event_set_watchdog(service->event, service->is_daemon);
	return rc < 0 ? fail(rc, "cannot start the event loop: %s", strerror(-rc)) : 0;
}

int service_open(struct service *service)
{
	int rc = store_open(service->config.state_dir, &service->store);

	if (rc == 0)
		rc = queue_open(&service->queue, service->store, !service->is_daemon);
	if (rc == 0 && service->is_daemon)
		rc = queue_add(&service->queue, &service->config.queue, FROM_CONFIG, NULL);
	if (rc == 0)
		rc = open_loop(service);
	if (rc == 0 && service->config.socket)
		rc = control_open(service, &service->control);
	if (rc < 0)
		return rc;
	directory_warn_if_remote(service->config.state_dir);
	service->cache_dir = directory_for_cache(service->config.state_dir);
	service->scheduler = (struct scheduler){
		.event = service->event,
		.queue = &service->queue,
		.config = &service->config,
		.cache_dir = service->cache_dir,
		.listener = { on_change, on_event, service },
		.patient = service->is_daemon,
		.paused = service->is_daemon && store_get_meta(service->store, META_PAUSED),
	};
	rc = scheduler_start(&service->scheduler);
	if (rc == 0 && service->is_daemon)
		service->work_dirs = work_dirs_open(&service->scheduler);
	return rc;
}

int service_loop(struct service *service)
{
	if (service->is_daemon)
		notify_status(service, "READY=1\n");

	const int rc = sd_event_loop(service->event);

	return rc < 0 ? fail(rc, "the event loop failed: %s", strerror(-rc)) : 0;
}

void service_close(struct service *service)
{
	control_close(service->control);
	work_dirs_close(service->work_dirs);
	scheduler_close(&service->scheduler);
	hook_close(&service->hook, service->config.on_event);
	queue_close(&service->queue);
	store_close(service->store);
	sd_event_unref(service->event);
	config_release(&service->config);
	free(service->cache_dir);
	free(service->reload_error);
}

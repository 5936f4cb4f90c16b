/* config.h - the settings of perfectd.conf(5). */
#pragma once
#include "common/backend.h"
#include "common/device_limits.h"
#include "job/job_list.h"

#define DEFAULT_CONFIG_FILE SYSCONFDIR "/perfectd.conf"
#define DEFAULT_STATE_DIR "/var/lib/perfectd"

/* What is NULL or 0 was not set. */
struct config {
	char *state_dir, *socket, *metrics_file;
	double checkpoint_seconds, stall_seconds, proof_disk_gb;
	enum backend backend;
	json_t *devices;   /* selectors, as strings */
	json_t *on_event;  /* a command and its arguments */
	json_t *work_dirs; /* paths */
	struct limits limits;
	job_list queue;
};

/* Where the settings come from. The command line's overrides are NULL if absent. */
struct config_source {
	const char *file; /* NULL: defaults alone */
	bool file_is_optional;
	const char *state_dir, *socket, *device, *backend;
};

/* A failure names the file, the line and the cause. */
int config_load(const struct config_source *source, struct config *ret);
/* Applies the command line. */
int config_override(struct config *config, const struct config_source *source);
void config_release(struct config *config);

/* verbs.h - what `perfectd VERB` does. Each returns the exit status, and logs its own failures. */
#pragma once
#include "common/protocol.h"
#include "config/config.h"
#include "plan/speeds.h"

struct invocation {
	struct config_source source;
	struct config config; /* a verb may take it over, leaving it zeroed */
	bool json, found, dry_run;
	const char *file, *shard;
	char **words; /* after the verb */
	size_t word_count;
};

enum exit_status verb_serve(struct invocation *invocation);
enum exit_status verb_run(struct invocation *invocation);
enum exit_status verb_verify(struct invocation *invocation);
enum exit_status verb_devices(struct invocation *invocation);
enum exit_status verb_selftest(struct invocation *invocation);
enum exit_status verb_bench(struct invocation *invocation);
enum exit_status verb_check_config(struct invocation *invocation);
enum exit_status verb_check_store(struct invocation *invocation);

/* `run --dry-run`: prints the plan of each job for each of its exponents, from the store that `run` would use. */
enum exit_status dry_run(const struct invocation *invocation, job_list *jobs);

/* The speeds and the name of the first device in use, which the caller frees; both are NULL if there is none. */
int probe_first_device(const struct invocation *invocation, struct speeds **ret_speeds, char **ret_name);

/* Logs the last failure and returns status. */
enum exit_status verb_failed(enum exit_status status);

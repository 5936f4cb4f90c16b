/* verbs.h - what `perfectd VERB` does. Each returns the exit status, and logs its own failures. */
#pragma once
#include "common/protocol.h"
#include "config/config.h"

struct invocation {
	struct config_source source;
	struct config config; /* a verb may take it over, leaving it zeroed */
	bool json, found;
	const char *file;
	char **words; /* after the verb */
	size_t word_count;
};

enum exit_status verb_serve(struct invocation *invocation);
enum exit_status verb_run(struct invocation *invocation);
enum exit_status verb_devices(struct invocation *invocation);
enum exit_status verb_selftest(struct invocation *invocation);
enum exit_status verb_bench(struct invocation *invocation);
enum exit_status verb_check_config(struct invocation *invocation);
enum exit_status verb_check_store(struct invocation *invocation);

/* Logs the last failure and returns status. */
enum exit_status verb_failed(enum exit_status status);

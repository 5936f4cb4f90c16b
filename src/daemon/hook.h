/* hook.h - runs the on_event command, without a shell, with events as JSON lines on its standard input. One runs at a
 * time, and gets all that happened since the last. A zeroed hook is ready. */
#pragma once
#include <sys/types.h>

#include "common/json.h"

struct hook {
	byte_buffer waiting;
	size_t dropped;
	pid_t running;
	double deadline;
};

void hook_post(struct hook *hook, const json_t *event);
/* Starts, reaps or ends the command, as is due. command is an array of strings, or NULL. */
void hook_poll(struct hook *hook, const json_t *command);
/* Starts the command once more if events wait, and leaves it to finish. */
void hook_close(struct hook *hook, const json_t *command);

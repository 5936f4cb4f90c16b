#include "daemon/hook.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/log.h"

#define COMMAND_SECONDS_MAX 60.0

enum { WAITING_BYTES_MAX = 8 << 20 };

void hook_post(struct hook *hook, const json_t *event)
{
	if (hook->waiting.count < WAITING_BYTES_MAX || json_object_get(event, "result"))
		buffer_add_json_line(&hook->waiting, event);
	else
		hook->dropped++;
}

static int spawn(const json_t *command, int input, pid_t *ret)
{
	char **arguments = xcalloc(json_array_size(command) + 1, sizeof(char *));
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;

	for (size_t i = 0; i < json_array_size(command); i++)
		arguments[i] = (char *)json_string_value(json_array_get(command, i));
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

	const int error = posix_spawnp(ret, arguments[0] ?: "", &actions, &attributes, arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	free(arguments);
	return error;
}

/* A file in memory, where a pipe would make us wait for a slow reader. */
static void start(struct hook *hook, const json_t *command)
{
	const int input = memfd_create("events", MFD_CLOEXEC);
	const bool filled = input >= 0 && pwrite(input, hook->waiting.items, hook->waiting.count, 0) >= 0;
	const int error = filled ? spawn(command, input, &hook->running) : errno;

	if (error) {
		log_warning("on_event: cannot run %s: %s", json_string_value(json_array_get(command, 0)),
			    strerror(error));
		hook->running = 0;
	}
	if (hook->dropped > 0)
		log_warning("on_event: the command is too slow, and was not told of %zu events", hook->dropped);
	if (input >= 0)
		close(input);
	hook->dropped = 0;
	hook->deadline = monotonic_seconds() + COMMAND_SECONDS_MAX;
	vector_free(&hook->waiting);
}

void hook_poll(struct hook *hook, const json_t *command)
{
	int status = 0;

	if (hook->running && waitpid(hook->running, &status, WNOHANG) != 0) {
		if (status != 0)
			log_warning("on_event: the command failed, or took more than %.0f s", COMMAND_SECONDS_MAX);
		hook->running = 0;
	}
	if (hook->running && monotonic_seconds() > hook->deadline)
		kill(-hook->running, SIGKILL);
	if (!hook->running && hook->waiting.count > 0 && command)
		start(hook, command);
}

void hook_close(struct hook *hook, const json_t *command)
{
	hook->running = 0;
	hook_poll(hook, command);
	vector_free(&hook->waiting);
}

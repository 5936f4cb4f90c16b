/* The bytes of one connection, to a real service in the working directory. It is paused, so no worker starts. */
#include <sys/socket.h>

#include "common/protocol.h"
#include "daemon/service.h"
#include "fuzz/fuzz.h"

enum { TURNS = 40 };

static void open_service(struct service *service)
{
	*service = (struct service){ .source = { .state_dir = "state", .socket = "socket", .backend = "gmp" },
				     .is_daemon = true };
	service_block_signals();
	if (config_load(&service->source, &service->config) < 0 ||
	    config_override(&service->config, &service->source) < 0 || service_open(service) < 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct service service;
	char answer[1 << 16];

	if (!service.event)
		open_service(&service);

	const int fd = socket_connect("socket");

	if (fd < 0 || send(fd, data, size, MSG_DONTWAIT) < 0)
		abort();
	for (unsigned turn = 0; turn < TURNS; turn++) {
		service.scheduler.paused = true;
		if (sd_event_run(service.event, 0) <= 0)
			break;
		recv(fd, answer, sizeof(answer), MSG_DONTWAIT);
	}
	close(fd);
	for (enum job_state state = JOB_PENDING; state < JOB_REMOVED; state++)
		while (!TAILQ_EMPTY(&service.queue.chains[state]))
			if (queue_remove(&service.queue, TAILQ_FIRST(&service.queue.chains[state])) < 0)
				abort();
	return 0;
}

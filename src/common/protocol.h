/* protocol.h - what perfectctl and the daemon agree on; perfectctl(1) describes it. */
#pragma once
#include <sys/un.h>

#define DEFAULT_SOCKET "/run/perfectd/perfectd.sock"

enum { PROTOCOL_VERSION = 1 };

enum exit_status {
	EXIT_DONE = 0,
	EXIT_FAILED = 1,
	EXIT_BAD_USAGE = 2,
	EXIT_BAD_CONFIG = 78,
};

/* The "status" of an error reply is the exit status that perfectctl then gives. */

int socket_address(const char *path, struct sockaddr_un *ret);
/* A connected descriptor, or a negative errno. */
int socket_connect(const char *path);

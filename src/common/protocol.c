#include "common/protocol.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/failure.h"

int socket_address(const char *path, struct sockaddr_un *ret)
{
	*ret = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (!*path || strlen(path) >= sizeof(ret->sun_path))
		return fail(-ENAMETOOLONG, "a socket's path must be 1 to %zu bytes long", sizeof(ret->sun_path) - 1);
	memcpy(ret->sun_path, path, strlen(path));
	return 0;
}

int socket_connect(const char *path)
{
	struct sockaddr_un address;
	int rc = socket_address(path, &address);

	if (rc < 0)
		return rc;

	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
		return fd;
	rc = fail_errno("cannot connect to %s", path);
	if (fd >= 0)
		close(fd);
	return rc;
}

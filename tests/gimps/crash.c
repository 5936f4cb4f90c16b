/* Preloaded into the daemon: kills it just before its CRASH_AT-th call that changes or syncs a file. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static long calls_left;

__attribute__((constructor)) static void read_settings(void)
{
	calls_left = strtol(getenv("CRASH_AT") ?: "0", NULL, 10);
	unsetenv("LD_PRELOAD"); /* The workers are spared. */
}

static void *next(const char *name)
{
	if (--calls_left == 0)
		raise(SIGKILL);
	return dlsym(RTLD_NEXT, name);
}

#define PASS_ON(function, ...) ((typeof(function) *)next(#function))(__VA_ARGS__)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int link(const char *from, const char *to)
{
	return PASS_ON(link, from, to);
}

int rename(const char *from, const char *to)
{
	return PASS_ON(rename, from, to);
}

int unlink(const char *path)
{
	return PASS_ON(unlink, path);
}

int fsync(int fd)
{
	return PASS_ON(fsync, fd);
}

int fdatasync(int fd)
{
	return PASS_ON(fdatasync, fd);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#include "common/backend.h"

#include <strings.h>

#include "common/failure.h"

static const char *const names[BACKEND_COUNT] = { "auto", "fp64", "integer", "gmp" };

const char *backend_name(enum backend backend)
{
	return names[backend];
}

int backend_parse(const char *name, enum backend *ret)
{
	for (enum backend backend = 0; backend < BACKEND_COUNT; backend++)
		if (strcasecmp(name, names[backend]) == 0) {
			*ret = backend;
			return 0;
		}
	return fail(-EINVAL, "unknown back end '%.40s': use auto, fp64, integer or gmp", name);
}

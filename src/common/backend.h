/* backend.h - the kinds of arithmetic that a task can run on. */
#pragma once

enum backend {
	BACKEND_AUTO,
	BACKEND_FP64,
	BACKEND_INTEGER,
	BACKEND_GMP,
	BACKEND_COUNT,
};

const char *backend_name(enum backend backend);
int backend_parse(const char *name, enum backend *ret);

#include "common/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_BYTES = 4096 }; /* room for the head of a kernel build log */

static _Thread_local char text[TEXT_BYTES];

/* Formats aside, since the arguments may point into text. */
__attribute__((format(printf, 2, 0))) static void compose(const char *cause, const char *format, va_list arguments)
{
	char head[TEXT_BYTES], whole[TEXT_BYTES];

	vsnprintf(head, sizeof(head), format, arguments);
	snprintf(whole, sizeof(whole), "%s%s%s", head, cause ? ": " : "", cause ? cause : "");
	memcpy(text, whole, strlen(whole) + 1);
}

void failure_set(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	compose(NULL, format, arguments);
	va_end(arguments);
}

void failure_prefix(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	compose(text, format, arguments);
	va_end(arguments);
}

void failure_set_errno(int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	compose(strerror(error), format, arguments);
	va_end(arguments);
	errno = error;
}

const char *failure_text(void)
{
	return text;
}

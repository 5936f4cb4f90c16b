#include "common/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include "common/text.h"
#include "common/util.h"

static bool use_journal;

void log_use_journal_if_connected(void)
{
	const char *announced = getenv("JOURNAL_STREAM");
	char actual[48];
	struct stat status;

	if (!announced || fstat(STDERR_FILENO, &status) < 0)
		return;
	snprintf(actual, sizeof(actual), "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	use_journal = strcmp(announced, actual) == 0;
}

static void send_to_journal(struct log_subject subject, int priority, const char *message)
{
	char *fields[5];
	struct iovec vectors[ARRAY_LENGTH(fields)];
	int count = 0;

	fields[count++] = xasprintf("MESSAGE=%s", message);
	fields[count++] = xasprintf("PRIORITY=%d", priority);
	fields[count++] = xasprintf("SYSLOG_IDENTIFIER=%s", program_invocation_short_name);
	if (subject.exponent)
		fields[count++] = xasprintf("PERFECTD_EXPONENT=%" PRIu64, subject.exponent);
	if (subject.device)
		fields[count++] = xasprintf("PERFECTD_DEVICE=%s", subject.device);
	for (int i = 0; i < count; i++)
		vectors[i] = (struct iovec){ fields[i], strlen(fields[i]) };
	sd_journal_sendv(vectors, count);
	while (count > 0)
		free(fields[--count]);
}

void log_about(struct log_subject subject, int priority, const char *format, ...)
{
	char message[4608];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	text_defuse(message);
	if (use_journal)
		send_to_journal(subject, priority, message);
	else /* On a terminal, first wipe the line that a progress bar may hold. */
		fprintf(stderr, "%s%s: %s%s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "", program_invocation_short_name,
			priority == LOG_WARNING ? "warning: " : "", message);
}

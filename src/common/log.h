/* log.h - messages for the operator: to the journal under systemd, else to standard error. */
#pragma once
#include <stdint.h>
#include <syslog.h>

/* What a message is about. These become the journal's PERFECTD_EXPONENT and PERFECTD_DEVICE; 0 and NULL are left out.
 */
struct log_subject {
	uint64_t exponent;
	const char *device;
};

/* Control characters in the message are shown as '?', so that text from a user cannot forge a line or steer a terminal.
 */
void log_about(struct log_subject subject, int priority, const char *format, ...) __attribute__((format(printf, 3, 4)));

#define log_error(...) log_about((struct log_subject){ 0 }, LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_about((struct log_subject){ 0 }, LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_about((struct log_subject){ 0 }, LOG_INFO, __VA_ARGS__)

/* Chooses the journal if standard error is connected to it. */
void log_use_journal_if_connected(void);

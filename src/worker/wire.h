/* wire.h - the messages between the daemon and a worker, as JSON lines with a member "type".
 *
 * To the worker:
 *   scan                       list the devices
 *   open {device, backend, limits, state_dir, checkpoint_seconds, proof_disk_gb}
 *                                                                   once; without a device, work on the host
 *   task {id, stage, items}    queue a task
 *   stop                       checkpoint the running task, and drop it and those that wait
 * To the daemon:
 *   devices {devices, notes}
 *   progress {id, fraction, exponent, work, seconds}    a few times a second; also the sign of life
 *   report {the same, report, done}                     a checkpoint
 *   stopped                                             the answer to stop
 *   failed {id, code, message}                          the worker's last words; id is 0 if the device did not open */
#pragma once
#include "common/device_limits.h"
#include "search/report.h"
#include "search/task.h"

#define WORKER_ARGUMENT "--worker" /* followed by the cache directory */

enum { WORKER_FD = 3, WORKER_LINE_LIMIT = 1 << 30 };

json_t *wire_from_item(const struct task_item *item);
/* The item borrows its options and its state from the message. */
int wire_to_item(const json_t *message, struct task_item *ret);

json_t *wire_from_report(const struct report *report);
/* Adds to the report, which the caller clears even after a failure. Every factor is checked once more. */
int wire_to_report(const json_t *message, struct report *report);

json_t *wire_from_limits(struct limits limits);
struct limits wire_to_limits(const json_t *message);

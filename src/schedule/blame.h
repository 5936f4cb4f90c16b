/* blame.h - decides whether a failure lies with the disk, the job or the device, and acts on it. */
#pragma once
#include "schedule/slot.h"

/* Announces the fault and ends the slot's worker. error is a positive errno, as task.h explains them;
 * ENODEV if the device did not open, ECHILD if the worker died. */
void blame_failure(struct slot *slot, int error, const char *message);

/* The slot has made progress on the job. */
void blame_clear(struct slot *slot, struct queued_job *job);

/* Puts the slot back into use. */
void blame_forgive(struct slot *slot);

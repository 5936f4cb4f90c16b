/* status.h - what the scheduler is doing, as the JSON that perfectctl(1) describes. */
#pragma once
#include "schedule/scheduler.h"

json_t *status_of_service(const struct scheduler *scheduler);
json_t *status_of_job(const struct scheduler *scheduler, const struct queued_job *job);

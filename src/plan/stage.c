#include "plan/stage.h"

#include <string.h>

#include "plan/primality.h"
#include "plan/trial.h"

const struct stage *const stages[] = {
	&trial_stage,
	&prp_stage,
	&ll_stage,
	NULL,
};

const struct stage *stage_by_name(const char *task_name)
{
	const struct stage *const *stage = stages;

	while (*stage && strcmp((*stage)->task->name, task_name) != 0)
		stage++;
	return *stage;
}

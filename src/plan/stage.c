#include "plan/stage.h"

#include <string.h>

#include "plan/listing.h"
#include "plan/squaring.h"
#include "plan/trial.h"

const struct stage *const stages[] = {
	&trial_stage, &pm1_stage,      &pm1_gcd_stage,  &prp_stage,      &proof_stage, &ll_stage, &ll_check_stage,
	&cert_stage,  &takeover_stage, &divisors_stage, &residues_stage, &order_stage, NULL,
};

const struct stage *stage_by_name(const char *task_name)
{
	const struct stage *const *stage = stages;

	while (*stage && strcmp((*stage)->task->name, task_name) != 0)
		stage++;
	return *stage;
}

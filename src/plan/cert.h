/* cert.h - plans Cert lines. */
#pragma once
#include "common/text.h"
#include "plan/plan.h"

extern const struct planner cert_planner;

/* The file below the state directory that holds the start value. Two assignments may have one exponent, so a work
 * file's job has a copy of its own. */
struct short_text cert_start_name(const struct plan *plan);

/* cert.h - plans Cert lines. */
#pragma once
#include "plan/plan.h"

extern const struct planner cert_planner;

/* search.h - plans `search`: every stage that pays, to a factor or a verdict. */
#pragma once
#include "plan/plan.h"

extern const struct planner search_planner;

/* tables.h - the tables that the kernels read, each laid out as the named kernel file describes. */
#pragma once
#include "square/engine.h"
#include "square/field.h"
#include "square/plan.h"

typedef VECTOR(uint64_t) table;

/* Each function appends to a table. */
void table_twiddles(table *out, const struct field *field, const struct shape *shape, bool rows); /* transform.cl */
void table_turns(table *out, const struct field *field, const struct plan *plan);                 /* rows.cl */
void table_middle(table *out, const struct field *field, const struct plan *plan);                /* middle.cl */
void table_lane(table *out, const struct field *field, const struct plan *plan, uint64_t p);      /* words.cl */

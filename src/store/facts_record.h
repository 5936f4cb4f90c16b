/* facts_record.h - facts in the store. The caller clears what it gets. */
#pragma once
#include "store/facts.h"
#include "store/store.h"

/* An exponent without a sound record gives empty facts. */
int facts_load(struct store *store, uint64_t p, struct facts *ret);
/* 1 with the facts of the least stored exponent from p on, or 0 if there is none. */
int facts_seek(struct store *store, uint64_t p, struct facts *ret);

/* Part of the store's open transaction. Facts that hold a state are also entered in TABLE_CHECKPOINTS. */
void facts_save(struct store *store, const struct facts *facts);

enum table facts_table(uint64_t p);
/* 1, with the facts in a record of that table. */
int facts_decode(struct record record, struct facts *facts);

/* transfer.h - the facts of another store, as perfectctl sends them to the daemon: what is established, without
 * checkpoints and without what only that store's jobs can use. */
#pragma once
#include "store/facts.h"

json_t *transfer_of_facts(const struct facts *facts);

/* Checks every factor with GMP. Set the exponent beforehand, and clear the facts afterwards, also on failure. */
int transfer_to_facts(const json_t *transfer, struct facts *facts);

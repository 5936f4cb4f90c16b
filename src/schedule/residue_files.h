/* residue_files.h - the files below STATE_DIR/residues, which live as long as a stored state names them. */
#pragma once
#include "schedule/assignment.h"

/* Adds a member to the object for each file that the facts' states name. */
void residue_files_of_facts(const struct facts *facts, json_t *names);

void residue_files_remove(const struct store *store, json_t *names);

/* Drops the states that belong to jobs which are gone, and removes the files that no state names, as a crash leaves
 * them. The files of exponents that are claimed stay, since a task writes them before it names them. */
void residue_files_sweep(struct store *store, const struct claims *claims);

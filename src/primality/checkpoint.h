/* checkpoint.h - what one run on one exponent keeps across restarts: a JSON state, and the residue files it names.
 *
 * A copy is one residue, as a plain number, and the JSON object that says where in the run it stands. The state holds
 * the latest copy and the one before it, to fall back on. It may also hold an anchor: a copy that stays until the run
 * replaces it. Each file's name has the run's random id and a serial number, so no file that a stored state names is
 * ever written again. */
#pragma once
#include <errno.h>

#include "common/json.h"
#include "search/report.h"
#include "search/task.h"

#define COPY_LATEST "latest"
#define COPY_PREVIOUS "previous"
#define COPY_ANCHOR "anchor"

struct checkpoint {
	uint64_t p;
	char *directory;
	json_t *state; /* A run may add members. The one called "points" names one more file to keep. */
};

/* Takes up the item's state, or begins a new run. */
void checkpoint_open(struct checkpoint *checkpoint, const char *state_dir, const struct task_item *item);
void checkpoint_close(struct checkpoint *checkpoint);

const char *checkpoint_run(const struct checkpoint *checkpoint);

/* Whether a failure to read means that the file is lost. Other failures may pass, and must not cost a good file. */
static inline bool checkpoint_is_damaged(int rc)
{
	return rc == -EBADMSG || rc == -ENOENT || rc == -EIO;
}

/* Reads a copy into value and lends its object through *ret. A damaged copy is logged and dropped, and the previous
 * one takes the place of the latest. If there is none, *ret is NULL and value is left alone. */
int checkpoint_read(struct checkpoint *checkpoint, const char *copy, mpz_t value, json_t **ret);

/* Writes a copy; the latest becomes the previous. Takes the reference to where. */
int checkpoint_write(struct checkpoint *checkpoint, const char *copy, json_t *where, const mpz_t value);

/* For copies that stand at an iteration: which one, or 0 without such a copy. */
uint64_t copy_iteration(const json_t *state, const char *copy);
/* Writes such a copy, unless it is there. */
int checkpoint_save_iteration(struct checkpoint *checkpoint, const char *copy, uint64_t iteration, const mpz_t value);
/* Reads one, and leaves both results alone if there is none. */
int checkpoint_restore_iteration(struct checkpoint *checkpoint, const char *copy, uint64_t *iteration, mpz_t value);

/* Drops the latest and the previous copy. */
void checkpoint_forget(struct checkpoint *checkpoint);

/* Makes the files of these checkpoints durable, and then reports their states. */
int checkpoint_commit(const struct checkpoint *checkpoints, size_t count, struct report *report);

/* Files in the directory of residues. flags are those of open(); records are those of residue.h. */
int checkpoint_open_file(const struct checkpoint *checkpoint, const char *name, int flags);
void checkpoint_remove_file(const struct checkpoint *checkpoint, const char *name);
int checkpoint_read_record(const struct checkpoint *checkpoint, const char *name, uint32_t index, mpz_t ret);
int checkpoint_write_record(const struct checkpoint *checkpoint, const char *name, int flags, uint32_t index,
			    const mpz_t value);

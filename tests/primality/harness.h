/* harness.h - runs tasks as the service would, over a machine that the tests can slow down and break.
 * The programs are linked with --wrap for the machine's functions. */
#pragma once
#include "store/facts.h"
#include "support/fixture.h"

enum fault {
	FAULT_NONE,
	FAULT_FLIP,      /* one bit of the register that is being squared or multiplied */
	FAULT_FLIP_ANY,  /* one bit of a register picked at random */
	FAULT_ZERO,      /* the whole register that is being squared or multiplied */
	FAULT_ROUND_OFF, /* the waiting calls give -ERANGE until the machine is enlarged */
};

/* Operations are squarings and products, counted in the last lane. */
extern struct bench {
	uint32_t stride; /* replaces the machine's, unless it is 0 */
	enum fault fault;
	uint64_t fault_at;    /* strikes once, before this operation */
	uint64_t fault_every; /* and then again after so many, unless it is 0 */
	uint64_t operations, products, faults, enlargements, most_lanes;
} bench;

/* GMP on the host, or a back end on the test's device, with the state below test_directory(). */
struct task_context host_context(void);
struct task_context device_context(enum backend backend);

/* Commits a report as the daemon does, files included, and clears it. */
void apply_report(struct facts *facts, const char *slot, struct report *report);

/* Starts a task from the state in the slot that has the task's name, takes that many steps or goes to the end, makes a
 * checkpoint and frees the task. options is JSON text in single quotes. Returns the last status, or the failure. */
int run_steps(const struct task_kind *kind, struct task_context context, struct facts *facts, const char *options,
	      unsigned steps);
/* The same to the end. Lends the last outcome. */
json_t *run_to_end(const struct task_kind *kind, struct task_context context, struct facts *facts, const char *options);
/* The same, but stopped and started again after every step that could be kept. */
json_t *run_in_pieces(const struct task_kind *kind, struct task_context context, struct facts *facts,
		      const char *options);

json_t *parse_json(const char *text);
json_t *last_outcome(const struct facts *facts);
/* Asserts that the object has each member of expected, which is JSON text in single quotes. null stands for absent. */
void assert_members(const json_t *object, const char *expected);
const char *text_of(const json_t *object, const char *key);

/* The path of the file of one copy in a slot; the caller frees it. */
char *copy_path(const struct facts *facts, const char *slot, const char *copy);
void flip_bit_in_file(const char *path, off_t offset);
size_t count_files(const char *subdirectory);

/* What PARI/GP prints for the script, which has no single quote. The caller frees it. */
char *ask_pari(const char *script);

/* job.h - the one grammar of jobs, for the config file, both command lines and the socket. */
#pragma once
#include <jansson.h>

#include "job/numbers.h"

enum job_verb {
	JOB_SEARCH,
	JOB_FACTOR,
	JOB_PM1,
	JOB_PRP,
	JOB_LL,
	JOB_CERT,
	JOB_DIVISORS,
	JOB_RESIDUES,
	JOB_ORDER,
	JOB_VERB_COUNT,
};

/* LOW..HIGH, or one number in high alone. */
struct job_option {
	bool given;
	u128 low, high;
};

enum job_option_name {
	OPTION_BITS,
	OPTION_K,
	OPTION_Q,
	OPTION_ALL,
	OPTION_B1,
	OPTION_B2,
	OPTION_PROOF,
	OPTION_COFACTOR, /* prp: test what is left of Mp after every known factor */
	OPTION_ITERATIONS,
	OPTION_SHIFT,
	OPTION_AGAIN,
	OPTION_PRIORITY,
	OPTION_COUNT,
};

/* What only a GIMPS work line can say. */
struct assignment_terms {
	bool from_line, from_work_file;
	char aid[33];          /* empty if there is none */
	unsigned trial_bits;   /* the depth that others have factored to */
	double tests_saved;    /* the worth of a factor; above 0 on a test, P-1 is wanted first */
	unsigned residue_type; /* 0, 1 or 5 */
	json_t *known_factors; /* decimal strings, each checked to divide Mp; NULL if there are none */
};

struct job {
	enum job_verb verb;
	exponent_set exponents; /* empty for order */
	number_set numbers;     /* what divisors, residues and order go through: the q, the exponents, the numbers */
	struct job_option options[OPTION_COUNT]; /* a Cert line's squarings are its iterations */
	struct assignment_terms terms;
	json_t *brief; /* see listing_prepare */
	char *text;    /* canonical: equal jobs have equal text, and it parses to the same job */
};

enum {
	JOB_TEXT_MAX = 32 << 20,
	PRIORITY_MAX = 9,
};

/* -EINVAL names the word and the cause. @FILE is read only with open_files; the text holds its exponents. */
int job_parse(const char *text, bool open_files, struct job *ret);
void job_clear(struct job *job);

/* The verb, the exponents and the options in our own grammar, without the terms of a work line. The caller frees it. */
char *job_spell(const struct job *job);

/* The verb that word is, or is a slip of the keyboard away from; else NULL. */
const char *job_nearest_verb(const char *word);

static inline bool job_has(const struct job *job, enum job_option_name name)
{
	return job->options[name].given;
}

/* The value of an option that takes one number; 0 if it is not given. */
static inline uint64_t job_number(const struct job *job, enum job_option_name name)
{
	return (uint64_t)job->options[name].high;
}

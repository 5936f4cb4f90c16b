#include "job/work_line.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "arith/candidates.h"
#include "common/failure.h"
#include "common/json.h"
#include "common/number.h"
#include "common/text.h"

#define ALPHANUMERICS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

enum { FIELDS_MAX = 12, AID_CHARS = 32 };

enum field {
	END,
	BIT_LOW,
	BIT_HIGH,
	TRIAL_BITS,
	PM1_DONE,
	TESTS_SAVED,
	IS_DOUBLE_CHECK,
	BASE,
	RESIDUE_TYPE,
	B1,
	B2,
	B2_START,
	SQUARINGS
};

/* A keyword's forms are tried in order. */
static const struct form {
	const char *keyword;
	enum job_verb verb;
	bool spelled_out; /* the number is k,b,n,c, not p alone */
	bool again;
	unsigned required;
	enum field fields[5];
} forms[] = {
	{ "Factor", JOB_FACTOR, false, false, 1, { BIT_LOW, BIT_HIGH } },
	{ "Test", JOB_LL, false, false, 0, { TRIAL_BITS, PM1_DONE } },
	{ "DoubleCheck", JOB_LL, false, true, 0, { TRIAL_BITS, PM1_DONE } },
	{ "PRP", JOB_PRP, true, false, 0, { TRIAL_BITS, TESTS_SAVED, BASE, RESIDUE_TYPE } },
	{ "PRPDC", JOB_PRP, true, true, 0, { TRIAL_BITS, TESTS_SAVED, BASE, RESIDUE_TYPE } },
	{ "Pminus1", JOB_PM1, true, false, 2, { B1, B2, TRIAL_BITS, B2_START } },
	{ "Pfactor", JOB_PM1, true, false, 2, { TRIAL_BITS, TESTS_SAVED } },
	{ "Pfactor", JOB_PM1, false, false, 2, { TRIAL_BITS, IS_DOUBLE_CHECK } },
	{ "Cert", JOB_CERT, true, false, 1, { SQUARINGS } },
};

struct fields {
	char *items[FIELDS_MAX];
	size_t count;
};

bool is_work_line(const char *text)
{
	const size_t letters = strspn(text, ALPHANUMERICS);

	/* A job of our own grammar may begin with an option, but then has a blank before its exponents. */
	if (letters == 0 || text[letters + strspn(text + letters, " \t")] != '=')
		return false;
	for (size_t i = 0; i < ARRAY_LENGTH(forms); i++)
		if (strlen(forms[i].keyword) == letters && strncasecmp(text, forms[i].keyword, letters) == 0)
			return true;
	return strchr(text, ';') || !strpbrk(text, " \t");
}

static int set_option(struct job *job, enum job_option_name name, const char *text)
{
	struct job_option *option = &job->options[name];
	const int rc = number_parse(text, &option->high);

	option->given = option->high > 0;
	return rc;
}

static int set_tests_saved(struct job *job, const char *text)
{
	char *end;

	job->terms.tests_saved = strtod(text, &end);
	if (end == text || *end || !(job->terms.tests_saved >= 0 && job->terms.tests_saved <= 100))
		return fail(-EINVAL, "tests saved must be a number from 0 to 100, not '%.40s'", text);
	return 0;
}

static int set_small_field(struct job *job, enum field field, const char *text)
{
	u128 wide;
	const int rc = number_parse(text, &wide);

	if (rc < 0)
		return rc;

	const unsigned value = (unsigned)MIN(wide, 1000);

	if (field == BIT_LOW || field == TRIAL_BITS)
		job->terms.trial_bits = value;
	else if (field == BIT_HIGH)
		job->options[OPTION_BITS] = (struct job_option){ true, job->terms.trial_bits, wide };
	else if (field == PM1_DONE)
		job->terms.tests_saved = value == 0;
	else if (field == IS_DOUBLE_CHECK)
		job->terms.tests_saved = value ? 1 : 2;
	else if (field == BASE && value != 0 && value != 3)
		return fail(-EINVAL, "PRP tests use base 3, not %.40s", text);
	else if (field == RESIDUE_TYPE)
		job->terms.residue_type = value;
	if (job->terms.trial_bits > CANDIDATE_BITS_MAX)
		return fail(-EINVAL, "%.40s bits is past the limit of %d", text, CANDIDATE_BITS_MAX);
	return 0;
}

static int set_field(struct job *job, enum field field, const char *text)
{
	switch (field) {
	case B1:
		return set_option(job, OPTION_B1, text);
	case B2:
		return set_option(job, OPTION_B2, text);
	case SQUARINGS:
		return set_option(job, OPTION_ITERATIONS, text);
	case TESTS_SAVED:
		return set_tests_saved(job, text);
	default:
		return set_small_field(job, field, text);
	}
}

/* GpuOwl's "B1=n,B2=n;" before the keyword. */
static int read_bounds(struct job *job, char *prefix)
{
	int rc = 0;

	while (prefix && rc == 0) {
		const char *bound = text_trim(strsep(&prefix, ","));

		if (strncasecmp(bound, "B1=", 3) == 0 || strncasecmp(bound, "B2=", 3) == 0)
			rc = set_field(job, bound[1] == '1' ? B1 : B2, bound + 3);
		else
			rc = fail(-EINVAL, "'%.40s' before the keyword is neither B1= nor B2=", bound);
	}
	return rc;
}

static bool read_assignment_id(struct job *job, const char *field)
{
	if (strlen(field) == AID_CHARS && strspn(field, "0123456789abcdefABCDEF") == AID_CHARS) {
		for (size_t i = 0; i < AID_CHARS; i++)
			job->terms.aid[i] = (char)toupper((unsigned char)field[i]);
		return true;
	}
	return strcasecmp(field, "N/A") == 0 || strcmp(field, "0") == 0;
}

static int split_fields(struct job *job, char *text, struct fields *ret)
{
	for (bool first = true; text; first = false) {
		char *field = text_trim(strsep(&text, ","));

		if ((first && read_assignment_id(job, field)) || strncasecmp(field, "FFT", 3) == 0 ||
		    (!*field && !text))
			continue;
		if (ret->count == FIELDS_MAX)
			return fail(-EINVAL, "too many fields");
		ret->items[ret->count++] = field;
	}
	return 0;
}

static int read_fields(struct job *job, const struct form *form, const struct fields *fields)
{
	char *const *items = fields->items;
	const size_t head = form->spelled_out ? 4 : 1;

	if (fields->count < head + form->required)
		return fail(-EINVAL, "a %s line needs at least %zu fields after its assignment id", form->keyword,
			    head + form->required);
	if (form->spelled_out &&
	    (strcmp(items[0], "1") != 0 || strcmp(items[1], "2") != 0 || strcmp(items[3], "-1") != 0))
		return fail(-EINVAL, "only Mersenne numbers, written 1,2,p,-1, can be tested");

	struct item_sink sink = exponent_set_sink(&job->exponents);
	int rc = sink_add_word(&sink, items[form->spelled_out ? 2 : 0]);

	if (rc == 0 && (job->exponents.count != 1 || job->exponents.items->first != job->exponents.items->last))
		return fail(-EINVAL, "a work line takes one exponent");
	job->verb = form->verb;
	job->options[OPTION_AGAIN].given = form->again;
	job->terms.trial_bits = FULLY_FACTORED_BITS;
	for (size_t i = head; i < fields->count && rc == 0; i++)
		rc = form->fields[i - head] == END ? fail(-EINVAL, "too many fields for a %s line", form->keyword)
						   : set_field(job, form->fields[i - head], items[i]);
	return rc;
}

static void add_known_factor(struct job *job, const mpz_t factor)
{
	json_t *text = json_of_mpz(factor);

	job->terms.known_factors = job->terms.known_factors ?: json_array();
	if (!json_array_has(job->terms.known_factors, text))
		json_array_append(job->terms.known_factors, text);
	json_decref(text);
}

static int read_known_factors(struct job *job, char *list)
{
	const uint64_t p = job->exponents.items->first;
	mpz_t factor;
	int rc = 0;

	mpz_init(factor);
	while (list && rc == 0) {
		const char *text = text_trim(strsep(&list, ","));

		if (!*text && !list)
			break;
		if (proper_divisor_parse(p, text, factor) < 0)
			rc = fail_within(-EINVAL, "known factors");
		else
			add_known_factor(job, factor);
	}
	mpz_clear(factor);
	return rc;
}

static int check_residue_type(const struct job *job)
{
	const unsigned asked = job->terms.residue_type, ours = job->terms.known_factors ? 5 : 1;

	if (asked != 0 && asked != ours && asked != 5)
		return fail(-EINVAL, "residue type %u cannot be produced: this test gives type %u", asked, ours);
	return 0;
}

static int parse_in_place(char *text, struct job *job)
{
	const struct form *form = NULL;
	struct fields fields = { 0 };
	int rc = strchr(text, ';') ? read_bounds(job, strsep(&text, ";")) : 0;
	const char *keyword = text_trim(strsep(&text, "="));
	char *numbers = strsep(&text, "\""), *known = strsep(&text, "\"");

	if (rc == 0 && (!numbers || (known && (!text || *text_trim(text)))))
		rc = fail(-EINVAL, "a work line is KEYWORD=FIELDS, with any known factors last, in one pair of quotes");
	if (rc == 0)
		rc = split_fields(job, numbers, &fields);
	if (rc < 0)
		return rc;
	for (size_t i = 0; i < ARRAY_LENGTH(forms); i++)
		if (strcasecmp(keyword, forms[i].keyword) == 0 && (!form || fields.count < 4))
			form = &forms[i];
	if (!form)
		return fail(-EINVAL, "'%.40s=' is not a kind of work that perfectd does", keyword);
	rc = read_fields(job, form, &fields);
	if (rc == 0 && known)
		rc = read_known_factors(job, known);
	return rc < 0 ? rc : check_residue_type(job);
}

int work_line_parse(const char *text, struct job *job)
{
	char *copy = xstrdup(text);
	const int rc = parse_in_place(copy, job);

	job->terms.from_line = true;
	free(copy);
	return rc;
}

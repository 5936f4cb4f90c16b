#include "job/job.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "arith/candidates.h"
#include "common/failure.h"
#include "common/number.h"
#include "common/text.h"
#include "common/wide.h"
#include "job/exponent_file.h"
#include "job/work_line.h"
#include "primality/pm1.h"
#include "square/machine.h"

#define BLANKS " \t\r\n"
#define BOUND_MAX ((u128)1 << 48)

enum {
	SEARCH = 1 << JOB_SEARCH,
	FACTOR = 1 << JOB_FACTOR,
	PM1 = 1 << JOB_PM1,
	PRP = 1 << JOB_PRP,
	LL = 1 << JOB_LL,
	DIVISORS = 1 << JOB_DIVISORS,
	RESIDUES = 1 << JOB_RESIDUES,
	ANY = (1 << JOB_VERB_COUNT) - 1,
};

/* A certification has no verb: it comes only as a work line. */
static const char *const verbs[JOB_VERB_COUNT] = {
	[JOB_SEARCH] = "search", [JOB_FACTOR] = "factor",     [JOB_PM1] = "pm1",           [JOB_PRP] = "prp",
	[JOB_LL] = "ll",         [JOB_DIVISORS] = "divisors", [JOB_RESIDUES] = "residues", [JOB_ORDER] = "order",
};

static const struct option_rule {
	const char *name;
	enum { FLAG, NUMBER, RANGE, RANGE_OR_HIGH } shape;
	unsigned verbs;
	u128 least, most;
} rules[OPTION_COUNT] = {
	[OPTION_BITS] = { "bits", RANGE_OR_HIGH, FACTOR, 0, CANDIDATE_BITS_MAX },
	[OPTION_K] = { "k", RANGE, FACTOR, 0, U128_MAX },
	[OPTION_Q] = { "q", RANGE, DIVISORS | RESIDUES, 1, U128_MAX },
	[OPTION_ALL] = { "all", FLAG, FACTOR },
	[OPTION_B1] = { "b1", NUMBER, PM1, 1, PM1_B1_MAX },
	[OPTION_B2] = { "b2", NUMBER, PM1, 1, BOUND_MAX },
	[OPTION_PROOF] = { "proof", NUMBER, PRP | SEARCH, 0, 13 },
	[OPTION_COFACTOR] = { "cofactor", FLAG, PRP },
	[OPTION_ITERATIONS] = { "iterations", NUMBER, PRP | LL, 1, UINT32_MAX },
	[OPTION_SHIFT] = { "shift", NUMBER, LL, 0, UINT32_MAX },
	[OPTION_AGAIN] = { "again", FLAG, ANY },
	[OPTION_PRIORITY] = { "priority", NUMBER, ANY, 1, PRIORITY_MAX },
};

const char *job_nearest_verb(const char *word)
{
	for (size_t i = 0; i < JOB_VERB_COUNT; i++)
		if (verbs[i] && text_distance(word, verbs[i]) <= strlen(verbs[i]) / 3)
			return verbs[i];
	return NULL;
}

static int read_value(const struct option_rule *rule, const char *value, struct job_option *option)
{
	bool is_range;

	if (!value != (rule->shape == FLAG))
		return fail(-EINVAL, value ? "takes no value" : "needs a value");
	if (!value)
		return 0;
	if (number_parse_range(value, &option->low, &option->high, &is_range) < 0)
		return -EINVAL;
	if (is_range && rule->shape == NUMBER)
		return fail(-EINVAL, "takes one number, not a range");
	if (!is_range && rule->shape != RANGE)
		option->low = 0;
	return 0;
}

static int refuse_word(const char *word, bool first)
{
	const char *nearest = first ? job_nearest_verb(word) : NULL;

	for (size_t i = 0; i < OPTION_COUNT && !nearest; i++)
		if (text_distance(word, rules[i].name) <= strlen(rules[i].name) / 3)
			nearest = rules[i].name;
	if (nearest)
		return fail(-EINVAL, "unknown word '%.40s': did you mean '%s'?", word, nearest);
	return fail(-EINVAL, "'%.40s' is not a verb, an option or an exponent", word);
}

static int read_option(struct job *job, char *word, bool first)
{
	const char *name = strsep(&word, "=");

	for (size_t i = 0; i < OPTION_COUNT; i++) {
		if (strcasecmp(name, rules[i].name) != 0)
			continue;
		if (!(rules[i].verbs & 1U << job->verb))
			return fail(-EINVAL, "'%s' is not an option of %s", rules[i].name, verbs[job->verb]);
		if (job->options[i].given)
			return fail(-EINVAL, "'%s' is given twice", rules[i].name);
		job->options[i].given = true;
		return read_value(&rules[i], word, &job->options[i]) < 0 ? fail_within(-EINVAL, "%s", rules[i].name)
									 : 0;
	}
	return refuse_word(name, first);
}

static int read_word(struct job *job, char *word, bool first, bool open_files)
{
	for (size_t i = 0; first && i < JOB_VERB_COUNT; i++)
		if (verbs[i] && strcasecmp(word, verbs[i]) == 0) {
			job->verb = i;
			return 0;
		}

	struct item_sink sink =
		job->verb == JOB_ORDER ? number_set_sink(&job->numbers) : exponent_set_sink(&job->exponents);

	if (*word == '@' && !open_files)
		return fail(-EINVAL, "the daemon opens no file for a client: send the %ss themselves", sink.noun);
	if (*word == '@')
		return sink_add_file(&sink, word + 1) < 0 ? -EINVAL : 0;

	const bool is_mersenne = toupper((unsigned char)*word) == 'M' && isdigit((unsigned char)word[1]);

	if (isalpha((unsigned char)*word) && !is_mersenne)
		return read_option(job, word, first);
	return sink_add_word(&sink, word);
}

/* Cuts the next word off *rest, in place; NULL after the last. "bits = 76 .. 77" is one word, and quotes keep the
 * blanks of @"my list.txt". */
static char *next_word(char **rest)
{
	char *word = *rest + strspn(*rest, BLANKS), *in = word, *out = word;
	bool quoted = false;

	while (*in) {
		const size_t gap = quoted ? 0 : strspn(in, BLANKS);
		const bool after_joint =
			out > word && (out[-1] == '=' || (out > word + 1 && out[-1] == '.' && out[-2] == '.'));

		in += gap;
		if (gap > 0 && !after_joint && *in != '=' && strncmp(in, "..", 2) != 0)
			break;
		if (gap == 0 && *in == '"')
			quoted = !quoted;
		else if (gap == 0)
			*out++ = *in;
		in += gap == 0;
	}
	*rest = in;
	*out = '\0';
	return in > word ? word : NULL;
}

static int read_words(struct job *job, char *text, bool open_files)
{
	const struct job_option *q = &job->options[OPTION_Q];
	int rc = 0;

	for (char *rest = text, *word; rc == 0 && (word = next_word(&rest));)
		rc = read_word(job, word, word == text, open_files);
	exponent_set_normalize(&job->exponents);
	if (job->verb == JOB_RESIDUES)
		number_set_add_exponents(&job->numbers, &job->exponents);
	if (job->verb == JOB_DIVISORS)
		*vector_push(&job->numbers) =
			(struct number_range){ MIN(q->low, UINT64_MAX), MIN(q->high, UINT64_MAX) };
	number_set_normalize(&job->numbers);
	return rc;
}

static int check_factor_range(const struct job *job, uint64_t largest)
{
	const struct job_option *bits = &job->options[OPTION_BITS], *k = &job->options[OPTION_K];
	const u128 k_limit = first_k_from_bits(largest, CANDIDATE_BITS_MAX);

	if (job->verb == JOB_FACTOR && job->terms.trial_bits >= CANDIDATE_BITS_MAX)
		return fail(-EINVAL, "trial factoring ends at 2^%d", CANDIDATE_BITS_MAX);
	if (bits->given && k->given)
		return fail(-EINVAL, "give bits= or k=, not both");
	if (bits->given && MAX(bits->low, 1) >= bits->high)
		return fail(-EINVAL, "bits=LO..HI means 2^LO <= q < 2^HI, so HI must be above LO and above 1");
	if (k->given && k->high == 0)
		return fail(-EINVAL, "k begins at 1");
	if (k->given && k->high >= k_limit)
		return fail(-EINVAL, "q = 2kp + 1 must be below 2^%d, so for p = %" PRIu64 " k ends at %s",
			    CANDIDATE_BITS_MAX, largest, u128_text(k_limit - 1).digits);
	return 0;
}

static int check_q(const struct job *job)
{
	const struct job_option *q = &job->options[OPTION_Q];

	if (job->verb == JOB_RESIDUES && (!q->given || q->low != q->high))
		return fail(-EINVAL, "residues needs one modulus, as in q=233");
	if (job->verb == JOB_DIVISORS && (!q->given || q->high > (u128)1 << 64))
		return fail(-EINVAL, "divisors needs a range of q up to 2^64, as in q=2^40..2^41");
	return 0;
}

static int check_job(const struct job *job)
{
	if (job->verb == JOB_ORDER ? job->numbers.count == 0 : job->exponents.count == 0)
		return fail(-EINVAL, "the job names no %s", job->verb == JOB_ORDER ? "odd number" : "prime exponent");

	const uint64_t largest = job->exponents.count > 0 ? job->exponents.items[job->exponents.count - 1].last : 0;

	for (size_t i = 0; i < OPTION_COUNT; i++) {
		const struct job_option *option = &job->options[i];

		if (option->given && (option->high < rules[i].least || option->high > rules[i].most))
			return fail(-EINVAL, "%s must be from %s to %s", rules[i].name,
				    u128_text(rules[i].least).digits, u128_text(rules[i].most).digits);
	}
	if (job_has(job, OPTION_B2) && job_number(job, OPTION_B2) < job_number(job, OPTION_B1))
		return fail(-EINVAL, "b2 must be at least b1");
	if (job->verb == JOB_CERT && !job_has(job, OPTION_ITERATIONS))
		return fail(-EINVAL, "a Cert line needs at least one squaring");
	if (job->numbers.count > 0)
		return check_q(job);
	if (job->verb != JOB_SEARCH && job->verb != JOB_FACTOR && largest > MACHINE_MAX_EXPONENT)
		return fail(-EINVAL, "past exponent %" PRIu64 " only trial factoring is possible",
			    MACHINE_MAX_EXPONENT);
	return check_factor_range(job, largest);
}

char *job_spell(const struct job *job)
{
	char *items = job->verb == JOB_ORDER ? number_set_text(&job->numbers) : exponent_set_text(&job->exponents);
	char options[OPTION_COUNT * 96] = "", *out = options;

	for (size_t i = 0; i < OPTION_COUNT; i++) {
		const struct job_option *option = &job->options[i];

		if (!option->given)
			continue;
		out = stpcpy(stpcpy(out, " "), rules[i].name);
		if (rules[i].shape != FLAG)
			out = stpcpy(out, "=");
		if (rules[i].shape == RANGE ? option->low < option->high : option->low > 0)
			out = stpcpy(stpcpy(out, u128_text(option->low).digits), "..");
		if (rules[i].shape != FLAG)
			out = stpcpy(out, u128_text(option->high).digits);
	}

	char *text = xasprintf("%s %s%s", verbs[job->verb], items, options);

	free(items);
	return text;
}

static bool is_plain_ascii(const char *text)
{
	while (*text == '\t' || (*text >= ' ' && *text <= '~'))
		text++;
	return *text == '\0';
}

int job_parse(const char *text, bool open_files, struct job *ret)
{
	if (strnlen(text, JOB_TEXT_MAX + 1) > JOB_TEXT_MAX)
		return fail(-EINVAL, "a job may be %d bytes long at most", JOB_TEXT_MAX);

	char *copy = xstrdup(text), *line = text_strip_comment(copy);
	struct job job = { 0 };
	int rc;

	if (!is_work_line(line))
		rc = read_words(&job, line, open_files);
	else if (!is_plain_ascii(line))
		rc = fail(-EINVAL, "a work line is one line of ASCII");
	else
		rc = work_line_parse(line, &job);
	if (rc == 0)
		rc = check_job(&job);
	if (rc == 0)
		job.text = job.terms.from_line ? xstrdup(line) : job_spell(&job);
	if (rc == 0 && strlen(job.text) > JOB_TEXT_MAX)
		rc = fail(-EINVAL, "written out, the job is longer than the limit of %d bytes", JOB_TEXT_MAX);
	free(copy);
	if (rc < 0) {
		job_clear(&job);
		return -EINVAL;
	}
	*ret = job;
	return 0;
}

void job_clear(struct job *job)
{
	vector_free(&job->exponents);
	vector_free(&job->numbers);
	json_decref(job->brief);
	json_decref(job->terms.known_factors);
	free(job->text);
	*job = (struct job){ 0 };
}

#include "job/job_list.h"

#include <unistd.h>

#include "arith/candidates.h"
#include "common/failure.h"
#include "common/log.h"
#include "common/text.h"

int job_list_add(job_list *jobs, const char *text)
{
	struct job job;
	const int rc = job_parse(text, true, &job);

	if (rc == 0)
		*vector_push(jobs) = job;
	return rc;
}

int job_list_add_words(job_list *jobs, char *const *words, size_t count)
{
	size_t length = 1;

	for (size_t i = 0; i < count; i++)
		length += strlen(words[i]) + sizeof("\"\"");

	char *text = xcalloc(length, 1), *out = text;

	for (size_t i = 0; i < count; i++)
		if (*words[i] == '@' && access(words[i] + 1, F_OK) == 0) /* The shell has taken off any quotes. */
			out = stpcpy(stpcpy(stpcpy(out, "@\""), words[i] + 1), "\" ");
		else
			out = stpcpy(stpcpy(out, words[i]), " ");

	const int rc = job_list_add(jobs, text);

	free(text);
	return rc;
}

static int add_spelled(job_list *jobs, const struct job *model)
{
	char *text = job_spell(model);
	const int rc = job_list_add(jobs, text);

	free(text);
	return rc;
}

int job_list_add_part(job_list *jobs, const struct job *whole, struct exponent_range range)
{
	struct job part = *whole;

	if (whole->terms.from_line)
		return job_list_add(jobs, whole->text);
	part.exponents = (exponent_set){ 0 };
	VECTOR_FOREACH(stretch, &whole->exponents) {
		const struct exponent_range common = { MAX(stretch->first, range.first),
						       MIN(stretch->last, range.last) };

		if (common.first < common.last || (common.first == common.last && is_prime_u128(common.first)))
			*vector_push(&part.exponents) = common;
	}

	const int rc = part.exponents.count > 0 ? add_spelled(jobs, &part) : 0;

	vector_free(&part.exponents);
	return rc;
}

int job_list_add_piece(job_list *jobs, const struct job *whole, uint64_t p, u128 k_begin, u128 k_end)
{
	struct job piece = *whole;

	piece.exponents = (exponent_set){ &(struct exponent_range){ p, p }, 1, 1 };
	piece.options[OPTION_BITS].given = false;
	piece.options[OPTION_K] = (struct job_option){ true, k_begin, k_end - 1 };
	return add_spelled(jobs, &piece);
}

/* A spreadsheet pads a row with empty cells, and quotes a cell that holds a comma, doubling the quotes inside. */
static char *unwrap_cell(char *line)
{
	size_t length = strlen(line);

	while (length > 0 && strchr(",; \t", line[length - 1]))
		line[--length] = '\0';
	if (length < 2 || line[0] != '"' || line[length - 1] != '"')
		return line;

	char *out = line;

	for (size_t i = 1; i < length - 1; i += line[i] == '"' ? 2 : 1)
		*out++ = line[i];
	*out = '\0';
	return line;
}

const char *job_line_text(char *line)
{
	const char *text = text_strip_comment(unwrap_cell(text_trim(line)));
	const bool is_section = *text == '[' && text[strspn(text, "[]0123456789KMGT.,;_^-\" \t")]; /* not a list */

	return is_section ? "" : text;
}

/* A job with a slip in it must not pass for a title. */
bool job_line_is_title(const char *line)
{
	if (!strpbrk(line, "0123456789@"))
		return true;

	char *word = xasprintf("%.*s", (int)strcspn(line, " \t"), line);
	const bool like_a_job = job_nearest_verb(word) || strpbrk(word, "0123456789@") || strchr(line, '=');

	free(word);
	return !like_a_job;
}

int job_list_add_file(job_list *jobs, const char *path)
{
	const size_t count_before = jobs->count;
	char *text;
	int rc = text_read_file(path, JOB_TEXT_MAX, &text);

	if (rc < 0)
		return rc;

	char *rest = text;

	for (size_t number = 1; rest && rc == 0; number++) {
		const char *line = job_line_text(strsep(&rest, "\n"));

		if (!*line)
			continue;
		if (jobs->count == count_before && job_line_is_title(line))
			log_info("%s, line %zu: taking '%s' for a title", path, number, text_abbreviate(line).text);
		else if (job_list_add(jobs, line) < 0)
			rc = fail_within(-EINVAL, "%s, line %zu", path, number);
	}
	free(text);
	if (rc == 0 && jobs->count == count_before)
		rc = fail(-EINVAL, "%s holds no job", path);
	return rc;
}

void job_list_free(job_list *jobs)
{
	VECTOR_FOREACH(job, jobs)
		job_clear(job);
	vector_free(jobs);
}

#include "job/exponents.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "arith/candidates.h"
#include "arith/split.h"
#include "common/failure.h"
#include "common/log.h"
#include "common/number.h"

/* From here on a sieve's set-up takes longer than the event loop can wait, and primes are found by testing. */
#define SIEVE_LIMIT (UINT64_C(1) << 44)

static int refuse_composite(uint64_t number, const char *text)
{
	part_list parts = { 0 };
	uint64_t least = number;
	mpz_t value;

	if (number < 2)
		return fail(-EINVAL, "the exponent %" PRIu64 " is not prime", number);
	mpz_init_set_ui(value, number);
	split_number(value, &parts);
	VECTOR_FOREACH(part, &parts)
		least = MIN(least, mpz_get_ui(part->value));
	part_list_free(&parts);
	mpz_clear(value);
	return fail(-EINVAL, "the exponent %" PRIu64 " is not prime: %" PRIu64 " divides it%s", number, least,
		    number_is_grouped(text) ? "; for a list, put spaces between the numbers, as in 127 521 607" : "");
}

/* Turns M127 and 2^127-1 into 127, and M127..M521 into 127..521, in place. */
static char *strip_notation(char *text)
{
	const size_t length = strlen(text);
	char *dots = strstr(text, "..");

	if (!dots && length > 4 && strncmp(text, "2^", 2) == 0 && strcmp(text + length - 2, "-1") == 0) {
		text[length - 2] = '\0';
		return text + 2;
	}
	if (dots && toupper((unsigned char)dots[2]) == 'M')
		memmove(dots + 2, dots + 3, strlen(dots + 2));
	return text + (toupper((unsigned char)*text) == 'M');
}

/* 5,107 is M5107 by the rule, but could be meant as M5 and M107; and 2..100,127 as a range and M127. */
static void warn_if_like_a_list(const char *text)
{
	const char *dots = strstr(text, ".."), *comma = strchr(text, ',');
	bool primes = comma && comma > (dots ?: text) && number_is_grouped(dots ? dots + 2 : text);

	for (const char *group = dots ? comma : text; primes && group; group = strchr(group, ',')) {
		group += *group == ',';
		primes = *group != '0' && is_prime_u128(strtoul(group, NULL, 10));
	}
	if (primes)
		log_warning("%s is read as one number; for a list, put spaces between the numbers",
			    dots ? dots + 2 : text);
}

static int add_item(void *set, char *text)
{
	const char *number = strip_notation(text);
	u128 first, last;
	bool is_range;
	const int rc = number_parse_range(number, &first, &last, &is_range);

	if (rc == -ERANGE || (rc == 0 && last > (u128)EXPONENT_MAX + is_range))
		return fail(-EINVAL, "%.100s is too large: exponents must be below 2^63", text);
	if (rc < 0)
		return rc;
	if (!is_range && strpbrk(number, "eE") && first % 10 == 0)
		return fail(-EINVAL,
			    "%.60s has been rounded, as spreadsheets do: write the exponent with all its digits", text);
	if (first != last || is_prime_u128((uint64_t)first))
		*vector_push((exponent_set *)set) = (struct exponent_range){ (uint64_t)first, (uint64_t)last };
	else if (!is_range)
		return refuse_composite((uint64_t)first, number);
	warn_if_like_a_list(number);
	return 0;
}

struct item_sink exponent_set_sink(exponent_set *set)
{
	return (struct item_sink){ "exponent", add_item, set };
}

/* Whether the commas of word all group thousands. */
static bool is_one_item(const char *word)
{
	char *copy = xstrdup(word);
	u128 first, last;
	bool is_range;
	const bool one = number_parse_range(strip_notation(copy), &first, &last, &is_range) == 0;

	free(copy);
	return one;
}

int sink_add_word(struct item_sink *sink, const char *word)
{
	char *copy = xstrdup(word), *position;
	int rc = 0;

	for (size_t length = strlen(copy); length > 0 && strchr(",;", copy[length - 1]);)
		copy[--length] = '\0';

	const char *separators = strchr(copy, ',') && is_one_item(copy) ? "" : ",;";

	for (char *item = strtok_r(copy, separators, &position); item && rc == 0;
	     item = strtok_r(NULL, separators, &position), sink->count++)
		rc = sink->add(sink->set, item);
	free(copy);
	return rc;
}

void exponent_set_normalize(exponent_set *set)
{
	size_t kept = 0;

	if (set->count == 0)
		return;
	qsort(set->items, set->count, sizeof(*set->items), compare_uint64); /* by their first member */
	for (size_t i = 1; i < set->count; i++)
		if (set->items[i].first <= set->items[kept].last)
			set->items[kept].last = MAX(set->items[kept].last, set->items[i].last);
		else
			set->items[++kept] = set->items[i];
	set->count = kept + 1;
}

/* The index of the first range that ends at or after number. */
static size_t range_reaching(const exponent_set *set, uint64_t number)
{
	return FIRST_INDEX_WHERE(i, set->count, set->items[i].last >= number);
}

bool exponent_set_contains(const exponent_set *set, uint64_t p)
{
	const size_t index = range_reaching(set, p);

	return index < set->count && set->items[index].first <= p;
}

double exponent_set_estimate(const exponent_set *set, uint64_t from)
{
	double count = 0;

	for (size_t i = range_reaching(set, from); i < set->count; i++) {
		const uint64_t first = MAX(set->items[i].first, from), last = set->items[i].last;

		/* The density of primes, 1 / ln x, taken at the middle. */
		count += first == last ? 1 : (double)(last - first) / log(MAX(((double)first + (double)last) / 2, 2));
	}
	return count;
}

char *exponent_set_text(const exponent_set *set)
{
	const size_t range_chars = sizeof(" 9223372036854775808..9223372036854775808");
	char *text = xcalloc(set->count + 1, range_chars), *out = text;

	VECTOR_FOREACH(range, set) {
		out += snprintf(out, range_chars, "%s%" PRIu64, out == text ? "" : " ", range->first);
		if (range->last != range->first)
			out += snprintf(out, range_chars, "..%" PRIu64, range->last);
	}
	return text;
}

void exponent_walk_begin(struct exponent_walk *walk, const exponent_set *set, uint64_t from)
{
	*walk = (struct exponent_walk){ .set = set, .range = range_reaching(set, from), .next = from };
	primesieve_init(&walk->sieve);
}

/* The least prime from walk->next on, or a number past last. */
static uint64_t next_prime(struct exponent_walk *walk, uint64_t last)
{
	uint64_t number = walk->next;

	if (number >= SIEVE_LIMIT) {
		while (number <= last && !is_prime_u128(number))
			number++;
		return number;
	}
	if (!walk->sieving) {
		primesieve_jump_to(&walk->sieve, number, MIN(last, SIEVE_LIMIT));
		walk->sieving = true;
	}
	return primesieve_next_prime(&walk->sieve);
}

uint64_t exponent_walk_next(struct exponent_walk *walk)
{
	for (; walk->range < walk->set->count; walk->range++, walk->sieving = false) {
		const struct exponent_range range = walk->set->items[walk->range];

		walk->next = MAX(walk->next, range.first);
		if (walk->next > range.last)
			continue;

		const uint64_t prime = range.first == range.last ? range.first : next_prime(walk, range.last);

		if (prime <= range.last) {
			walk->next = prime + 1;
			return prime;
		}
	}
	return 0;
}

void exponent_walk_end(struct exponent_walk *walk)
{
	primesieve_free_iterator(&walk->sieve);
}

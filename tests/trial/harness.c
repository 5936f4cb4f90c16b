#include "trial/harness.h"

#include <inttypes.h>

#include "arith/candidates.h"
#include "common/wide.h"
#include "trial/trial.h"

enum {
	SEARCHED_BITS_MAX = 76, /* up to here a factor turns up in a moment, among the small k of large exponents */
	SMALL_GROUP = 64,       /* PoCL builds these faster */
};

/* One for each level above, from the tables of the Cunningham project and Richard Brent's extension of them. */
static const struct {
	uint64_t exponent;
	const char *factor;
} high_factors[] = {
	{ 8573, "79764519978606583742551" },
	{ 9601, "298477640803992004890793" },
	{ 9547, "563978286583081860003601" },
	{ 9901, "1017688752041649660766793" },
	{ 9419, "1477656837425731227813407" },
	{ 9733, "4424579967215442704801447" },
	{ 9001, "6659525086963408257770983" },
	{ 9533, "11593261585154967627826223" },
	{ 8783, "34938786884895059426078183" },
	{ 9151, "46724612512681182780496967" },
	{ 7879, "139407648460616142019457729" },
	{ 9781, "176141975350148346616820497" },
	{ 8563, "316515574095503525384055959" },
	{ 6317, "660100700088650960499032713" },
	{ 9601, "2120920932089115033169293473" },
	{ 8117, "2485053797104730732642299543" },
	{ 7879, "5918461213154020418616563183" },
	{ 9721, "14144348109786497832711164593" },
	{ 9901, "25146117302614435382787771401" },
	{ 9719, "75309171260423390037747764207" },
	{ 8803, "103569632893467926927132212127" },
	{ 7703, "235184287264479275142265586033" },
	{ 8353, "613575823217056714283090451689" },
	{ 6337, "867442823536500063364056974417" },
	{ 8783, "2427225872126925200442364062463" },
	{ 5527, "2735197430247287318733987291839" },
	{ 5563, "7327182584114527975308718994273" },
	{ 9623, "13859401692164548785428669465929" },
	{ 6911, "34994641591123048577093874332527" },
	{ 4729, "61944189981415866671112479477273" },
	{ 7873, "99962587251231955979753667848833" },
	{ 7757, "233293220467553594643512097574361" },
	{ 3851, "372657833058540944162736611842241" },
	{ 5153, "1029259314886359626516404518701057" },
	{ 9901, "1502440689076527620360606617623599" },
	{ 4783, "3694965073643903392086015598839991" },
	{ 7541, "6856081223769943835279953030060993" },
	{ 3571, "13455285154349817337805045818309111" },
	{ 3259, "21926805872270062496819221124452121" },
	{ 2741, "77986282883139621602511217283307569" },
	{ 8831, "164856377760300429239292726292199519" },
	{ 2549, "324013067177330948216089046508086969" },
	{ 6091, "506672467438242707089046677776626153" },
	{ 1361, "856450061281312036458486309832227737" },
	{ 8863, "1478294794396735018732598369235782617" },
	{ 9497, "2906763363066789240328664008922853143" },
	{ 8017, "6163457930572547825574125412144120319" },
	{ 5563, "16312873387504276439869149299843221361" },
	{ 8171, "24625013322121973857347433596788858969" },
	{ 7823, "53386764620646906486511441115731114087" },
	{ 2161, "117194366114889271070074059667667222873" },
	{ 1523, "182902246957664987166063221498412840793" },
};

struct task_context context_with_limits(enum path path, struct limits limits)
{
	if (path == PATH_HOST)
		return (struct task_context){ .backend = BACKEND_GMP };

	struct device_info device = *gpu_device(test_gpu());
	struct task_context context = { .backend = path == PATH_FP64 || path == PATH_CARD_FP64 ? BACKEND_FP64
											       : BACKEND_INTEGER };

	if (device.is_cpu && path >= PATH_CARD_FP64) {
		device.is_cpu = false;
		device.max_group_size = SMALL_GROUP;
	}
	ck_ok(gpu_open(&device, test_directory(), limits, &context.gpu));
	return context;
}

struct task_context context_of(enum path path)
{
	return context_with_limits(path, LIMITS_DEFAULT);
}

struct task_item item_of_levels(uint64_t p, unsigned from, unsigned to)
{
	return (struct task_item){ .exponent = p,
				   .k_begin = first_k_from_bits(p, from),
				   .k_end = MIN(first_k_from_bits(p, to), k_ceiling(p)) };
}

struct task_item item_around(uint64_t p, u128 factor, uint64_t below, uint64_t above)
{
	const u128 k = factor / p / 2;

	return (struct task_item){ .exponent = p,
				   .k_begin = k - MIN(below, k - 1),
				   .k_end = MIN(k + above + 1, k_ceiling(p)) };
}

uint64_t random_prime(unsigned bits)
{
	for (;;) {
		const uint64_t half = UINT64_C(1) << (bits - 1), number = (half + test_random_below(half)) | 1;

		if (is_prime_u128(number))
			return number;
	}
}

static bool is_prime_factor(uint64_t p, u128 number)
{
	mpz_t q, power;

	if (number % 8 != 1 && number % 8 != 7)
		return false; /* 2 is a square modulo every factor */
	mpz_init(q);
	mpz_init_set_ui(power, 2);
	u128_to_mpz(q, number);
	mpz_powm_ui(power, power, p, q);

	const bool is_factor = mpz_cmp_ui(power, 1) == 0 && mpz_probab_prime_p(q, 25);

	mpz_clears(q, power, NULL);
	return is_factor;
}

bool factor_of_level(unsigned bits, uint64_t *ret_p, u128 *ret_q)
{
	if (bits > SEARCHED_BITS_MAX) {
		*ret_p = high_factors[bits - SEARCHED_BITS_MAX - 1].exponent;
		return u128_from_text(high_factors[bits - SEARCHED_BITS_MAX - 1].factor, ret_q);
	}
	for (unsigned tries = 0; tries < 10000 && bits > 4; tries++) {
		const unsigned k_bits = 1 + test_random_below(MIN(bits - 4, 8));
		const struct task_item item = item_of_levels(random_prime(MIN(bits - k_bits, 63)), bits - 1, bits);

		for (u128 k = item.k_begin; k < item.k_end; k++) {
			*ret_p = item.exponent;
			*ret_q = 2 * k * item.exponent + 1;
			if (is_prime_factor(*ret_p, *ret_q))
				return true;
		}
	}
	return false;
}

bool report_has_factor(const struct report *report, uint64_t p, u128 q)
{
	VECTOR_FOREACH(factor, &report->factors)
		if (factor->exponent == p && u128_from_mpz(factor->value) == q)
			return true;
	return false;
}

u128 covered_up_to(const struct report *report, const struct task_item *item)
{
	u128 end = item->k_begin;

	VECTOR_FOREACH(span, &report->spans)
		if (span->exponent == item->exponent) {
			ck_assert_msg(span->k_begin == end, "M%" PRIu64 ": a span starts at %s", item->exponent,
				      u128_text(span->k_begin).digits);
			end = span->k_end;
		}
	return end;
}

static size_t check_item(const struct report *report, const struct task_item *item)
{
	const uint64_t p = item->exponent;
	unsigned last_level = CANDIDATE_BITS_MAX;
	size_t factors = 0;
	u128 k = item->k_begin;

	for (; k < item->k_end && u128_bit_length(2 * k * p + 1) <= last_level; k++) {
		const u128 q = 2 * k * p + 1;

		if (!is_prime_factor(p, q))
			continue;
		ck_assert_msg(report_has_factor(report, p, q), "M%" PRIu64 ": missed %s", p, u128_text(q).digits);
		factors++;
		if (item->stop_at_factor)
			last_level = u128_bit_length(q);
	}
	ck_assert_msg(covered_up_to(report, item) == k, "M%" PRIu64 ": not covered up to %s", p, u128_text(k).digits);
	return factors;
}

/* The primes of a composite divisor may be reported twice, or from below the item. */
static size_t count_distinct_within(const struct report *report, const struct task_item *item)
{
	struct report earlier = *report;
	size_t count = 0;

	for (earlier.factors.count = 0; earlier.factors.count < report->factors.count; earlier.factors.count++) {
		const struct found_factor *factor = &report->factors.items[earlier.factors.count];

		if (factor->exponent != item->exponent)
			continue;

		const u128 q = u128_from_mpz(factor->value);

		ck_assert_msg(is_prime_factor(item->exponent, q), "%s is no prime factor", u128_text(q).digits);
		count += q > 2 * item->k_begin * item->exponent && !report_has_factor(&earlier, item->exponent, q);
	}
	return count;
}

size_t check_against_gmp(const struct task_context *context, const struct task_item *items, size_t count)
{
	struct report report = { 0 };
	size_t total = 0;

	ck_ok(test_run_task(&trial_task, context, items, count, 2, &report));
	for (size_t i = 0; i < count; i++) {
		const size_t factors = check_item(&report, &items[i]);

		ck_assert_uint_eq(count_distinct_within(&report, &items[i]), factors);
		total += factors;
	}
	VECTOR_FOREACH(span, &report.spans) {
		const unsigned level = u128_bit_length(2 * span->k_begin * span->exponent + 1);

		ck_assert(span->backend ==
			  (context->backend == BACKEND_FP64 && level > 91 ? BACKEND_INTEGER : context->backend));
	}
	report_clear(&report);
	return total;
}

#include "trial/ledger.h"

#include "arith/candidates.h"
#include "common/wide.h"
#include "trial/trial.h"

/* All items are taken up to one of these k before any goes further. The low levels cost little and hold most factors,
 * so little is launched that a factor still in flight makes needless. */
static const u128 horizons[] = { 1 << 24, 1 << 30, U128_MAX };

struct account {
	u128 next, end; /* a factor may bring the end forward, even below next */
	size_t span;    /* where its last span was put */
};

struct ledger {
	const struct task_item *items;
	struct account *accounts;
	size_t count;
	unsigned bits; /* with horizon and item: how far giving out has come */
	size_t horizon, item;
	struct report settled;
	bool has_news;
	double k_total, k_settled, ghz_days;
	uint64_t exponent;
};

struct ledger *ledger_new(const struct task_item *items, size_t count)
{
	struct ledger *ledger = xcalloc(1, sizeof(*ledger));

	ledger->items = items;
	ledger->accounts = xcalloc(count, sizeof(struct account));
	ledger->count = count;
	ledger->exponent = count > 0 ? items[0].exponent : 0;
	for (size_t i = 0; i < count; i++) {
		ledger->accounts[i] = (struct account){ .next = items[i].k_begin, .end = items[i].k_end };
		ledger->k_total += (double)(items[i].k_end - items[i].k_begin);
	}
	return ledger;
}

void ledger_free(struct ledger *ledger)
{
	if (!ledger)
		return;
	report_clear(&ledger->settled);
	free(ledger->accounts);
	free(ledger);
}

/* Gives out the current item as far as the current horizon; false if the batch fills up first. */
static bool give_out_item(struct ledger *ledger, struct batch *batch, const struct sieve *sieve, double budget)
{
	struct account *account = &ledger->accounts[ledger->item];
	const uint64_t p = ledger->items[ledger->item].exponent;
	const u128 end = MIN(MIN(account->end, horizons[ledger->horizon]), first_k_from_bits(p, ledger->bits));

	while (account->next < end) {
		const uint32_t length = batch_add(batch, sieve, budget, ledger->item, p, account->next, end);

		if (length == 0)
			return false;
		account->next += length;
	}
	return true;
}

void ledger_fill(struct ledger *ledger, struct batch *batch, const struct sieve *sieve, double budget, unsigned bits)
{
	if (bits != ledger->bits) {
		ledger->bits = bits;
		ledger->horizon = ledger->item = 0;
	}
	for (; ledger->horizon < ARRAY_LENGTH(horizons); ledger->horizon++, ledger->item = 0)
		for (; ledger->item < ledger->count; ledger->item++)
			if (!give_out_item(ledger, batch, sieve, budget))
				return;
}

/* Whether a composite divisor comes through depends on the depth of the sieve, unless all of its primes are beyond
 * every sieve. Only then are they kept, so that each device gives the same answer. */
static void drop_if_sievable(struct report *report, size_t first_part)
{
	bool sievable = false;

	for (size_t i = first_part; i < report->factors.count; i++)
		sievable |= mpz_cmp_ui(report->factors.items[i].value, SIEVE_LIMIT_MAX) <= 0;
	while (sievable && report->factors.count > first_part)
		mpz_clear(report->factors.items[--report->factors.count].value);
}

static int settle_hit(struct ledger *ledger, const struct segment *segment, u128 k)
{
	struct account *account = &ledger->accounts[segment->item];
	const size_t first_part = ledger->settled.factors.count;
	mpz_t divisor;

	if (k >= account->end)
		return 0;
	mpz_init(divisor);
	u128_to_mpz(divisor, candidate_of_k(segment->exponent, k));

	const int rc = report_divisor(&ledger->settled, segment->exponent, divisor);

	mpz_clear(divisor);
	if (rc < 0)
		return rc;
	if (ledger->settled.factors.count > first_part + 1) {
		drop_if_sievable(&ledger->settled, first_part);
	} else if (ledger->items[segment->item].stop_at_factor) {
		const u128 end = MIN(account->end, level_end_k(segment->exponent, k));

		ledger->k_settled += (double)(account->end - end);
		account->end = end;
	}
	ledger->has_news = true;
	return 0;
}

static void settle_span(struct ledger *ledger, const struct segment *segment, enum backend backend)
{
	struct account *account = &ledger->accounts[segment->item];
	const u128 k_begin = segment->k_begin, k_end = MIN(k_begin + segment->length, account->end);
	struct covered_span *last =
		account->span < ledger->settled.spans.count ? &ledger->settled.spans.items[account->span] : NULL;

	if (k_begin >= k_end)
		return;
	if (last && last->exponent == segment->exponent && last->k_end == k_begin && last->backend == backend) {
		last->k_end = k_end;
	} else {
		account->span = ledger->settled.spans.count;
		report_covered(&ledger->settled, segment->exponent, k_begin, k_end, backend);
	}
	ledger->has_news |= k_end == account->end;
	ledger->k_settled += (double)(k_end - k_begin);
	ledger->ghz_days += trial_ghz_days(segment->exponent, k_begin, k_end);
	ledger->exponent = segment->exponent;
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;

	return a->segment != b->segment ? (a->segment > b->segment) - (a->segment < b->segment)
					: (a->offset > b->offset) - (a->offset < b->offset);
}

int ledger_settle(struct ledger *ledger, struct batch *batch, enum backend backend)
{
	if (batch->hits.count > 1)
		qsort(batch->hits.items, batch->hits.count, sizeof(struct hit), compare_hits);
	VECTOR_FOREACH(hit, &batch->hits) {
		const struct segment *segment = &batch->segments.items[hit->segment];
		const int rc = settle_hit(ledger, segment, segment->k_begin + hit->offset);

		if (rc < 0)
			return rc;
	}
	VECTOR_FOREACH(segment, &batch->segments)
		settle_span(ledger, segment, backend);
	return 0;
}

bool ledger_has_news(const struct ledger *ledger)
{
	return ledger->has_news;
}

void ledger_report(struct ledger *ledger, struct report *report)
{
	report_move(report, &ledger->settled);
	ledger->has_news = false;
}

void ledger_progress(const struct ledger *ledger, struct task_progress *ret)
{
	*ret = (struct task_progress){
		.fraction = ledger->k_total > 0 ? MIN(ledger->k_settled / ledger->k_total, 1) : 1,
		.exponent = ledger->exponent,
		.work = ledger->ghz_days,
	};
}

#include "view/page.h"

#include <inttypes.h>
#include <time.h>

#include "arith/perfect.h"
#include "common/json.h"
#include "view/page_parts.h"
#include "view/result_text.h"
#include "view/status_text.h"

enum { JOBS_SHOWN = 200 };

static const char style[] =
	":root{color-scheme:light dark;--ink:#1c2330;--dim:#5b6575;--line:#d9dee6;--paper:#fff;--tint:#f2f4f8;"
	"--blue:#1f5fbf;--red:#b3261e}"
	"@media(prefers-color-scheme:dark){:root{--ink:#e6e9ef;--dim:#a0a9b8;--line:#333b49;--paper:#14181f;"
	"--tint:#1e242e;--blue:#6ea8fe;--red:#ff8a80}}"
	"body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:64rem;margin:auto;"
	"padding:1rem}h1{margin:0}h2{font-size:1.15rem;margin:2.2rem 0 .2rem}h3{font-size:1rem;margin:1rem 0 .3rem}"
	"p{color:var(--dim);margin:.2rem 0 .8rem}.bad{color:var(--red);font-weight:600}"
	".totals{display:grid;grid-template-columns:repeat(auto-fit,minmax(9rem,1fr));gap:.6rem}"
	".totals div{background:var(--tint);padding:.6rem .8rem;border-radius:6px}"
	".totals b{display:block;font-size:1.4rem}"
	"table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}"
	"th,td{padding:.2rem .45rem;border-bottom:1px solid var(--line);text-align:right;white-space:nowrap;"
	"vertical-align:top}th{color:var(--dim);font-weight:500}"
	".wide{width:100%;text-align:left;white-space:normal;overflow-wrap:anywhere}"
	".chart{display:grid;grid-template-columns:minmax(3rem,auto) 1fr;gap:.2rem "
	".5rem;color:var(--dim);font-size:.85rem}"
	".chart svg{width:100%;height:var(--height);background:var(--tint);fill:var(--blue);shape-rendering:crispEdges}"
	".y,.x{display:flex;justify-content:space-between}.y{flex-direction:column;text-align:right;line-height:1}"
	".x{grid-column:2;gap:1rem}.bar{position:relative;height:1.3em}"
	".bar i,.bar u{position:absolute;top:.3em;bottom:.1em}.bar i{background:var(--blue)}.bad "
	"i{background:var(--red)}"
	".bar u{top:0;bottom:-.15em;border-left:2px solid var(--ink)}";

void html_print_text(FILE *out, const char *text)
{
	for (; *text; text++)
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
}

struct short_text html_count(uint64_t count)
{
	struct short_text grouped;
	char digits[24], *out = grouped.text;
	const int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i > 0 && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	*out = '\0';
	return grouped;
}

static void print_total(FILE *out, const json_t *columns, const char *member, const char *label)
{
	const json_t *column;
	uint64_t sum = 0;
	size_t index;

	json_array_foreach(columns, index, column)
		sum += json_count_at(column, member);
	fprintf(out, "<div><b>%s</b>%s</div>", html_count(sum).text, label);
}

static void print_head(FILE *out, const json_t *report)
{
	const json_t *status = json_object_get(report, "status"), *columns = json_object_get(report, "columns"), *note;
	const time_t now = time(NULL);
	char date[32];
	size_t index;

	strftime(date, sizeof(date), "%Y-%m-%d %H:%M UTC", gmtime(&now));
	fprintf(out,
		"<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>"
		"<title>perfectd report</title><style>%s</style>\n<h1>perfectd report</h1><p>%s. The service is ",
		style, date);
	html_print_text(out, json_text_at(status, "state"));
	fputs(".</p>", out);
	json_array_foreach(json_object_get(status, "notes"), index, note) {
		fputs("<p class=bad>", out);
		html_print_text(out, json_string_value(note));
		fputs("</p>", out);
	}
	fputs("<div class=totals>", out);
	print_total(out, columns, "exponents", "exponents");
	print_total(out, columns, "factored", "with a factor");
	print_total(out, columns, "tested", "settled by a test");
	fprintf(out, "<div><b>%zu</b>perfect numbers</div></div>\n",
		json_array_size(json_object_get(report, "primes")));
}

static void print_job(FILE *out, const json_t *job)
{
	fprintf(out, "<tr><td>%" PRIu64 "<td class=wide>", json_count_at(job, "id"));
	html_print_text(out, json_text_at(job, "job"));
	if (json_object_get(job, "reason")) {
		fputs("<br><span class=bad>", out);
		html_print_text(out, json_text_at(job, "reason"));
		fputs("</span>", out);
	}
	fputs("<td>", out);
	html_print_text(out, json_text_at(job, "state"));
	fprintf(out, "<td>%.1f%%", percent_done(job));
	if (json_object_get(job, "eta_seconds"))
		fprintf(out, "<br>%s left", text_duration(json_real_at(job, "eta_seconds")).text);
	fputc('\n', out);
}

static void print_queue(FILE *out, const json_t *jobs)
{
	const size_t count = json_array_size(jobs);

	fputs("<h2>Queue</h2>", out);
	if (count == 0) {
		fputs("<p>It is empty. Add work with <code>perfectctl add search 2..5000</code>.</p>", out);
		return;
	}
	fputs("<table><tr><th>Job<th class=wide><th>State<th>Done", out);
	for (size_t i = 0; i < MIN(count, JOBS_SHOWN); i++)
		print_job(out, json_array_get(jobs, i));
	fputs("</table>", out);
	if (count > JOBS_SHOWN)
		fprintf(out, "<p>And %s more.</p>", html_count(count - JOBS_SHOWN).text);
}

static void print_perfect_numbers(FILE *out, const json_t *primes)
{
	const json_t *prime;
	size_t index;

	fputs("<h2>Perfect numbers</h2>", out);
	fputs(json_array_size(primes) > 0 ? "<table><tr><th>Exponent<th>Digits<th class=wide>Number"
					  : "<p>No prime has been proved here yet.</p>",
	      out);
	json_array_foreach(primes, index, prime) {
		const uint64_t p = json_integer_value(prime), digits = perfect_number_digits(p);

		fprintf(out, "<tr><td>%s<td>%s<td class=wide>", html_count(p).text, html_count(digits).text);
		if (digits <= PERFECT_DIGITS_SHOWN)
			perfect_number_print(out, p);
		else
			fprintf(out, "2<sup>%" PRIu64 "</sup> (2<sup>%" PRIu64 "</sup> &minus; 1)", p - 1, p);
		fputc('\n', out);
	}
	if (json_array_size(primes) > 0)
		fputs("</table>", out);
}

void page_print(FILE *out, const json_t *report)
{
	print_head(out, report);
	chart_coverage(out, json_object_get(report, "columns"));
	chart_factors(out, json_object_get(report, "levels"));
	chart_throughput(out, json_object_get(report, "history"));
	print_queue(out, json_object_get(report, "jobs"));
	print_perfect_numbers(out, json_object_get(report, "primes"));
	fputs("</html>\n", out);
}

/* The report's charts. Their SVG stretches to any width, so their labels are HTML around it. */
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "common/json.h"
#include "view/page_parts.h"

enum { HOURS_SHOWN_MIN = 24 };

/* Chance falls this many standard deviations short once in 30,000 levels. */
#define SHORTFALL_DEVIATIONS 4.0
/* The theory is a heuristic, and least exact for small k and small exponents. */
#define THEORY_TOLERANCE 0.03

static void begin_svg(FILE *out, const char *label, size_t width, double height)
{
	fprintf(out, "</div><svg role=img aria-label='%s' viewBox='0 0 %zu %g' preserveAspectRatio=none>", label, width,
		height);
}

static double share_covered(const json_t *column, size_t bits)
{
	return json_number_value(json_array_get(json_object_get(column, "covered"), bits)) /
	       json_real_at(column, "exponents");
}

static void print_cells(FILE *out, const json_t *column, size_t x, size_t low, size_t high)
{
	for (size_t bits = low; bits < high; bits++) {
		const double share = share_covered(column, bits);

		if (share > 0)
			fprintf(out,
				"<rect x=%zu y=%zu width=1 height=1 opacity=%.2f><title>M%" PRIu64 " to M%" PRIu64
				", 2^%zu to 2^%zu: %.3g%%</title></rect>",
				x, high - 1 - bits, 0.12 + 0.88 * share, json_count_at(column, "first"),
				json_count_at(column, "last"), bits, bits + 1, 100 * share);
	}
	fputc('\n', out);
}

void chart_coverage(FILE *out, const json_t *columns)
{
	const size_t count = json_array_size(columns);
	size_t low = SIZE_MAX, high = 0, index;
	const json_t *column;

	json_array_foreach(columns, index, column)
		for (size_t bits = 0; bits < json_array_size(json_object_get(column, "covered")); bits++)
			if (share_covered(column, bits) > 0) {
				low = MIN(low, bits);
				high = MAX(high, bits + 1);
			}
	fputs("<h2>Coverage</h2>", out);
	if (high == 0) {
		fputs("<p>There has been no trial factoring yet.</p>", out);
		return;
	}
	fprintf(out,
		"<p>The candidates tried, by exponent and size. Each column is an equal share of the exponents; a cell "
		"is "
		"fainter where fewer were tried, as above an exponent's first factor.</p><div class=chart "
		"style='--height:18rem'><div "
		"class=y><span>2<sup>%zu</sup></span><span>2<sup>%g</sup></span><span>2<sup>%zu"
		"</sup></span>",
		high, (double)(low + high) / 2, low);
	begin_svg(out, "Coverage by exponent and bit level", count, (double)(high - low));
	json_array_foreach(columns, index, column)
		print_cells(out, column, index, low, high);
	fprintf(out, "</svg><div class=x><span>%s</span><span>%s</span><span>%s</span></div></div>\n",
		html_count(json_count_at(json_array_get(columns, 0), "first")).text,
		count > 2 ? html_count(json_count_at(json_array_get(columns, count / 2), "first")).text : "",
		html_count(json_count_at(json_array_get(columns, count - 1), "last")).text);
}

static bool falls_short(double found, double expected)
{
	return found < expected * (1 - THEORY_TOLERANCE) - SHORTFALL_DEVIATIONS * sqrt(expected);
}

static void print_level(FILE *out, const char *name, double found, double expected, double scale)
{
	fprintf(out, "<tr%s><td>%s<td>%s<td>", falls_short(found, expected) ? " class=bad" : "", name,
		html_count((uint64_t)found).text);
	if (expected < 100)
		fprintf(out, "%.1f", expected);
	else
		fputs(html_count((uint64_t)lround(expected)).text, out);
	fputs("<td class=wide>", out);
	if (scale > 0)
		fprintf(out, "<div class=bar><i style='width:%.1f%%'></i><u style='left:%.1f%%'></u></div>",
			found * scale, expected * scale);
	fputs(falls_short(found, expected) ? "too few\n" : "\n", out);
}

void chart_factors(FILE *out, const json_t *levels)
{
	double most = 1, found = 0, expected = 0;
	const json_t *level;
	size_t index;

	fputs("<h2>Factors against theory</h2>", out);
	if (json_array_size(levels) == 0) {
		fputs("<p>There is nothing to compare yet.</p>", out);
		return;
	}
	json_array_foreach(levels, index, level) {
		most = MAX(most, MAX(json_real_at(level, "found"), json_real_at(level, "expected")));
		found += json_real_at(level, "found");
		expected += json_real_at(level, "expected");
	}
	fputs("<p>A bar is the factors found, and its mark the number that theory expects from the candidates tried. A "
	      "level "
	      "that is far short turns red: that is how a faulty card shows.</p>"
	      "<table><tr><th>Bits<th>Found<th>Expected<th class=wide>",
	      out);
	json_array_foreach(levels, index, level) {
		char name[32];

		snprintf(name, sizeof(name), "%" PRIu64 "&ndash;%" PRIu64, json_count_at(level, "bits"),
			 json_count_at(level, "bits") + 1);
		print_level(out, name, json_real_at(level, "found"), json_real_at(level, "expected"), 99 / most);
	}
	print_level(out, "all", found, expected, 0);
	fputs("</table>\n", out);
}

static struct short_text hour_text(uint64_t hour)
{
	const time_t seconds = (time_t)hour * 3600;
	struct short_text text;

	strftime(text.text, sizeof(text.text), "%b %d, %H:00", gmtime(&seconds));
	return text;
}

static double rate_of(const json_t *hour, const char *stage)
{
	const json_t *entry;
	size_t index;

	json_array_foreach(json_object_get(hour, "stages"), index, entry)
		if (strcmp(json_text_at(entry, "stage"), stage) == 0)
			return json_real_at(entry, "rate");
	return 0;
}

static void chart_stage(FILE *out, const json_t *history, const char *stage, const char *unit)
{
	const uint64_t end = MAX((uint64_t)time(NULL) / 3600,
				 json_count_at(json_array_get(history, json_array_size(history) - 1), "hour")) +
			     1;
	const uint64_t begin = MIN(json_count_at(json_array_get(history, 0), "hour"), end - HOURS_SHOWN_MIN);
	const json_t *hour;
	double most = 0;
	size_t index;

	json_array_foreach(history, index, hour)
		most = MAX(most, rate_of(hour, stage));
	fputs("<h3>", out);
	html_print_text(out, stage);
	fputs(", in ", out);
	html_print_text(out, unit);
	fprintf(out, "</h3><div class=chart style='--height:6rem'><div class=y><span>%.*g</span><span>0</span>",
		most < 1000 ? 3 : 12, most < 1000 ? most : round(most));
	begin_svg(out, "Mean rate in each hour", end - begin, 100);
	json_array_foreach(history, index, hour) {
		const double height = 100 * rate_of(hour, stage) / most;

		fprintf(out, "<rect x=%" PRIu64 " y=%.1f width=0.9 height=%.1f><title>%s: %.5g</title></rect>",
			json_count_at(hour, "hour") - begin, 100 - height, height,
			hour_text(json_count_at(hour, "hour")).text, rate_of(hour, stage));
	}
	fprintf(out, "</svg><div class=x><span>%s</span><span>%s UTC</span></div></div>\n", hour_text(begin).text,
		hour_text(end).text);
}

void chart_throughput(FILE *out, const json_t *history)
{
	json_t *drawn = json_object();
	const json_t *hour, *entry;
	size_t i, j;

	fprintf(out, "<h2>Throughput</h2><p>%s</p>",
		json_array_size(history) > 0 ? "The mean over each hour of the last two weeks, of all devices together."
					     : "No work has been done in the last two weeks.");
	json_array_foreach(history, i, hour)
		json_array_foreach(json_object_get(hour, "stages"), j, entry) {
			const char *stage = json_text_at(entry, "stage");

			if (!json_object_get(drawn, stage))
				chart_stage(out, history, stage, json_text_at(entry, "rate_unit"));
			json_object_set_new(drawn, stage, json_true());
		}
	json_decref(drawn);
}

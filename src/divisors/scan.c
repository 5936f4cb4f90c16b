#include "divisors/scan.h"

#include "common/failure.h"
#include "common/json.h"
#include "search/report.h"

/* Rows wait for a second, or for this share of the time so far, so that a long task leaves few files. */
#define NEWS_SECONDS 1.0
#define NEWS_SHARE 0.05

int scan_start(const struct scan_method *method, const struct task_context *context, const struct task_item *items,
	       size_t count, void **ret)
{
	struct job job;

	if (count != 1)
		return fail(-EINVAL, "a task takes one piece of a listing");
	if (job_parse(json_text_at(items->options, "job"), false, &job) < 0)
		return -EINVAL;
	if (job.numbers.count == 0 || items->k_begin < 1 || items->k_begin >= items->k_end ||
	    items->k_end > number_set_end(&job.numbers)) {
		job_clear(&job);
		return fail(-ERANGE, "the piece lies outside its listing");
	}

	struct scan *scan = xcalloc(1, sizeof(*scan));

	*scan = (struct scan){ .job = job, .context = context, .item = items, .method = method };
	scan->block = (struct block){ items->k_begin, items->k_begin, items->exponent };
	scan->started = scan->last_checkpoint = monotonic_seconds();
	number_walk_begin(&scan->walk, &scan->job.numbers, items->k_begin, items->k_end);
	*ret = scan;
	return 0;
}

int scan_step(void *task)
{
	struct scan *scan = task;
	const int rc = scan->method->advance(scan);

	if (rc < 0)
		return rc;
	if (scan->block.end == scan->item->k_end)
		return TASK_DONE;

	const double now = monotonic_seconds();
	const bool due = now - scan->last_checkpoint >= MAX(NEWS_SECONDS, NEWS_SHARE * (now - scan->started));

	return scan->block.rows.count >= (due ? 1 : scan->method->block_rows) ? TASK_WANTS_CHECKPOINT : TASK_RUNNING;
}

int scan_checkpoint(void *task, struct report *report)
{
	struct scan *scan = task;
	struct block *block = &scan->block;
	const int rc = block->begin < block->end ? block_save(scan->context->state_dir, block) : 0;

	if (rc < 0)
		return rc;
	report_covered(report, block->listing, block->begin, block->end,
		       scan->context->gpu ? BACKEND_INTEGER : BACKEND_GMP);
	block->begin = block->end;
	block->rows.count = 0;
	scan->last_checkpoint = monotonic_seconds();
	return 0;
}

void scan_progress(const void *task, struct task_progress *ret)
{
	const struct scan *scan = task;
	const struct task_item *item = scan->item;

	*ret = (struct task_progress){
		.fraction = (double)(scan->block.end - item->k_begin) / (double)(item->k_end - item->k_begin),
		.exponent = item->exponent,
		.work = scan->work,
	};
}

void scan_free(void *task)
{
	struct scan *scan = task;

	if (scan->state)
		scan->method->release(scan->state);
	number_walk_end(&scan->walk);
	vector_free(&scan->block.rows);
	job_clear(&scan->job);
	free(scan);
}

#include "schedule/listing_reader.h"

#include "common/failure.h"
#include "common/log.h"
#include "plan/result.h"
#include "store/facts_record.h"
#include "view/listing_text.h"

enum {
	ROWS_PER_TAKE = 2048 /* whose text stays in a core's cache */
};

bool listing_reader_is_done(const struct listing_reader *reader, const struct job *job)
{
	return reader->taken == reader->block.rows.count && reader->block.end == number_set_end(&job->numbers);
}

static int forget_from(struct store *store, struct facts *facts, u128 place)
{
	k_ranges *covered = &facts->covered;

	log_warning("%s; that work is done again", failure_text());
	while (covered->count > 0 && covered->items[covered->count - 1].begin >= place)
		covered->count--;
	if (covered->count > 0)
		covered->items[covered->count - 1].end = MIN(covered->items[covered->count - 1].end, place);
	facts_save(store, facts);
	return store_commit(store);
}

int listing_reader_fill(struct listing_reader *reader, struct store *store, uint64_t listing)
{
	const u128 place = MAX(reader->block.end, 1);
	struct facts facts;

	if (reader->taken < reader->block.rows.count)
		return 1;

	int rc = facts_load(store, listing, &facts);

	if (rc == 0 && k_ranges_contain(&facts.covered, place)) {
		rc = block_load(store_directory(store), listing, place, &reader->block);
		if (rc == 0)
			reader->taken = 0;
		rc = rc == -ENOENT || rc == -EBADMSG ? forget_from(store, &facts, place) : rc ?: 1;
	}
	facts_clear(&facts);
	return rc;
}

void listing_reader_take(struct listing_reader *reader, const struct job *job, bool found_only, bool as_text,
			 json_t *lines)
{
	const size_t count = MIN(reader->block.rows.count - reader->taken, ROWS_PER_TAKE);

	if (count == 0)
		return;

	const struct row *rows = reader->block.rows.items + reader->taken;

	reader->taken += count;
	if (job->verb == JOB_DIVISORS) {
		for (size_t i = 0; i < count; i++)
			json_array_append_new(lines,
					      result_of_divisor(rows[i].value, rows[i].number, reader->block.time));
		return;
	}

	json_t *stamp = as_text ? NULL : json_object();

	if (stamp)
		result_stamp(stamp, reader->block.time);
	json_array_append_new(lines, listing_text(job, rows, count, found_only, stamp));
	json_decref(stamp);
}

void listing_reader_clear(struct listing_reader *reader)
{
	vector_free(&reader->block.rows);
	*reader = (struct listing_reader){ 0 };
}

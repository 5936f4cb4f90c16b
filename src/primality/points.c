#include "primality/points.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/directory_scan.h"
#include "common/failure.h"
#include "common/file.h"
#include "common/log.h"
#include "primality/background.h"
#include "primality/residue.h"

#define USUAL_BUDGET UINT64_C(20000000000)

enum {
	/* Below this, a second test takes a card a few minutes. */
	WORTH_PROVING = 10000000,
	/* S_i exceeds the sum of all later spans by at least S_P - P, so a last span of this keeps the points in order.
	 */
	LEAST_SPAN = PROOF_POWER_MAX + 1,
};

uint64_t proof_span(uint64_t p, unsigned level)
{
	return DIVIDE_UP(p, UINT64_C(1) << level);
}

/* Building costs about 200 * 2^P squarings and checking p / 2^P, so the best P grows by one as p grows fourfold. */
unsigned proof_usual_power(uint64_t p)
{
	return p < WORTH_PROVING ? 0 : MIN((unsigned)floor(10 + log2(p / 106.5e6) / 2), PROOF_POWER_MAX);
}

static unsigned power_of(const struct checkpoint *checkpoint)
{
	return json_count_at(checkpoint->state, "power");
}

static const char *name_of(const struct checkpoint *checkpoint)
{
	return json_string_value(json_object_get(checkpoint->state, "points"));
}

static uint64_t iteration_of_point(uint64_t p, unsigned power, uint32_t point)
{
	uint64_t iteration = 0;

	for (unsigned level = 0; level <= power; level++)
		if (point >> (power - level) & 1)
			iteration += proof_span(p, level);
	return iteration;
}

/* The first point after an iteration below p. */
static uint32_t point_after(const struct checkpoint *checkpoint, uint64_t iteration)
{
	const unsigned power = power_of(checkpoint);
	uint32_t point = 0;

	for (uint32_t bit = 1U << power; (bit /= 2) > 0;)
		if (iteration_of_point(checkpoint->p, power, point | bit) <= iteration)
			point |= bit;
	return point + 1;
}

void points_give_up(struct checkpoint *checkpoint)
{
	log_about((struct log_subject){ checkpoint->p }, LOG_WARNING, "M%" PRIu64 " is tested without a proof: %s",
		  checkpoint->p, failure_text());
	if (name_of(checkpoint))
		checkpoint_remove_file(checkpoint, name_of(checkpoint));
	json_object_del(checkpoint->state, "points");
	json_object_del(checkpoint->state, "power");
}

/* The bytes of the budget that no run has yet, with so many free on the disk. */
static uint64_t unpromised(const char *directory, uint64_t budget, uint64_t space)
{
	path_list paths = directory_scan(directory, "*.points");
	uint64_t promised = 0;
	struct stat file;

	VECTOR_FOREACH(path, &paths)
		if (stat(*path, &file) == 0) {
			promised += file.st_size;
			space += file.st_blocks * UINT64_C(512);
		}
	path_list_free(&paths);
	budget = budget > 0 ? MIN(budget, space) : MIN(USUAL_BUDGET, space / 2);
	return budget - MIN(promised, budget);
}

uint64_t points_room(const char *state_dir, uint64_t budget)
{
	char *directory = xasprintf("%s/" RESIDUE_DIRECTORY, state_dir);
	struct statvfs disk;
	const uint64_t room =
		statvfs(state_dir, &disk) < 0 ? 0 : unpromised(directory, budget, disk.f_bavail * disk.f_frsize);

	free(directory);
	return room;
}

/* A disk without room for a checkpoint tells nothing about the budget. */
static int budget_left(const struct checkpoint *checkpoint, uint64_t budget, uint64_t *ret)
{
	struct statvfs disk;

	if (statvfs(checkpoint->directory, &disk) < 0)
		return fail_errno("cannot measure %s", checkpoint->directory);
	if (disk.f_bavail * disk.f_frsize < residue_record_size(checkpoint->p))
		return fail(-ENOSPC, "the disk of %s is full", checkpoint->directory);
	*ret = unpromised(checkpoint->directory, budget, disk.f_bavail * disk.f_frsize);
	return 0;
}

static int create_file(struct checkpoint *checkpoint, unsigned wanted, uint64_t room)
{
	const uint64_t p = checkpoint->p;
	unsigned power = wanted;

	while (power > 0 && proof_span(p, power) < LEAST_SPAN)
		power--;
	if (power == 0)
		return fail(-EDOM, "it is too small for one");
	wanted = power;
	while (power > 0 && residue_record_size(p) << power > room)
		power--;
	if (power == 0)
		return fail(-ERANGE, "the disk budget for proofs is used up");
	if (power < wanted)
		log_about((struct log_subject){ p }, LOG_NOTICE,
			  "M%" PRIu64 ": the disk budget leaves room for a proof of power %u, not %u", p, power,
			  wanted);
	json_object_set_new(checkpoint->state, "power", json_integer(power));
	json_object_set_new(checkpoint->state, "points",
			    json_sprintf("M%" PRIu64 "-%s.points", p, checkpoint_run(checkpoint)));

	const int fd = checkpoint_open_file(checkpoint, name_of(checkpoint), O_WRONLY | O_CREAT);

	if (fd < 0)
		return fd;

	const int rc = ftruncate(fd, residue_record_size(p) << power) < 0
			       ? fail_errno("cannot size %s", name_of(checkpoint))
			       : 0;

	close(fd);
	return rc;
}

int points_reserve(struct checkpoint *checkpoint, unsigned power, uint64_t budget)
{
	const int directory = directory_make(checkpoint->directory) ?: checkpoint_open_file(checkpoint, ".", O_RDONLY);
	uint64_t room = 0;
	int rc = directory;

	if (directory >= 0) { /* The lock keeps two workers from counting the same room. */
		rc = flock(directory, LOCK_EX) < 0 ? fail_errno("cannot lock %s", checkpoint->directory) : 0;
		rc = rc ?: budget_left(checkpoint, budget, &room);
		rc = rc ?: create_file(checkpoint, power, room);
		close(directory);
	}
	if (disk_is_full(rc) && rc != -EFBIG) /* A test can run under a limit on files that its points would pass. */
		return rc;
	if (rc < 0)
		points_give_up(checkpoint);
	return 0;
}

int points_read(const struct checkpoint *checkpoint, uint32_t point, mpz_t ret)
{
	return checkpoint_read_record(checkpoint, name_of(checkpoint), point - 1, ret);
}

struct write {
	const struct checkpoint *checkpoint; /* only its fixed members are read */
	char *name;
	uint32_t point;
	mpz_t value;
	bool succeeded;
};

static int write_point(const struct write *write)
{
	return checkpoint_write_record(write->checkpoint, write->name, 0, write->point - 1, write->value);
}

static void run_write(void *data)
{
	struct write *write = data;

	write->succeeded = write_point(write) == 0;
}

static void free_write(void *data)
{
	struct write *write = data;

	mpz_clear(write->value);
	free(write->name);
	free(write);
}

/* A write that failed is tried once more, now that its successor or a checkpoint is due. */
static void end_write(struct points_writer *writer)
{
	const struct write *write = NULL;

	while (!write)
		write = background_result(writer->writing, 1);

	const int rc = write->succeeded ? 0 : write_point(write);

	if (disk_is_full(rc))
		writer->refusal = rc;
	else if (rc < 0)
		points_give_up(writer->checkpoint);
	background_drop(writer->writing);
	writer->writing = NULL;
}

int points_flush(struct points_writer *writer)
{
	if (writer->writing)
		end_write(writer);
	if (writer->refusal == 0)
		return 0;
	return fail(writer->refusal, "cannot write %s: %s", name_of(writer->checkpoint), strerror(-writer->refusal));
}

static uint64_t next_iteration(void *context, uint64_t iteration)
{
	const struct checkpoint *checkpoint = ((struct points_writer *)context)->checkpoint;

	if (!name_of(checkpoint))
		return UINT64_MAX;
	return iteration_of_point(checkpoint->p, power_of(checkpoint), point_after(checkpoint, iteration));
}

static void save_point(void *context, uint64_t iteration, mpz_t value)
{
	struct points_writer *writer = context;

	if (points_flush(writer) < 0 || !name_of(writer->checkpoint))
		return;

	struct write *write = xcalloc(1, sizeof(*write));

	write->checkpoint = writer->checkpoint;
	write->name = xstrdup(name_of(writer->checkpoint));
	write->point = point_after(writer->checkpoint, iteration - 1);
	mpz_init(write->value);
	mpz_swap(write->value, value);
	writer->writing = background_start(run_write, free_write, write);
}

struct chain_watcher points_watcher(struct points_writer *writer)
{
	return (struct chain_watcher){ next_iteration, save_point, writer };
}

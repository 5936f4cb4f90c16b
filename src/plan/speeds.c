#include "plan/speeds.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "common/wide.h"

enum { SIZE_REACH = 2 }; /* a measurement also stands for exponents this many powers of 2 away */

/* Fixed costs make a short run seem slow, never fast. A test that seemed slow would have "search" factor far too deep,
 * and only after that run the test that shows its real speed. */
#define FASTER_SECONDS_MIN 0.2
#define SLOWER_SECONDS_MIN 5.0

struct speeds {
	char *path;
	json_t *table; /* stage name -> an array with the speed-up for each bit length of p, or 0 */
	unsigned cores;
	bool changed;
};

struct speeds *speeds_open(const char *cache_dir, const char *device, enum backend backend, unsigned cores)
{
	struct speeds *speeds = xcalloc(1, sizeof(*speeds));

	speeds->cores = cores;
	speeds->path = xasprintf("%s/speeds-%08lx-%s.json", cache_dir,
				 crc32_z(cores, (const Bytef *)device, strlen(device)), backend_name(backend));
	speeds->table = json_load_file(speeds->path, 0, NULL);
	if (!json_is_object(speeds->table)) {
		json_decref(speeds->table);
		speeds->table = json_object();
	}
	return speeds;
}

void speeds_close(struct speeds *speeds)
{
	if (!speeds)
		return;
	if (speeds->changed) /* A torn file reads as empty, which costs nothing but a guess. */
		json_dump_file(speeds->table, speeds->path, JSON_REAL_PRECISION(4));
	json_decref(speeds->table);
	free(speeds->path);
	free(speeds);
}

/* 0 if there is none. */
static double measured(const struct speeds *speeds, const struct stage *stage, uint64_t p)
{
	const json_t *sizes = json_object_get(speeds->table, stage->task->name);
	const size_t size = u128_bit_length(p);

	for (size_t distance = 0; sizes && distance <= SIZE_REACH; distance++) {
		const double below = json_number_value(json_array_get(sizes, size - distance));
		const double above = json_number_value(json_array_get(sizes, size + distance));

		if (below > 0 || above > 0)
			return below > 0 ? below : above;
	}
	return 0;
}

double speeds_speedup(const struct speeds *speeds, const struct stage *stage, uint64_t p)
{
	if (!speeds)
		return 1;

	const double speedup = measured(speeds, stage, p) ?: stage->like ? measured(speeds, stage->like, p) : 0;

	return speedup ?: speeds->cores ? speeds->cores * stage->core_speedup : stage->gpu_speedup;
}

void speeds_observe(struct speeds *speeds, const struct stage *stage, uint64_t p, double host_seconds, double seconds)
{
	if (!speeds || seconds < FASTER_SECONDS_MIN || host_seconds <= 0)
		return;

	const double speedup = host_seconds / seconds;

	if (speedup < speeds_speedup(speeds, stage, p) && seconds < SLOWER_SECONDS_MIN)
		return;

	json_t *sizes = json_object_get(speeds->table, stage->task->name);
	const size_t size = u128_bit_length(p);

	if (!json_is_array(sizes)) {
		sizes = json_array();
		json_object_set_new(speeds->table, stage->task->name, sizes);
	}
	while (json_array_size(sizes) <= size)
		json_array_append_new(sizes, json_integer(0));
	json_array_set_new(sizes, size, json_real(speedup));
	speeds->changed = true;
}

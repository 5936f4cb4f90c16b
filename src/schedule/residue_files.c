#include "schedule/residue_files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

#include "search/report.h"
#include "store/facts_record.h"

void residue_files_of_facts(const struct facts *facts, json_t *names)
{
	const json_t *name;
	const char *slot;
	json_t *state;
	size_t index;

	json_object_foreach(facts->states, slot, state)
		json_array_foreach(json_object_get(state, "files"), index, name)
			if (json_is_string(name))
				json_object_set_new(names, json_string_value(name), json_true());
}

/* A job with the option `again` keeps its state in a slot named "STAGE.jobID". */
static void drop_orphaned_states(struct store *store, struct facts *facts)
{
	const size_t count = json_object_size(facts->states);
	struct record record;
	const char *slot;
	json_t *state;
	void *spare;

	json_object_foreach_safe(facts->states, spare, slot, state) {
		const char *owner = strstr(slot, ".job");

		if (owner && store_get(store, TABLE_JOBS, strtoull(owner + strlen(".job"), NULL, 10), &record) == 0)
			json_object_del(facts->states, slot);
	}
	if (json_object_size(facts->states) < count)
		facts_save(store, facts);
}

static int collect(struct store *store, json_t *names)
{
	struct record record = { 0 };
	int rc;

	while ((rc = store_seek(store, TABLE_CHECKPOINTS, record.key + 1, &record)) > 0) {
		struct facts facts;

		rc = facts_load(store, record.key, &facts);
		if (rc < 0)
			break;
		drop_orphaned_states(store, &facts);
		residue_files_of_facts(&facts, names);
		facts_clear(&facts);
	}

	const int committed = store_commit(store);

	return rc < 0 ? rc : committed;
}

void residue_files_remove(const struct store *store, json_t *names)
{
	for (void *name = json_object_iter(names); name; name = json_object_iter_next(names, name)) {
		char *path =
			xasprintf("%s/" RESIDUE_DIRECTORY "/%s", store_directory(store), json_object_iter_key(name));

		unlink(path);
		free(path);
	}
}

static bool is_ours(const char *name)
{
	return fnmatch("M[0-9]*-*.residue*", name, 0) == 0 || fnmatch("M[0-9]*-*.points*", name, 0) == 0;
}

static bool is_claimed(const struct claims *claims, const char *name)
{
	const struct assignment *claim;

	TAILQ_FOREACH(claim, claims, link)
		if (assignment_step(claim, strtoull(name + strlen("M"), NULL, 10)))
			return true;
	return false;
}

void residue_files_sweep(struct store *store, const struct claims *claims)
{
	char *path = xasprintf("%s/" RESIDUE_DIRECTORY, store_directory(store));
	DIR *directory = opendir(path);
	json_t *needed = json_object();

	if (directory && collect(store, needed) == 0)
		for (const struct dirent *entry; (entry = readdir(directory));)
			if (is_ours(entry->d_name) && !json_object_get(needed, entry->d_name) &&
			    !is_claimed(claims, entry->d_name))
				unlinkat(dirfd(directory), entry->d_name, 0);
	if (directory)
		closedir(directory);
	json_decref(needed);
	free(path);
}

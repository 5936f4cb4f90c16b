#include "common/directory_scan.h"

#include <dirent.h>
#include <fnmatch.h>

path_list directory_scan(const char *directory, const char *pattern)
{
	struct dirent **entries = NULL;
	const int count = scandir(directory, &entries, NULL, versionsort);
	path_list paths = { 0 };

	for (int i = 0; i < count; i++) {
		if (fnmatch(pattern, entries[i]->d_name, FNM_EXTMATCH | FNM_PERIOD) == 0)
			*vector_push(&paths) = xasprintf("%s/%s", directory, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return paths;
}

void path_list_free(path_list *paths)
{
	VECTOR_FOREACH(path, paths)
		free(*path);
	vector_free(paths);
}

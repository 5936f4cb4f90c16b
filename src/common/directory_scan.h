/* directory_scan.h - the files of a directory, by pattern. */
#pragma once
#include "common/vector.h"

typedef VECTOR(char *) path_list;

/* The paths whose last part matches the pattern of fnmatch(3), with its extensions. Numbers in the names ascend. A
 * directory that cannot be read has none. */
path_list directory_scan(const char *directory, const char *pattern);
void path_list_free(path_list *paths);

/* directories.h - where things go when nobody says. The caller frees each path. */
#pragma once
#include "config/config.h"

/* Gives the daemon's state directory and socket their defaults. */
void directories_fill_defaults(struct config *config);

/* For compiled kernels and measurements: below $XDG_CACHE_HOME, or below fallback if that cannot be written, which
 * PoCL would take for a reason to offer no device. */
char *directory_for_cache(const char *fallback);

/* A store for these jobs alone, or for one shard of them, below $XDG_STATE_HOME. NULL if neither that nor $HOME is set.
 */
char *directory_for_run(const job_list *jobs, const char *shard);

/* LMDB is unsafe on network file systems. */
void directory_warn_if_remote(const char *state_dir);

/* store.h - durable, checksummed records in LMDB, by table and 64-bit key. One process holds a store at a time, and
 * uses it from one thread. */
#pragma once
#include <jansson.h>

#include "common/util.h"

/* A table's number is part of its records' checksums. */
enum table {
	TABLE_META,        /* enum meta_key -> JSON */
	TABLE_JOBS,        /* job id -> its text, which can be long and so is written once */
	TABLE_JOB_STATES,  /* job id -> JSON */
	TABLE_FACTS,       /* exponent -> struct facts */
	TABLE_CHECKPOINTS, /* exponent -> nothing: those whose facts hold a task's state */
	TABLE_HISTORY,     /* hours since 1970 -> JSON: the work done in that hour */
	TABLE_LISTINGS,    /* listing id -> struct facts: the places that are done */
	TABLE_COUNT,
};

enum meta_key {
	META_FORMAT,
	META_NEXT_JOB_ID,
	META_PAUSED,
	META_GPU_COUNT,
	META_REWIND_JOBS, /* records were lost, so what the jobs have passed must be looked at again */
	META_DELIVERIES,  /* results on their way to a work directory: see gimps/delivery.c */
	META_SHARD,       /* which shard of which jobs was run here: see cluster/shard.h */
};

struct record {
	uint64_t key;
	const char *content; /* valid until the next change to the store */
	size_t size;
};

struct store;

/* Opens the store in dir, creating both if absent, and sets damaged records aside. Call it before any thread starts.
 * -EBUSY: another process holds it. -EBADMSG: it needs store_salvage. -EPROTO: it is of a newer format. */
int store_open(const char *dir, struct store **ret);
void store_close(struct store *store); /* Accepts NULL. */

const char *store_directory(const struct store *store);

/* 1 with the record, or 0 without. A damaged record is logged and counts as absent. */
int store_get(struct store *store, enum table table, uint64_t key, struct record *ret);
/* The same for the first record whose key is at least key. */
int store_seek(struct store *store, enum table table, uint64_t key, struct record *ret);
/* Shows visit the records from key on, until it returns other than 0, and returns that. It must not use the store. */
int store_scan(struct store *store, enum table table, uint64_t key, int (*visit)(struct record record, void *userdata),
	       void *userdata);
/* A new reference, or NULL. */
json_t *store_get_json(struct store *store, enum table table, uint64_t key);
/* 0 if it was never set. */
uint64_t store_get_meta(struct store *store, enum meta_key key);

/* A number that changes whenever what reads of the table give may have. */
uint64_t store_version(const struct store *store, enum table table);

/* Changes gather in one transaction, which reads see. Its first failure is kept for store_commit. */
void store_put(struct store *store, enum table table, uint64_t key, const void *content, size_t size);
void store_put_json(struct store *store, enum table table, uint64_t key, json_t *value); /* Takes the reference. */
void store_put_meta(struct store *store, enum meta_key key, uint64_t value);
void store_delete(struct store *store, enum table table, uint64_t key);

/* On success every change is on disk; after a failure or a crash none is. -ENOSPC: the disk or the map is full. */
int store_commit(struct store *store);
void store_abort(struct store *store);

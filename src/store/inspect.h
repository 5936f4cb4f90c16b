/* inspect.h - reads a store that may be damaged. LMDB trusts its file, so a bad page or a cut-short file ends in a
 * signal; these functions survive that. The caller holds the store's lock and has started no thread. */
#pragma once
#include "store/store.h"

enum store_condition {
	STORE_NEW,
	STORE_SOUND,
	STORE_HAS_BAD_RECORDS, /* its structure is sound */
};

/* Reads every record and changes nothing. Returns an enum store_condition; -EBADMSG if the structure is damaged or a
 * store that existed is gone; -EPROTO if it is of a newer format. */
int store_inspect(const char *dir, bool existed);

struct store_census {
	size_t sound, damaged; /* records */
	size_t breaks;         /* places where the structure cannot be followed */
};

/* Calls visit for every sound record that can be reached, going round the breaks; one may be visited twice. */
int store_walk(const char *dir, void (*visit)(enum table, struct record, void *userdata), void *userdata,
	       struct store_census *ret);

/* vector.h - growable arrays. A zeroed vector is empty; adding to one may move its items. */
#pragma once
#include <stdlib.h>
#include <string.h>

#include "common/util.h"

#define VECTOR(type)                                                                                                   \
	struct {                                                                                                       \
		type *items;                                                                                           \
		size_t count, capacity;                                                                                \
	}

#define VECTOR_FOREACH(item, vector)                                                                                   \
	for (__auto_type(item) = (vector)->items; (item) && (item) < (vector)->items + (vector)->count; (item)++)

/* Adds a zeroed item at index, which is at most the count, and yields its address. */
#define vector_insert(vector, index)                                                                                   \
	({                                                                                                             \
		const size_t index_ = (index);                                                                         \
		(vector)->items = vector_open_gap((vector)->items, (vector)->count++, &(vector)->capacity,             \
						  sizeof(typeof(*(vector)->items)), index_);                           \
		(vector)->items + index_;                                                                              \
	})

#define vector_push(vector) vector_insert(vector, (vector)->count)

/* Removes length items from index on, and keeps the order of the rest. */
#define vector_erase(vector, index, length)                                                                            \
	vector_close_gap((vector)->items, &(vector)->count, sizeof(typeof(*(vector)->items)), index, length)

#define vector_free(vector) (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

static inline void *vector_open_gap(void *items, size_t count, size_t *capacity, size_t size, size_t index)
{
	if (!items || count == *capacity) {
		*capacity = MAX(2 * count, 1);
		items = xreallocarray(items, *capacity, size);
	}
	char *gap = (char *)items + index * size;

	memmove(gap + size, gap, (count - index) * size);
	memset(gap, 0, size);
	return items;
}

static inline void vector_close_gap(void *items, size_t *count, size_t size, size_t index, size_t length)
{
	if (length == 0)
		return;
	*count -= length;
	memmove((char *)items + index * size, (char *)items + (index + length) * size, (*count - index) * size);
}

/* bytes.h - a growable run of bytes. */
#pragma once
#include "common/vector.h"

typedef VECTOR(char) byte_buffer;

/* Makes room for size more bytes, and returns where they go. The caller adds to the count what it uses. */
static inline char *buffer_reserve(byte_buffer *buffer, size_t size)
{
	if (!buffer->items || buffer->capacity - buffer->count < size) {
		buffer->capacity = MAX(2 * buffer->capacity, buffer->count + size);
		buffer->items = xreallocarray(buffer->items, buffer->capacity, 1);
	}
	return buffer->items + buffer->count;
}

static inline void buffer_add(byte_buffer *buffer, const void *data, size_t size)
{
	memcpy(buffer_reserve(buffer, size), data, size);
	buffer->count += size;
}

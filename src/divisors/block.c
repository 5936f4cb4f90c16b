/* A file is the header, then for each row the step from the number before it and its value, each in the fewest bytes
 * that fit all the rows, then the CRC-32 of all that in 16 bytes. */
#include "divisors/block.h"

#include <assert.h>
#include <inttypes.h>
#include <time.h>
#include <zlib.h>

#include "common/directory_scan.h"
#include "common/failure.h"
#include "common/file.h"
#include "common/wide.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are cut short by leaving out their last bytes");

enum {
	FORMAT = 1,
	FILE_BYTES_MAX = 1 << 28,
};

struct header {
	u128 begin, end, first_number;
	uint64_t listing;
	int64_t time;
	uint64_t count;
	uint32_t format;
	uint16_t step_bytes, value_bytes;
};

static char *directory_of(const char *state_dir, uint64_t listing)
{
	return xasprintf("%s/listings/%016" PRIx64, state_dir, listing);
}

static char *path_of(const char *state_dir, uint64_t listing, u128 begin)
{
	char *directory = directory_of(state_dir, listing);
	char *path = xasprintf("%s/%s", directory, u128_text(begin).digits);

	free(directory);
	return path;
}

static struct header header_of(const struct block *block)
{
	const u128 first = block->rows.count > 0 ? block->rows.items->number : 0;
	u128 steps = 0, values = 0, last = first;

	VECTOR_FOREACH(row, &block->rows) {
		steps |= row->number - last;
		values |= row->value;
		last = row->number;
	}
	return (struct header){
		.begin = block->begin,
		.end = block->end,
		.first_number = first,
		.listing = block->listing,
		.time = time(NULL),
		.count = block->rows.count,
		.format = FORMAT,
		.step_bytes = (u128_bit_length(steps) + 7) / 8,
		.value_bytes = (u128_bit_length(values) + 7) / 8,
	};
}

static size_t content_bytes(const struct header *header)
{
	return sizeof(*header) + header->count * (header->step_bytes + header->value_bytes);
}

/* Copies of a constant size are the fast ones, so this and take need 16 bytes of slack after the content. */
static char *put(char *out, u128 number, size_t bytes)
{
	memcpy(out, &number, sizeof(number));
	return out + bytes;
}

int block_save(const char *state_dir, const struct block *block)
{
	const struct header header = header_of(block);
	const size_t size = content_bytes(&header);
	char *content = xreallocarray(NULL, size + sizeof(u128), 1), *out = mempcpy(content, &header, sizeof(header));
	u128 last = header.first_number;

	VECTOR_FOREACH(row, &block->rows) {
		out = put(put(out, row->number - last, header.step_bytes), row->value, header.value_bytes);
		last = row->number;
	}
	put(out, crc32_z(0, (const Bytef *)content, size), sizeof(u128));

	char *directory = directory_of(state_dir, block->listing);
	char *path = path_of(state_dir, block->listing, block->begin);
	const int rc =
		directory_make(directory) ?: file_replace(path, &(struct iovec){ content, size + sizeof(u128) }, 1);

	free(path);
	free(directory);
	free(content);
	return rc;
}

static u128 take(const char *in, u128 mask)
{
	u128 number;

	memcpy(&number, in, sizeof(number));
	return number & mask;
}

static u128 mask_of(unsigned bytes)
{
	return bytes < sizeof(u128) ? ((u128)1 << 8 * bytes) - 1 : U128_MAX;
}

static bool read_header(const char *content, size_t size, struct header *ret)
{
	if (size < sizeof(*ret) + sizeof(u128))
		return false;
	size -= sizeof(u128);
	memcpy(ret, content, sizeof(*ret));
	return take(content + size, U128_MAX) == crc32_z(0, (const Bytef *)content, size) && ret->format == FORMAT &&
	       ret->count <= size && content_bytes(ret) == size && ret->begin < ret->end;
}

static void decode(const struct header *header, const char *in, struct block *block)
{
	const u128 step_mask = mask_of(header->step_bytes), value_mask = mask_of(header->value_bytes);
	row_list rows = block->rows;
	u128 number = header->first_number;

	if (rows.capacity < header->count) {
		rows.capacity = header->count;
		rows.items = xreallocarray(rows.items, rows.capacity, sizeof(*rows.items));
	}
	for (rows.count = 0; rows.count < header->count; in += header->step_bytes + header->value_bytes) {
		number += take(in, step_mask);
		rows.items[rows.count++] = (struct row){ number, take(in + header->step_bytes, value_mask) };
	}
	*block = (struct block){ header->begin, header->end, header->listing, header->time, rows };
}

int block_load(const char *state_dir, uint64_t listing, u128 begin, struct block *block)
{
	char *path = path_of(state_dir, listing, begin), *content = NULL;
	struct header header;
	size_t size;
	int rc = file_read(path, FILE_BYTES_MAX, &content, &size);

	if (rc == 0 && (!read_header(content, size, &header) || header.listing != listing || header.begin != begin))
		rc = fail(-EBADMSG, "%s is damaged", path);
	if (rc == 0)
		decode(&header, content + sizeof(header), block);
	free(content);
	free(path);
	return rc;
}

static struct listing_info describe(const char *directory)
{
	struct listing_info info = { strtoull(strrchr(directory, '/') + 1, NULL, 16) };
	path_list files = directory_scan(directory, "*");
	struct stat status;

	VECTOR_FOREACH(file, &files)
		if (stat(*file, &status) == 0) {
			info.bytes += status.st_size;
			info.changed = MAX(info.changed,
					   (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec);
		}
	path_list_free(&files);
	return info;
}

listing_infos blocks_list(const char *state_dir)
{
	char *root = xasprintf("%s/listings", state_dir);
	path_list directories = directory_scan(root, "+([0-9a-f])");
	listing_infos infos = { 0 };

	VECTOR_FOREACH(directory, &directories)
		*vector_push(&infos) = describe(*directory);
	path_list_free(&directories);
	free(root);
	return infos;
}

int blocks_remove(const char *state_dir, uint64_t listing)
{
	char *directory = directory_of(state_dir, listing);
	const int rc = directory_remove(directory);

	free(directory);
	return rc;
}

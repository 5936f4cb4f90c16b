/* A residue is ceil(p / 32) little-endian words. Version 13 and the proof's files put its CRC-32 before it; the
 * versions before have that at the end of the header line. */
#include "primality/prpll_file.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "common/failure.h"
#include "common/file.h"
#include "primality/residue.h"

enum {
	HEADER_BYTES_MAX = 256,
	BLOCK_MAX = 10000,
};

struct header {
	struct prpll_save save;
	uint64_t p, crc;
	bool has_crc;
};

static size_t words_size(uint64_t p)
{
	return 4 * DIVIDE_UP(p, 32);
}

/* crc is NULL if the data begins with it. */
static int read_words(const char *data, size_t size, const uint64_t *crc, uint64_t p, mpz_t value)
{
	const size_t head = crc ? 0 : sizeof(uint32_t);
	uint32_t leading = 0;

	if (size != head + words_size(p))
		return fail(-EBADMSG, "it has the wrong length");
	memcpy(&leading, data, head);
	if (crc32_z(0, (const Bytef *)data + head, size - head) != (crc ? *crc : le32toh(leading)))
		return fail(-EBADMSG, "its checksum is wrong");
	mpz_import(value, size - head, -1, 1, 0, 0, data + head);
	residue_reduce(value, p);
	return mpz_sgn(value) == 0 ? fail(-EBADMSG, "it holds zero") : 0;
}

/* Matches the start of text with a form in which # is a decimal number and $ a hexadecimal one. */
static bool scan(const char *text, const char *form, uint64_t *const *numbers)
{
	for (; *form; form++) {
		char *end = (char *)text + (*text == *form);

		if (*form == '#' || *form == '$')
			**numbers++ = strtoull(text, &end, *form == '#' ? 10 : 16);
		if (end == text)
			return false;
		text = end;
	}
	return true;
}

static bool parse_header(const char *text, struct header *header)
{
	struct prpll_save *save = &header->save;
	uint64_t *const prp[] = {
		&header->p, &save->iteration, &save->block, &save->res64, &save->errors, &header->crc
	};
	uint64_t *const ll[] = { &header->p, &save->iteration, &header->crc };

	save->is_prp = scan(text, "OWL PRP", NULL);
	header->has_crc = scan(text, "OWL PRP 12 # # # $ # #\n", prp) || scan(text, "OWL LL 1 E=# k=# CRC=#\n", ll);
	return header->has_crc || scan(text, "OWL PRP 13 N=1*2^#-1 k=# block=# res64=$ err=# ", prp) ||
	       scan(text, "OWL LL 13 N=1*2^#-1 k=# ", ll);
}

static int parse_save(const char *data, size_t size, uint64_t p, struct prpll_save *ret, mpz_t value)
{
	const char *end = memchr(data, '\n', size);
	struct header header = { 0 };

	if (!end || !parse_header(data, &header))
		return fail(-EBADMSG, "its format is not one that perfectd knows");
	if (header.p != p || header.save.iteration == 0 || header.save.iteration >= p - 2 ||
	    (header.save.is_prp && (header.save.block == 0 || header.save.block > BLOCK_MAX)))
		return fail(-EBADMSG, "it is not from the middle of a test of M%" PRIu64, p);
	*ret = header.save;
	return read_words(end + 1, data + size - (end + 1), header.has_crc ? &header.crc : NULL, p, value);
}

/* With no save, the file has no header. */
static int read_file(const char *path, uint64_t p, struct prpll_save *save, mpz_t value)
{
	char *data;
	size_t size;
	int rc = file_read(path, HEADER_BYTES_MAX + words_size(p), &data, &size);

	if (rc < 0)
		return rc;
	rc = save ? parse_save(data, size, p, save, value) : read_words(data, size, NULL, p, value);
	free(data);
	return rc < 0 ? fail_within(rc, "%s", path) : 0;
}

int prpll_read_save(const char *path, uint64_t p, struct prpll_save *ret, mpz_t value)
{
	return read_file(path, p, ret, value);
}

int prpll_read_point(const char *path, uint64_t p, mpz_t value)
{
	return read_file(path, p, NULL, value);
}

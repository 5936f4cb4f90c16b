#include "primality/cert.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/file.h"
#include "primality/chain.h"
#include "primality/proof_file.h"
#include "primality/residue.h"

double cert_squarings_left(const struct task_item *item)
{
	return json_count_at(item->options, "squarings") - chain_saved_position(item->state);
}

static char *start_path(const struct group *group)
{
	return xasprintf("%s/%s", group->context->state_dir, json_text_at(group->items->options, "file"));
}

static int read_start(const struct group *group, mpz_t ret)
{
	const uint64_t p = group->items->exponent;
	char *path = start_path(group), *bytes = NULL;
	size_t size;
	int rc = file_read(path, residue_size(p), &bytes, &size);

	if (rc == 0 && size < residue_size(p))
		rc = fail(-EBADMSG, "%s has %zu bytes, not %zu", path, size, residue_size(p));
	if (rc == 0) {
		residue_from_bytes(ret, (const uint8_t *)bytes, p);
		residue_reduce(ret, p);
		rc = mpz_sgn(ret) == 0 ? fail(-EBADMSG, "%s holds zero", path) : 0;
	}
	free(bytes);
	free(path);
	return rc < 0 ? fail_within(-EINVAL, "no start value") : 0;
}

static int cert_open(struct group *group)
{
	struct chain *chain = group->run = xcalloc(1, sizeof(*chain));

	chain_open(chain, group);
	chain->lanes->end = json_count_at(group->items->options, "squarings");

	const int rc = chain_restore(chain);

	return rc == 0 && chain->lanes->position == 0 ? read_start(group, chain->lanes->value) : rc;
}

static void cert_close(struct group *group)
{
	chain_close(group->run);
	free(group->run);
}

static int cert_poll(struct group *group, double seconds)
{
	const struct chain *chain = group->run;
	const uint64_t p = group->items->exponent;

	(void)seconds;
	if (!chain_done(chain))
		return NEED_DEVICE;
	/* The start value goes only when a stored state has the last one: a task later, which then finds it so. */
	if (chain_saved_position(group->items->state) < chain->lanes->end) {
		group->hands_over = true;
		return NEED_HOST;
	}

	char *path = start_path(group);

	unlink(path);
	free(path);
	group_report_outcome(group, 0,
			     json_pack("{s:s, s:o, s:I, s:i, s:O*}", "worktype", "Cert", "sha3-hash",
				       cert_hash(chain->lanes->value, p), "squarings", (json_int_t)chain->lanes->end,
				       "shift-count", 0, "aid", json_object_get(group->items->options, "aid")));
	report_state(group->report, p, NULL);
	return NEED_NOTHING;
}

static int cert_load(struct group *group)
{
	return chain_load(group->run);
}

static int cert_advance(struct group *group)
{
	return chain_advance(group->run);
}

static int cert_secure(struct group *group)
{
	return chain_secure(group->run);
}

static int cert_save(struct group *group)
{
	return chain_save(group->run);
}

static const struct algorithm cert_algorithm = {
	.squarings = cert_squarings_left,
	.open = cert_open,
	.close = cert_close,
	.poll = cert_poll,
	.save = cert_save,
	.load = cert_load,
	.advance = cert_advance,
	.secure = cert_secure,
};

static int cert_start(const struct task_context *context, const struct task_item *items, size_t count, void **ret)
{
	return batch_start(&cert_algorithm, context, items, count, ret);
}

const struct task_kind cert_task = { .name = "cert", .start = cert_start, BATCH_OPERATIONS };

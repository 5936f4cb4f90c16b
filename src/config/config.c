#include "config/config.h"

#include <libconfig.h>
#include <strings.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/json.h"
#include "common/protocol.h"
#include "common/text.h"
#include "config/prepare.h"
#include "worker/inventory.h"

#define DEFAULT_STALL_SECONDS 300

struct reading {
	struct config *config;
	unsigned line; /* of the setting being read */
};

struct key {
	const char *name;
	int (*read)(struct reading *reading, const struct key *key, const config_setting_t *setting);
	size_t offset; /* in struct config */
	double least, most;
	const struct key *members;
};

static void *field_of(const struct reading *reading, const struct key *key)
{
	return (char *)reading->config + key->offset;
}

/* config_prepare has made every integer a 64-bit one. */
static bool is_integer(const config_setting_t *setting)
{
	return config_setting_type(setting) == CONFIG_TYPE_INT64;
}

static int read_real(struct reading *reading, const struct key *key, const config_setting_t *setting)
{
	const double value =
		is_integer(setting) ? (double)config_setting_get_int64(setting) : config_setting_get_float(setting);

	if (!config_setting_is_number(setting) || !(value >= key->least && value <= key->most))
		return fail(-EINVAL, "must be a number from %g to %g", key->least, key->most);
	*(double *)field_of(reading, key) = value;
	return 0;
}

static int read_count(struct reading *reading, const struct key *key, const config_setting_t *setting)
{
	const double value = (double)config_setting_get_int64(setting);

	if (!is_integer(setting) || value < key->least || value > key->most)
		return fail(-EINVAL, "must be a whole number from %g to %g", key->least, key->most);
	*(unsigned *)field_of(reading, key) = (unsigned)value;
	return 0;
}

static int read_path(struct reading *reading, const struct key *key, const config_setting_t *setting)
{
	const char *path = config_setting_get_string(setting);

	if (!path || !*path || (double)strlen(path) > key->most)
		return fail(-EINVAL, "must be a path in quotes, of at most %g bytes", key->most);
	*(char **)field_of(reading, key) = xstrdup(path);
	return 0;
}

static int read_backend(struct reading *reading, const struct key *key, const config_setting_t *setting)
{
	const char *name = config_setting_get_string(setting);

	return name ? backend_parse(name, field_of(reading, key)) : fail(-EINVAL, "must be a name in quotes");
}

/* Hands each element of a list, or a lone value, to add as text. */
static int read_list(struct reading *reading, const config_setting_t *setting,
		     int (*add)(struct config *config, const char *text))
{
	const bool is_list = config_setting_is_list(setting);
	int rc = 0;

	for (int i = 0; i < (is_list ? config_setting_length(setting) : 1) && rc == 0; i++) {
		const config_setting_t *element = is_list ? config_setting_get_elem(setting, i) : setting;
		const char *text = config_setting_get_string(element);
		char digits[24];

		reading->line = config_setting_source_line(element);
		snprintf(digits, sizeof(digits), "%lld", config_setting_get_int64(element));
		rc = text || is_integer(element) ? add(reading->config, text ? text : digits)
						 : fail(-EINVAL, "takes whole numbers and text in quotes");
	}
	return rc;
}

static int add_device(struct config *config, const char *text)
{
	if (strcasecmp(text, "auto") == 0 && !config->devices)
		return 0;
	if (!inventory_selector_is_valid(text))
		return fail(-EINVAL, "'%.40s' is not an index, a PCI address, a UUID, gpu or cpu", text);
	config->devices = config->devices ? config->devices : json_array();
	json_array_append_new(config->devices, json_string(text));
	return 0;
}

static int add_argument(struct config *config, const char *text)
{
	config->on_event = config->on_event ? config->on_event : json_array();
	json_array_append_new(config->on_event, json_string_nocheck(text));
	return 0;
}

static int add_work_dir(struct config *config, const char *text)
{
	config->work_dirs = config->work_dirs ? config->work_dirs : json_array();
	if (!*text || json_array_append_new(config->work_dirs, json_string(text)) < 0)
		return fail(-EINVAL, "takes paths in UTF-8");
	return 0;
}

static int add_job(struct config *config, const char *text)
{
	return job_list_add(&config->queue, text) < 0 ? fail_within(-EINVAL, "\"%s\"", text_abbreviate(text).text) : 0;
}

static int read_devices(struct reading *reading, const struct key *key, const config_setting_t *setting)
{
	(void)key;
	if (config_setting_is_list(setting) && config_setting_length(setting) == 0)
		return fail(-EINVAL, "the list is empty; for no device at all, set backend = \"gmp\"");
	return read_list(reading, setting, add_device);
}

static int read_command(struct reading *reading, const struct key *key, const config_setting_t *setting)
{
	(void)key;
	return read_list(reading, setting, add_argument);
}

static int read_work_dirs(struct reading *reading, const struct key *key, const config_setting_t *setting)
{
	(void)key;
	return read_list(reading, setting, add_work_dir);
}

static int read_queue(struct reading *reading, const struct key *key, const config_setting_t *setting)
{
	(void)key;
	return read_list(reading, setting, add_job);
}

static int refuse_key(const struct key *keys, const char *name)
{
	const struct key *nearest = keys, *group = NULL;

	for (const struct key *key = keys; key->name; key++)
		for (const struct key *known = key->members ? key->members : key;; known++) {
			const struct key *candidate = known->name ? known : key;

			if (text_distance(name, candidate->name) < text_distance(name, nearest->name)) {
				nearest = candidate;
				group = candidate == key ? NULL : key;
			}
			if (candidate == key)
				break;
		}
	return fail(-EINVAL, "unknown key '%.40s': did you mean '%s'%s%s?", name, nearest->name,
		    group ? ", inside " : "", group ? group->name : "");
}

static int read_group(struct reading *reading, const struct key *group, const config_setting_t *settings)
{
	uint64_t seen = 0;

	if (!config_setting_is_group(settings))
		return fail(-EINVAL, "must be a group in braces");
	for (int i = 0; i < config_setting_length(settings); i++) {
		const config_setting_t *setting = config_setting_get_elem(settings, i);
		const struct key *key = group->members;

		reading->line = config_setting_source_line(setting);
		while (key->name && strcasecmp(key->name, config_setting_name(setting)) != 0)
			key++;
		if (!key->name)
			return refuse_key(group->members, config_setting_name(setting));
		if (seen & UINT64_C(1) << (key - group->members))
			return fail(-EINVAL, "%s is set twice", key->name);
		seen |= UINT64_C(1) << (key - group->members);
		if (key->read(reading, key, setting) < 0)
			return fail_within(-EINVAL, "%s", key->name);
	}
	return 0;
}

#define AT(member) offsetof(struct config, member)

static const struct key limit_keys[] = {
	{ "streams", read_count, AT(limits.streams), 1, STREAMS_MAX },
	{ "kernel_ms", read_real, AT(limits.kernel_ms), 1, 1000 },
	{ "duty_percent", read_count, AT(limits.duty_percent), 1, 100 },
	{ "memory_percent", read_count, AT(limits.memory_percent), 1, 100 },
	{ 0 },
};

static const struct key top_keys[] = {
	{ "state_dir", read_path, AT(state_dir), 1, 1024 },
	{ "socket", read_path, AT(socket), 1, sizeof((struct sockaddr_un){ 0 }.sun_path) - 1 },
	{ "metrics_file", read_path, AT(metrics_file), 1, 1024 },
	{ "checkpoint_seconds", read_real, AT(checkpoint_seconds), 0.001, 86400 },
	{ "proof_disk_gb", read_real, AT(proof_disk_gb), 0.001, 1e6 },
	{ "stall_seconds", read_real, AT(stall_seconds), 1, 86400 },
	{ "backend", read_backend, AT(backend) },
	{ "devices", read_devices },
	{ "on_event", read_command },
	{ "limits", read_group, .members = limit_keys },
	{ "queue", read_queue },
	{ "work_dirs", read_work_dirs },
	{ 0 },
};

static int config_parse(const char *text, const char *name, struct config *ret)
{
	struct config config = { .limits = LIMITS_DEFAULT, .stall_seconds = DEFAULT_STALL_SECONDS };
	struct reading reading = { &config };
	char *prepared = NULL;
	config_t parser;
	int rc = config_prepare(text, &prepared, &reading.line);

	config_init(&parser);
	if (rc == 0 && !config_read_string(&parser, prepared)) {
		reading.line = config_error_line(&parser);
		rc = fail(-EINVAL, "%s; a setting is NAME = VALUE; with text in \"quotes\"",
			  config_error_text(&parser));
	}
	if (rc == 0)
		rc = read_group(&reading, &(struct key){ .members = top_keys }, config_root_setting(&parser));
	config_destroy(&parser);
	free(prepared);
	if (rc < 0) {
		config_release(&config);
		return fail_within(rc, "%s:%u", name, reading.line);
	}
	*ret = config;
	return 0;
}

static void override_text(char **field, const char *text)
{
	if (text) {
		free(*field);
		*field = xstrdup(text);
	}
}

int config_override(struct config *config, const struct config_source *source)
{
	int rc = source->backend ? backend_parse(source->backend, &config->backend) : 0;

	override_text(&config->state_dir, source->state_dir);
	override_text(&config->socket, source->socket);
	if (rc < 0 || !source->device)
		return rc;

	char *selectors = xstrdup(source->device), *rest = selectors;

	json_decref(config->devices);
	config->devices = NULL;
	while (rest && rc == 0)
		rc = add_device(config, text_trim(strsep(&rest, ",")));
	free(selectors);
	return rc < 0 ? fail_within(rc, "--device") : 0;
}

int config_load(const struct config_source *source, struct config *ret)
{
	if (!source->file || (source->file_is_optional && access(source->file, F_OK) < 0 && errno == ENOENT))
		return config_parse("", "", ret);

	char *text;
	int rc = text_read_file(source->file, JOB_TEXT_MAX, &text);

	if (rc < 0)
		return rc;
	rc = config_parse(text, source->file, ret);
	free(text);
	return rc;
}

void config_release(struct config *config)
{
	free(config->state_dir);
	free(config->socket);
	free(config->metrics_file);
	json_decref(config->devices);
	json_decref(config->on_event);
	json_decref(config->work_dirs);
	job_list_free(&config->queue);
	*config = (struct config){ 0 };
}

/* `perfectctl backup DIR`: receives the files beside DIR, and renames them into place once all have come. */
#include <dirent.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/failure.h"
#include "common/file.h"
#include "ctl/actions.h"

struct backup {
	char *partial;
	uint64_t files, bytes;
};

static int receive_bytes(struct client *client, uint64_t size, FILE *file)
{
	const int rc = client_receive_bytes(client, size, file);

	if (rc < 0)
		return rc;
	return fflush(file) != 0 || fsync(fileno(file)) < 0 ? fail_errno("cannot write") : 0;
}

static int receive_file(struct client *client, const json_t *item, void *userdata)
{
	struct backup *backup = userdata;
	const char *name = json_text_at(item, "file");

	if (strstr(name, ".."))
		return fail(-EBADMSG, "the daemon named a file outside the backup");

	char *path = xasprintf("%s/%s", backup->partial, name), *copy = xstrdup(path);
	const char *parent = dirname(copy);
	int rc = directory_make(parent);
	FILE *file = rc == 0 ? fopen(path, "wxe") : NULL;

	if (rc == 0)
		rc = file ? receive_bytes(client, json_count_at(item, "bytes"), file) : fail_errno("cannot create");
	if (file)
		fclose(file);
	rc = rc < 0 ? fail_within(rc, "%s", path) : directory_sync(parent);
	backup->files++;
	backup->bytes += json_count_at(item, "bytes");
	free(copy);
	free(path);
	return rc;
}

static bool is_free(const char *path)
{
	DIR *directory = opendir(path);
	unsigned entries = 0;

	if (!directory)
		return errno == ENOENT;
	while (readdir(directory))
		entries++;
	closedir(directory);
	return entries <= 2;
}

int action_backup(struct client *client)
{
	char *target = client->words[0];

	for (size_t length = strlen(target); length > 1 && target[length - 1] == '/';)
		target[--length] = '\0';
	if (!is_free(target))
		return fail(-EEXIST, "%s must be a new or an empty directory", target);

	struct backup backup = { xasprintf("%s.partial-%d", target, getpid()) };
	int rc = client_request(client, "backup", NULL, receive_file, &backup, NULL);

	if (rc == 0 && rename(backup.partial, target) < 0)
		rc = fail_errno("cannot create %s", target);
	if (rc == 0)
		rc = directory_sync(dirname(backup.partial));
	else
		directory_remove(backup.partial);
	free(backup.partial);
	if (rc == 0 && client->json)
		json_print_new(stdout, json_pack("{s:I, s:I}", "files", (json_int_t)backup.files, "bytes",
						 (json_int_t)backup.bytes));
	else if (rc == 0)
		printf("copied %.1f MB to %s, which is a state directory of its own\n", (double)backup.bytes / 1e6,
		       target);
	return rc;
}

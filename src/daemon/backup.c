#include "daemon/backup.h"

#include <fcntl.h>
#include <fts.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/channel.h"
#include "common/failure.h"
#include "common/file.h"
#include "search/report.h"
#include "store/copy.h"
#include "store/record.h"

enum { SEND_TIMEOUT_SECONDS = 30 };

struct backup {
	sd_event *event;
	struct store *store;
	struct store_copy *copy;
	char *snapshot;
	pid_t sender;
};

static bool is_busy;

/* Calls visit for each directory and plain file below root, with its path from there. */
static int walk_tree(const char *root, int (*visit)(FTS *tree, FTSENT *entry, const char *name, void *userdata),
		     void *userdata)
{
	FTS *tree = fts_open((char *const[]){ (char *)root, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	int rc = tree ? 0 : fail_errno("cannot read %s", root);

	for (FTSENT *entry; rc == 0 && (entry = fts_read(tree));)
		if (entry->fts_level > 0 && (entry->fts_info == FTS_D || entry->fts_info == FTS_F))
			rc = visit(tree, entry,
				   entry->fts_path + strlen(root) + strspn(entry->fts_path + strlen(root), "/"),
				   userdata);
	if (tree)
		fts_close(tree);
	return rc;
}

/* A hard link serves as a copy: only files of points change in place, and only past what a stored state covers. */
static int link_entry(FTS *tree, FTSENT *entry, const char *name, void *snapshot)
{
	if (entry->fts_level == 1 && strcmp(name, RESIDUE_DIRECTORY) != 0 && strcmp(name, "proofs") != 0)
		return fts_set(tree, entry, FTS_SKIP);

	char *path = xasprintf("%s/%s", (const char *)snapshot, name);
	const int made = entry->fts_info == FTS_D ? mkdir(path, 0700) : link(entry->fts_path, path);
	const int rc = made < 0 && errno != ENOENT ? fail_errno("cannot create %s", path) : 0;

	free(path);
	return rc;
}

static int send_entry(FTS *tree, FTSENT *entry, const char *name, void *userdata)
{
	struct channel *channel = userdata;
	off_t left = entry->fts_statp->st_size;

	(void)tree;
	if (entry->fts_info != FTS_F)
		return 0;

	const int fd = open(entry->fts_path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return -errno;

	int rc = channel_send(channel, json_pack("{s:{s:s, s:I}}", "item", "file", name, "bytes", (json_int_t)left));

	for (ssize_t sent; rc == 0 && left > 0; left -= sent)
		if ((sent = sendfile(channel->fd, fd, NULL, left)) <= 0)
			rc = -EPIPE;
	close(fd);
	return rc;
}

/* Keeps the socket alone open: the lock and the other clients are the daemon's. */
static _Noreturn void send_snapshot(const char *snapshot, int socket)
{
	struct channel channel = { .fd = dup2(socket, STDERR_FILENO + 1) };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	closefrom(channel.fd + 1);
	setsockopt(channel.fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ SEND_TIMEOUT_SECONDS },
		   sizeof(struct timeval));

	const int rc = walk_tree(snapshot, send_entry, &channel);

	directory_remove(snapshot);
	if (rc == 0)
		channel_send(&channel, json_pack("{s:b}", "ok", true));
	_exit(EXIT_SUCCESS);
}

static int on_sent(sd_event_source *source, const siginfo_t *status, void *userdata)
{
	(void)status, (void)userdata;
	is_busy = false;
	sd_event_source_unref(source);
	return 0;
}

static int watch_sender(struct backup *backup)
{
	sd_event_source *source; /* on_sent drops it */
	const int rc = sd_event_add_child(backup->event, &source, backup->sender, WEXITED, on_sent, NULL);

	if (rc >= 0)
		return 0;
	kill(backup->sender, SIGKILL);
	waitpid(backup->sender, NULL, 0);
	backup->sender = 0;
	return fail(rc, "cannot watch a process");
}

int backup_begin(sd_event *event, struct store *store, struct backup **ret)
{
	if (is_busy)
		return fail(-EBUSY, "another backup is under way");

	struct backup *backup = xcalloc(1, sizeof(*backup));

	*backup = (struct backup){ event, store };
	backup->snapshot = xasprintf("%s/" STORE_DATA_FILE ".snapshot", store_directory(store));
	is_busy = true;

	int rc = directory_remove(backup->snapshot);

	rc = rc ?: directory_make(backup->snapshot);
	rc = rc ?: store_copy_open(store, backup->snapshot, &backup->copy);
	if (rc < 0)
		backup_free(backup);
	else
		*ret = backup;
	return rc;
}

void backup_free(struct backup *backup)
{
	if (!backup)
		return;
	store_copy_close(backup->copy);
	if (backup->sender <= 0) {
		directory_remove(backup->snapshot);
		is_busy = false;
	}
	free(backup->snapshot);
	free(backup);
}

int backup_step(struct backup *backup, int socket)
{
	int rc = store_copy_step(backup->copy);

	/* The files are linked in the turn that ends the copy, so they are those that it names. */
	rc = rc ?: walk_tree(store_directory(backup->store), link_entry, backup->snapshot);
	if (rc == 0 && (backup->sender = fork()) == 0)
		send_snapshot(backup->snapshot, socket);
	if (rc == 0 && backup->sender < 0)
		rc = fail_errno("cannot start a process");
	return rc ?: watch_sender(backup);
}

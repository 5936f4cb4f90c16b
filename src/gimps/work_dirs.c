#include "gimps/work_dirs.h"

#include <pwd.h>
#include <unistd.h>

#include "common/directory_scan.h"
#include "common/failure.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "gimps/binding.h"
#include "gimps/delivery.h"
#include "gimps/inputs.h"
#include "gimps/lock.h"
#include "gimps/progress.h"
#include "plan/squaring.h"
#include "plan/trial.h"
#include "schedule/status.h"

#define POLL_SECONDS 0.2
#define POLL_SHARE 0.05       /* of the event loop's time, at most, however long the files are */
#define RETRY_SECONDS 2.0     /* after a failure */
#define VISIT_SPACING 20      /* times the length of the last one */
#define LOCK_NOTE_SECONDS 2.0 /* A shorter wait is routine. */
#define PROGRESS_SECONDS 60.0

struct served_file {
	struct work_file file;
	struct stat seen, add_seen; /* at the last poll */
	bool is_read;
	double waiting_since, retry_at;
	json_t *trouble; /* why the last visit failed; NULL if it did not */
	json_t *remarks; /* of inputs_collect */
};

struct directory {
	char *path;
	struct lock_token token;
	VECTOR(struct served_file) files;
	bool is_swept;
	json_t *trouble;
};

struct work_dirs {
	struct scheduler *scheduler;
	VECTOR(struct directory) directories;
	bool is_bound; /* the queue has the jobs of the files as they were last read */
	double next_poll, next_progress;
	json_t *trouble;
	json_t *notes; /* what each is about -> its text */
};

struct work_dirs *work_dirs_open(struct scheduler *scheduler)
{
	struct work_dirs *dirs = xcalloc(1, sizeof(*dirs));
	const json_t *path;
	size_t index;

	*dirs = (struct work_dirs){ .scheduler = scheduler, .notes = json_object() };
	json_array_foreach(scheduler->config->work_dirs, index, path) {
		struct directory *directory = vector_push(&dirs->directories);

		directory->path = xstrdup(json_string_value(path));
		lock_token_init(&directory->token, directory->path);
	}
	work_dirs_poll(dirs);
	return dirs;
}

void work_dirs_close(struct work_dirs *dirs)
{
	if (!dirs)
		return;
	VECTOR_FOREACH(directory, &dirs->directories) {
		VECTOR_FOREACH(served, &directory->files) {
			work_file_clear(&served->file);
			json_decref(served->trouble);
			json_decref(served->remarks);
		}
		vector_free(&directory->files);
		lock_token_close(&directory->token);
		json_decref(directory->trouble);
		free(directory->path);
	}
	vector_free(&dirs->directories);
	json_decref(dirs->trouble);
	json_decref(dirs->notes);
	free(dirs);
}

/* Keeps the last failure, with its cure, if rc is one. */
static void set_trouble(json_t **trouble, int rc, const char *directory)
{
	const struct passwd *user = rc == -EACCES ? getpwuid(geteuid()) : NULL;

	if (rc == -EACCES)
		failure_set("%s. Run: chown -R %s: %s", failure_text(), user ? user->pw_name : PACKAGE_NAME, directory);
	else if (rc == -EROFS)
		failure_set("%s. Add ReadWritePaths=%s with: systemctl edit perfectd", failure_text(), directory);
	else if (rc == -ENOENT)
		failure_set("%s. Create %s; under systemd, not in /home or /tmp", failure_text(), directory);
	json_decref(*trouble);
	*trouble = rc < 0 ? json_lossy_string(failure_text()) : NULL;
}

static void add_file(struct directory *directory, const char *worker)
{
	struct served_file served = { 0 };

	work_file_init(&served.file, directory->path, worker);
	VECTOR_FOREACH(known, &directory->files)
		if (strcmp(known->file.path, served.file.path) == 0) {
			work_file_clear(&served.file);
			return;
		}
	served.remarks = json_object();
	*vector_push(&directory->files) = served;
}

static void discover_files(struct directory *directory)
{
	path_list paths = directory_scan(directory->path, "worktodo?(-+([0-9])).@(txt|add)");

	VECTOR_FOREACH(path, &paths) {
		*strrchr(*path, '.') = '\0';
		add_file(directory, strrchr(*path, '/') + strlen("/worktodo"));
	}
	path_list_free(&paths);
}

/* Editors and shells take no lock, so a file is left alone until it has kept still from one poll to the next. */
static bool keeps_still(const char *path, struct stat *seen)
{
	const struct stat before = *seen;

	if (stat(path, seen) < 0)
		*seen = (struct stat){ 0 };
	return file_same_version(&before, seen);
}

static int take_additions(const struct lock_token *token, struct work_file *file)
{
	const int rc = lock_take(token, file->add_path) ?: work_file_take_additions(file);

	lock_release(token, file->add_path);
	return rc;
}

static int deliver(struct queue *queue, const struct lock_token *token, struct work_file *file)
{
	const int rc = lock_take(token, file->results_path) ?: delivery_make(queue, file);

	lock_release(token, file->results_path);
	return rc;
}

static int visit(struct work_dirs *dirs, const struct lock_token *token, struct served_file *served, bool has_additions)
{
	struct queue *queue = dirs->scheduler->queue;
	struct work_file *file = &served->file;
	const struct stat before = file->status;
	int rc = lock_take(token, file->path) ?: work_file_read(file);

	if (rc == 0) {
		const int added = has_additions ? take_additions(token, file) : 0;
		char *cause = xstrdup(failure_text());

		rc = delivery_is_due(queue, file) ? deliver(queue, token, file) : 0;
		if (rc == 0 && added < 0) /* A bad drop box holds up no result. */
			rc = fail(added, "%s", cause);
		free(cause);
		dirs->is_bound &= served->is_read && file_same_version(&before, &file->status);
		served->is_read = true;
	}
	lock_release(token, file->path);
	return rc;
}

static void poll_file(struct work_dirs *dirs, struct directory *directory, struct served_file *served, double now)
{
	struct work_file *file = &served->file;
	const bool is_still = keeps_still(file->path, &served->seen) || !directory->is_swept;
	const bool has_additions = keeps_still(file->add_path, &served->add_seen) && served->add_seen.st_mode;

	if (!is_still || now < served->retry_at)
		return;

	const bool is_due = !served->is_read || !file_same_version(&served->seen, &file->status) || has_additions ||
			    delivery_is_due(dirs->scheduler->queue, file);
	const int rc = is_due ? visit(dirs, &directory->token, served, has_additions) : 0;

	if (rc == 0 && is_due)
		served->seen = file->status;
	served->waiting_since = rc == -EAGAIN ? served->waiting_since ?: now : 0;
	/* A visit reads the whole file, so a long one waits for more results to deliver at once. */
	served->retry_at =
		now + (rc < 0 && rc != -EAGAIN ? RETRY_SECONDS
					       : MIN(VISIT_SPACING * (monotonic_seconds() - now), RETRY_SECONDS));
	set_trouble(&served->trouble, rc == -EAGAIN && now < served->waiting_since + LOCK_NOTE_SECONDS ? 0 : rc,
		    directory->path);
}

/* Our old locks have kept the files as the crash left them, so they go only after the first visits. */
static void sweep_locks(struct directory *directory)
{
	path_list locks = directory_scan(directory->path, "*.lck");

	VECTOR_FOREACH(lock, &locks)
		lock_remove_if_ours(&directory->token, *lock);
	path_list_free(&locks);
	directory->is_swept = true;
}

static void poll_directory(struct work_dirs *dirs, struct directory *directory, double now)
{
	const int rc = lock_token_hold(&directory->token);

	dirs->is_bound &= !directory->trouble == (rc == 0);
	set_trouble(&directory->trouble, rc, directory->path);
	if (rc < 0)
		return;
	discover_files(directory);
	VECTOR_FOREACH(served, &directory->files)
		poll_file(dirs, directory, served, now);
	if (!directory->is_swept)
		sweep_locks(directory);
}

static int bind_jobs(struct work_dirs *dirs)
{
	struct queue *queue = dirs->scheduler->queue;
	const size_t pending = queue->counts[JOB_PENDING];
	VECTOR(struct work_file *) files = { 0 };
	bool is_complete = true;

	VECTOR_FOREACH(directory, &dirs->directories) {
		is_complete &= !directory->trouble;
		VECTOR_FOREACH(served, &directory->files) {
			is_complete &= served->is_read;
			*vector_push(&files) = &served->file;
		}
	}

	int rc = binding_update(queue, files.items, files.count, is_complete);

	vector_free(&files);
	VECTOR_FOREACH(directory, &dirs->directories)
		VECTOR_FOREACH(served, &directory->files) {
			json_object_clear(served->remarks);
			rc = rc ?: inputs_collect(queue, &served->file, served->remarks);
		}
	dirs->scheduler->untidy |= queue->counts[JOB_PENDING] < pending;
	scheduler_wake(dirs->scheduler);
	return rc;
}

struct progress {
	double fraction, seconds; /* that the part which is done takes at the present speed */
};

/* Several devices may share one job's trial factoring. */
static struct progress trial_progress(const struct scheduler *scheduler, const struct assignment *claim)
{
	json_t *status = status_of_job(scheduler, claim->job);
	const double fraction = json_real_at(status, "fraction"), left = json_real_at(status, "eta_seconds");

	json_decref(status);
	return (struct progress){ fraction, fraction < 1 ? left * fraction / (1 - fraction) : 0 };
}

static struct progress test_progress(const struct assignment *claim)
{
	const double whole =
		claim->stage->host_seconds(&(struct task_item){ .exponent = work_exponent(&claim->job->job) });
	const double fraction = 1 - claim->host_seconds * (1 - claim->fraction) / whole;
	const double done_by_claim = claim->host_seconds * claim->fraction / whole;

	return (struct progress){ fraction, done_by_claim > 0 ? claim->seconds * fraction / done_by_claim : 0 };
}

static bool report_claim(const struct work_dirs *dirs, const struct assignment *claim)
{
	const struct job *job = &claim->job->job;
	const struct progress done =
		claim->stage == &trial_stage ? trial_progress(dirs->scheduler, claim) : test_progress(claim);

	if (done.fraction <= 0 || done.seconds <= 0)
		return false;
	VECTOR_FOREACH(directory, &dirs->directories)
		VECTOR_FOREACH(served, &directory->files)
			if (work_file_find(&served->file, job) &&
			    progress_write(directory->path, job, done.fraction, done.seconds) < 0)
				log_warning("%s", failure_text());
	return true;
}

/* True if anything was reported. */
static bool report_progress(const struct work_dirs *dirs)
{
	const struct assignment *claim;
	bool reported = false;

	TAILQ_FOREACH(claim, &dirs->scheduler->claims, link)
		if (claim->job->origin == FROM_WORK_FILE && claim->job->state == JOB_PENDING &&
		    (claim->stage == &trial_stage || claim->stage == &prp_stage || claim->stage == &ll_stage))
			reported |= report_claim(dirs, claim);
	return reported;
}

static void add_trouble(json_t *notes, json_t *trouble)
{
	if (trouble)
		json_object_set(notes, json_string_value(trouble), trouble);
}

static void update_notes(struct work_dirs *dirs)
{
	json_t *notes = json_object(), *text;
	const char *about;

	add_trouble(notes, dirs->trouble);
	VECTOR_FOREACH(directory, &dirs->directories) {
		add_trouble(notes, directory->trouble);
		VECTOR_FOREACH(served, &directory->files) {
			add_trouble(notes, served->trouble);
			json_object_update(notes, served->file.refusals);
			json_object_update(notes, served->remarks);
		}
	}
	json_object_foreach(notes, about, text)
		if (!json_object_get(dirs->notes, about))
			log_warning("%s", json_string_value(text));
	json_decref(dirs->notes);
	dirs->notes = notes;
}

void work_dirs_poll(struct work_dirs *dirs)
{
	const double now = monotonic_seconds();

	if (!dirs || now < dirs->next_poll)
		return;
	VECTOR_FOREACH(directory, &dirs->directories)
		poll_directory(dirs, directory, now);
	if (!dirs->is_bound) {
		const int rc = bind_jobs(dirs);

		dirs->is_bound = rc == 0;
		set_trouble(&dirs->trouble, rc, store_directory(dirs->scheduler->queue->store));
	}
	if (now >= dirs->next_progress && report_progress(dirs))
		dirs->next_progress =
			now + MIN(dirs->scheduler->config->checkpoint_seconds ?: PROGRESS_SECONDS, PROGRESS_SECONDS);
	update_notes(dirs);
	dirs->next_poll = now + MAX(POLL_SECONDS, (monotonic_seconds() - now) / POLL_SHARE);
}

void work_dirs_add_notes(const struct work_dirs *dirs, json_t *notes)
{
	const char *about;
	json_t *text;

	if (dirs)
		json_object_foreach(dirs->notes, about, text)
			json_array_append(notes, text);
}

#include "primality/background.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "common/util.h"

struct background {
	void (*work)(void *data);
	void (*release)(void *data);
	void *data;
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	bool done, dropped;
};

/* The thread and the owner each set their flag; the second to do so cleans up. */
static void let_go(struct background *background, bool *flag)
{
	pthread_mutex_lock(&background->mutex);
	*flag = true;

	const bool last = background->done && background->dropped;

	pthread_cond_signal(&background->changed);
	pthread_mutex_unlock(&background->mutex);
	if (!last)
		return;
	background->release(background->data);
	pthread_cond_destroy(&background->changed);
	pthread_mutex_destroy(&background->mutex);
	free(background);
}

static void *run(void *argument)
{
	struct background *background = argument;

	background->work(background->data);
	let_go(background, &background->done);
	return NULL;
}

struct background *background_start(void (*work)(void *data), void (*release)(void *data), void *data)
{
	struct background *background = xcalloc(1, sizeof(*background));
	pthread_t thread;

	*background = (struct background){ work, release, data, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };
	if (pthread_create(&thread, NULL, run, background) == 0) {
		pthread_detach(thread);
	} else { /* At the limit on threads, the work is still worth doing. */
		work(data);
		background->done = true;
	}
	return background;
}

void *background_result(struct background *background, double seconds)
{
	const double deadline = monotonic_seconds() + seconds;
	const struct timespec until = { (time_t)deadline, (long)((deadline - (double)(time_t)deadline) * 1e9) };
	int rc = 0;

	pthread_mutex_lock(&background->mutex);
	while (!background->done && seconds > 0 && rc == 0)
		rc = pthread_cond_clockwait(&background->changed, &background->mutex, CLOCK_MONOTONIC, &until);

	void *data = background->done ? background->data : NULL;

	pthread_mutex_unlock(&background->mutex);
	return data;
}

void background_drop(struct background *background)
{
	if (background)
		let_go(background, &background->dropped);
}

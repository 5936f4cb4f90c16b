/* The verbs that work with the daemon's own config and store. */
#include "common/failure.h"
#include "common/log.h"
#include "daemon/directories.h"
#include "daemon/service.h"
#include "daemon/verbs.h"
#include "store/salvage.h"

enum exit_status verb_failed(enum exit_status status)
{
	log_error("%s", failure_text());
	return status;
}

enum exit_status verb_serve(struct invocation *invocation)
{
	struct service service = { .source = invocation->source, .config = invocation->config, .is_daemon = true };

	invocation->config = (struct config){ 0 };
	directories_fill_defaults(&service.config);

	int rc = service_open(&service);

	if (rc == 0) {
		log_info("version " PACKAGE_VERSION ", with its state in %s, listens on %s", service.config.state_dir,
			 service.config.socket);
		rc = service_loop(&service);
	}

	const enum exit_status status = rc < 0 ? verb_failed(EXIT_FAILED) : EXIT_DONE;

	if (rc == -EACCES)
		log_error("to serve as this user, give --state-dir and --socket; for one job, use 'perfectd run JOB'");
	service_close(&service);
	return status;
}

enum exit_status verb_check_config(struct invocation *invocation)
{
	const size_t jobs = invocation->config.queue.count;

	if (invocation->json)
		json_print_new(stdout, json_pack("{s:b, s:I}", "ok", true, "jobs", (json_int_t)jobs));
	else
		printf("%s is sound, with %zu job%s in its queue\n", invocation->source.file, jobs,
		       jobs == 1 ? "" : "s");
	return EXIT_DONE;
}

enum exit_status verb_check_store(struct invocation *invocation)
{
	struct store_census census;

	directories_fill_defaults(&invocation->config);

	const int rebuilt = store_salvage(invocation->config.state_dir, &census);

	if (rebuilt < 0)
		return verb_failed(EXIT_FAILED);
	if (invocation->json)
		json_print_new(stdout,
			       json_pack("{s:b, s:I, s:I, s:I}", "rebuilt", rebuilt, "sound", (json_int_t)census.sound,
					 "damaged", (json_int_t)census.damaged, "breaks", (json_int_t)census.breaks));
	else if (rebuilt)
		printf("The store was damaged, and is rebuilt from its %zu sound records. Lost: %zu bad records and "
		       "%zu "
		       "unreadable stretches.\nThe old file is kept beside it. Stored jobs redo what is missing.\n",
		       census.sound, census.damaged, census.breaks);
	else
		printf("The store is sound: %zu records.\n", census.sound);
	return EXIT_DONE;
}

#include <getopt.h>

#include "common/failure.h"
#include "common/log.h"
#include "common/text.h"
#include "ctl/actions.h"

enum { WATCH = 1, WAIT = 2, FOUND = 4, FROM_FILE = 8, MANY = 1 << 30 };

static const struct command {
	const char *name, *arguments, *help;
	int (*run)(struct client *client);
	size_t least_words, most_words;
	unsigned options;
} commands[] = {
	{ "status", "[--watch]", "what each device is doing", action_status, 0, 0, WATCH },
	{ "add", "[--wait] JOB | --file FILE", "queue jobs; with --wait, print their results", action_add, 0, MANY,
	  WAIT | FOUND | FROM_FILE },
	{ "list", "", "the jobs", action_list },
	{ "show", "P", "all that is known about one exponent", action_show, 1, 1 },
	{ "results", "[--found] [EXPONENTS]", "stored results; --found keeps factors and primes", action_results, 0,
	  MANY, FOUND },
	{ "output", "[--found] ID", "the results of one job, waiting for its end", action_output, 1, 1, FOUND },
	{ "perfect", "P", "the perfect number of a proved prime, in decimal", action_perfect, 1, 1 },
	{ "remove", "ID...", "stop and forget jobs; their progress is kept, but for `again`", action_remove, 1, MANY },
	{ "retry", "[ID]", "revive parked jobs and devices that are set aside", action_retry, 0, 1 },
	{ "pause", "", "checkpoint and free the devices", action_pause },
	{ "resume", "", "go on after a pause", action_resume },
	{ "reload", "", "apply the config file; a bad one changes nothing", action_reload },
	{ "metrics", "", "the status, for Prometheus", action_metrics },
	{ "report", "FILE.html", "one page on coverage, findings, throughput and the queue", action_report, 1, 1 },
	{ "backup", "DIR", "copy the state directory while the service runs", action_backup, 1, 1 },
	{ "import", "DIR...", "merge the stores of shards, or GIMPS result files", action_import, 1, MANY },
};

static void print_help(void)
{
	puts("Usage: perfectctl [--socket PATH] [--json] COMMAND\nSteers the perfectd service.\n");
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		printf("  %s %-*s %s\n", commands[i].name, 31 - (int)strlen(commands[i].name), commands[i].arguments,
		       commands[i].help);
	puts("\nThe socket is $PERFECTD_SOCKET, or else " DEFAULT_SOCKET ". See perfectctl(1).");
}

static int run_command(struct client *client, const char *name, unsigned options)
{
	const struct command *command = commands;

	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		if (text_distance(name, commands[i].name) < text_distance(name, command->name))
			command = &commands[i];
	if (text_distance(name, command->name) > 0)
		return client_bad_usage(
			client, fail(-EINVAL, "unknown command '%.40s': did you mean '%s'?", name, command->name));
	if (client->word_count < command->least_words || client->word_count > command->most_words ||
	    (options & ~command->options))
		return client_bad_usage(client,
					fail(-EINVAL, "usage: perfectctl %s %s", command->name, command->arguments));
	return command->run(client);
}

static const struct option long_options[] = {
	{ "socket", required_argument, NULL, 's' },
	{ "json", no_argument, NULL, 'j' },
	{ "watch", no_argument, NULL, WATCH },
	{ "wait", no_argument, NULL, WAIT },
	{ "found", no_argument, NULL, FOUND },
	{ "help", no_argument, NULL, 'h' },
	{ "file", required_argument, NULL, FROM_FILE },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

int main(int argc, char **argv)
{
	struct client client = { getenv("PERFECTD_SOCKET") ?: DEFAULT_SOCKET, .channel.fd = -1,
				 .failure_status = EXIT_FAILED };
	unsigned options = 0;
	int option;

	while ((option = getopt_long(argc, argv, "hV", long_options, NULL)) != -1 && !strchr("hV?", option)) {
		client.socket = option == 's' ? optarg : client.socket;
		client.file = option == FROM_FILE ? optarg : client.file;
		client.json |= option == 'j';
		options |= option <= FROM_FILE ? option : 0;
	}
	if (option == 'h' || option == 'V') {
		option == 'h' ? print_help() : (void)puts("perfectctl " PACKAGE_VERSION);
		return EXIT_DONE;
	}
	if (option == '?' || optind == argc) {
		log_error("%ssee 'perfectctl --help'", option == '?' ? "" : "a command is missing: ");
		return EXIT_BAD_USAGE;
	}
	client.watch = options & WATCH;
	client.wait = options & WAIT;
	client.found = options & FOUND;
	client.words = argv + optind + 1;
	client.word_count = argc - optind - 1;

	int rc = run_command(&client, argv[optind], options);

	if ((fflush(stdout) != 0 || ferror(stdout)) && rc == 0)
		rc = fail(-EIO, "cannot write to standard output");
	if (rc < 0)
		log_error("%s", failure_text());
	channel_close(&client.channel);
	return rc < 0 ? (int)client.failure_status : EXIT_DONE;
}

#include <getopt.h>

#include "common/failure.h"
#include "common/log.h"
#include "common/text.h"
#include "daemon/service.h"
#include "daemon/verbs.h"
#include "worker/wire.h"
#include "worker/worker.h"

static const struct verb {
	const char *name, *arguments, *help;
	enum exit_status (*run)(struct invocation *invocation);
	bool reads_default_config;
} verbs[] = {
	{ "", "", "the service, in the foreground", verb_serve, true },
	{ "run", "JOB | --file FILE", "do one job, or one from each line, and exit", verb_run, false },
	{ "verify", "FILE", "check a PRP proof", verb_verify, false },
	{ "devices", "", "list the OpenCL devices, and why a card is missing", verb_devices, false },
	{ "selftest", "", "check every kernel against known answers", verb_selftest, false },
	{ "bench", "", "measure each device for a few seconds", verb_bench, false },
	{ "check-store", "", "verify a store, and salvage it if it is damaged", verb_check_store, true },
	{ "--check-config", "", "check the config file", verb_check_config, true },
};

static void print_help(void)
{
	puts("Usage: perfectd [OPTIONS] [VERB]\nSearches for Mersenne primes, and so for even perfect numbers, on "
	     "GPUs.\n");
	for (size_t i = 0; i < ARRAY_LENGTH(verbs); i++)
		printf("  %s %-*s %s\n", *verbs[i].name ? verbs[i].name : "(none)",
		       22 - (int)strlen(*verbs[i].name ? verbs[i].name : "(none)"), verbs[i].arguments, verbs[i].help);
	puts("\nOptions, before or after the verb:\n"
	     "  --config FILE           settings; the service reads " DEFAULT_CONFIG_FILE "\n"
	     "  --state-dir DIR         where the store is\n"
	     "  --socket PATH           where perfectctl connects\n"
	     "  --device WHICH          auto, gpu, cpu, or indexes, PCI addresses or UUIDs with commas\n"
	     "  --backend WHICH         auto, fp64, integer or gmp\n"
	     "  --json                  one JSON object a line\n"
	     "  --found                 with run: print only factors and primes\n"
	     "  --shard I/N             with run: do share I of N, counted from 0\n"
	     "  --dry-run               with run: print the plan, and run nothing\n"
	     "  --help, --version\n"
	     "\nJobs:\n"
	     "  search 2..5000                    every stage that pays, to a verdict\n"
	     "  factor 140000041 bits=76..77      trial factoring; also k=LO..HI and all\n"
	     "  pm1 140000041 b1=1M b2=30M        P-1 factoring\n"
	     "  prp 86243    ll 86243             primality tests\n"
	     "  divisors 2..10G q=2^40..2^41      the factors in a range of q, for all the exponents at once\n"
	     "  residues 2..1M q=233              2^p mod q\n"
	     "  order 233 2047 1000..2000         the order of 2 modulo odd numbers\n"
	     "\nSee perfectd(8).");
}

static const struct verb *find_verb(const char *name)
{
	const struct verb *nearest = verbs + 1;

	for (const struct verb *verb = verbs; verb < verbs + ARRAY_LENGTH(verbs); verb++) {
		if (strcmp(name, verb->name) == 0)
			return verb;
		if (*verb->name && text_distance(name, verb->name) < text_distance(name, nearest->name))
			nearest = verb;
	}
	if (text_distance(name, nearest->name) <= 2)
		log_error("unknown verb '%.40s': did you mean '%s'?", name, nearest->name);
	else
		log_error("unknown verb '%.40s'; a job goes after 'run', as in: perfectd run search 2..5000", name);
	return NULL;
}

/* Returns the verb's name, or NULL with the exit status. */
static const char *parse_options(int argc, char **argv, struct invocation *invocation, enum exit_status *status)
{
	int json = 0, found = 0, dry_run = 0, check_config = 0, option, index = 0;
	const char **values[] = { &invocation->source.file,   &invocation->source.state_dir, &invocation->source.socket,
				  &invocation->source.device, &invocation->source.backend,   &invocation->file,
				  &invocation->shard };
	const struct option options[] = {
		{ "config", required_argument, NULL, '=' },
		{ "state-dir", required_argument, NULL, '=' },
		{ "socket", required_argument, NULL, '=' },
		{ "device", required_argument, NULL, '=' },
		{ "backend", required_argument, NULL, '=' },
		{ "file", required_argument, NULL, '=' },
		{ "shard", required_argument, NULL, '=' },
		{ "json", no_argument, &json, 1 },
		{ "found", no_argument, &found, 1 },
		{ "dry-run", no_argument, &dry_run, 1 },
		{ "check-config", no_argument, &check_config, 1 },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};

	while ((option = getopt_long(argc, argv, "hV", options, &index)) == 0 || (option == '=' && *optarg))
		if (option == '=')
			*values[index] = optarg;
	*status = option == 'h' || option == 'V' ? EXIT_DONE : EXIT_BAD_USAGE;
	if (option == 'h')
		print_help();
	else if (option == 'V')
		puts(PACKAGE_STRING);
	else if (option == '=')
		log_error("--%s needs a value", options[index].name);
	else if (option != -1)
		log_error("see 'perfectd --help'");
	if (option != -1)
		return NULL;

	const char *name = check_config ? "--check-config" : optind < argc ? argv[optind++] : "";

	invocation->json = json;
	invocation->found = found;
	invocation->dry_run = dry_run;
	invocation->words = argv + optind;
	invocation->word_count = argc - optind;
	return name;
}

static enum exit_status invoke(const struct verb *verb, struct invocation *invocation)
{
	if (!*verb->arguments && invocation->word_count > 0) {
		log_error("'%.40s' is one word too many", invocation->words[0]);
		return EXIT_BAD_USAGE;
	}
	if (verb->run != verb_run &&
	    (invocation->file || invocation->found || invocation->dry_run || invocation->shard)) {
		log_error("--file, --found, --shard and --dry-run go with run");
		return EXIT_BAD_USAGE;
	}
	if (verb->run == verb_serve) {
		service_block_signals();
		log_use_journal_if_connected();
	}
	if (verb->reads_default_config && !invocation->source.file) {
		invocation->source.file = DEFAULT_CONFIG_FILE;
		invocation->source.file_is_optional = verb->run != verb_check_config;
	}
	if (config_load(&invocation->source, &invocation->config) < 0)
		return verb_failed(EXIT_BAD_CONFIG);
	if (config_override(&invocation->config, &invocation->source) < 0)
		return verb_failed(EXIT_BAD_USAGE);
	return verb->run(invocation);
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], WORKER_ARGUMENT) == 0)
		worker_main(argv[2]);

	struct invocation invocation = { 0 };
	enum exit_status status;
	const char *name = parse_options(argc, argv, &invocation, &status);
	const struct verb *verb = name ? find_verb(name) : NULL;

	if (verb)
		status = invoke(verb, &invocation);
	config_release(&invocation.config);
	if (status == EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
		log_error("cannot write to standard output");
		status = EXIT_FAILED;
	}
	return (int)status;
}

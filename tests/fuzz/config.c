#include "config/config.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct config config;

	if (!fuzz_names_a_file(data, size) &&
	    config_load(&(struct config_source){ fuzz_file(data, size) }, &config) == 0)
		config_release(&config);
	return 0;
}

#include "support/fixture.h"

int main(void)
{
	setenv("CK_DEFAULT_TIMEOUT", "300", 0); /* kernels compile slowly on a busy machine */

	SRunner *runner = srunner_create(test_suite());

	srunner_run_all(runner, CK_ENV);

	const int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

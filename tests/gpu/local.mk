check_PROGRAMS += tests/gpu/pools
TESTS += tests/gpu/pools
tests_gpu_pools_SOURCES = tests/gpu/pools.c
tests_gpu_pools_LDADD = $(TEST_LIBS)

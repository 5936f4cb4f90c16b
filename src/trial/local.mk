libcompute_a_SOURCES += \
	src/trial/audit.c src/trial/audit.h \
	src/trial/batch.c src/trial/batch.h \
	src/trial/choice.c src/trial/choice.h \
	src/trial/device_sieve.h \
	src/trial/host.c src/trial/host.h \
	src/trial/launch.c src/trial/launch.h \
	src/trial/ledger.c src/trial/ledger.h \
	src/trial/outfit.c src/trial/outfit.h \
	src/trial/selftest.c src/trial/selftest.h \
	src/trial/sweep.c src/trial/sweep.h \
	src/trial/trial.c src/trial/trial.h \
	src/trial/variant.c src/trial/variant.h \
	src/trial/credit.c

KERNEL_FILES += \
	kernels/trial/draw.cl \
	kernels/trial/fp64.cl \
	kernels/trial/lanes.cl \
	kernels/trial/power_fp64_hybrid.cl \
	kernels/trial/power_fp64_pair.cl \
	kernels/trial/power_fp64_single.cl \
	kernels/trial/power_integer.cl \
	kernels/trial/sieve.cl \
	kernels/trial/trial.cl

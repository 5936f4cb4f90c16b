libcompute_a_SOURCES += \
	src/square/choice.c src/square/choice.h \
	src/square/cost.c src/square/cost.h \
	src/square/engine.h \
	src/square/field.c src/square/field.h \
	src/square/host.c src/square/host.h \
	src/square/lanes.c \
	src/square/machine.c src/square/machine.h \
	src/square/passes.c src/square/passes.h \
	src/square/plan.c src/square/plan.h \
	src/square/planes.c src/square/planes.h \
	src/square/selftest.c src/square/selftest.h \
	src/square/shape.c src/square/shape.h \
	src/square/tables.c src/square/tables.h \
	src/square/transform.c src/square/transform.h \
	src/square/words.c src/square/words.h

KERNEL_FILES += \
	kernels/square/cache.cl \
	kernels/square/carry_fp64.cl \
	kernels/square/carry_modular.cl \
	kernels/square/columns.cl \
	kernels/square/common.cl \
	kernels/square/complex.cl \
	kernels/square/complex_simd.cl \
	kernels/square/dft.cl \
	kernels/square/fused.cl \
	kernels/square/matrix.cl \
	kernels/square/middle.cl \
	kernels/square/positions.cl \
	kernels/square/rate.cl \
	kernels/square/real_fp64.cl \
	kernels/square/real_modular.cl \
	kernels/square/relay.cl \
	kernels/square/rows.cl \
	kernels/square/transform.cl \
	kernels/square/words.cl

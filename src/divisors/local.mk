libcompute_a_SOURCES += \
	src/divisors/block.c src/divisors/block.h \
	src/divisors/divisors.c src/divisors/divisors.h \
	src/divisors/kit.c src/divisors/kit.h \
	src/divisors/number_walk.c src/divisors/number_walk.h \
	src/divisors/scan.c src/divisors/scan.h \
	src/divisors/window.c src/divisors/window.h \
	src/divisors/order.c \
	src/divisors/residues.c

KERNEL_FILES += \
	kernels/divisors/order.cl \
	kernels/divisors/window.cl \
	kernels/divisors/word.cl

libcompute_a_SOURCES += \
	src/gpu/buffer.c src/gpu/buffer.h \
	src/gpu/device.c src/gpu/device.h \
	src/gpu/gpu.c src/gpu/gpu.h src/gpu/gpu_private.h \
	src/gpu/kernel_sources.h \
	src/gpu/program.c src/gpu/program.h \
	src/gpu/stream.c src/gpu/stream.h \
	src/gpu/tuning.c src/gpu/tuning.h \
	src/gpu/vendors.c src/gpu/vendors.h

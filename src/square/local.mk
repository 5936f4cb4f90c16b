libcompute_a_SOURCES += \
	src/square/engine.h \
	src/square/host.c src/square/host.h \
	src/square/machine.c src/square/machine.h

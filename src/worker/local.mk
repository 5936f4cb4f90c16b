libservice_a_SOURCES += \
	src/worker/inventory.c src/worker/inventory.h \
	src/worker/wire.c src/worker/wire.h \
	src/worker/worker.c src/worker/worker.h

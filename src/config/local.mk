libservice_a_SOURCES += \
	src/config/config.c src/config/config.h \
	src/config/prepare.c src/config/prepare.h

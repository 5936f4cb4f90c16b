libcommon_a_SOURCES += \
	src/common/backend.c src/common/backend.h \
	src/common/device_limits.h \
	src/common/failure.c src/common/failure.h \
	src/common/file.c src/common/file.h \
	src/common/log.c src/common/log.h \
	src/common/util.c src/common/util.h \
	src/common/vector.h \
	src/common/wide.c src/common/wide.h

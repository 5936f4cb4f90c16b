libcommon_a_SOURCES += \
	src/common/backend.c src/common/backend.h \
	src/common/bytes.h \
	src/common/channel.c src/common/channel.h \
	src/common/device_limits.h \
	src/common/directory_scan.c src/common/directory_scan.h \
	src/common/failure.c src/common/failure.h \
	src/common/file.c src/common/file.h \
	src/common/json.c src/common/json.h \
	src/common/log.c src/common/log.h \
	src/common/number.c src/common/number.h \
	src/common/protocol.c src/common/protocol.h \
	src/common/text.c src/common/text.h \
	src/common/util.c src/common/util.h \
	src/common/vector.h \
	src/common/wide.c src/common/wide.h

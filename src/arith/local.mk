libcommon_a_SOURCES += \
	src/arith/candidates.c src/arith/candidates.h \
	src/arith/perfect.c src/arith/perfect.h \
	src/arith/split.c src/arith/split.h

libcommon_a_SOURCES += \
	src/arith/candidates.c src/arith/candidates.h \
	src/arith/curves.c src/arith/curves.h src/arith/curves_long.c src/arith/curves_method.h \
	src/arith/order.c src/arith/order.h \
	src/arith/perfect.c src/arith/perfect.h \
	src/arith/split.c src/arith/split.h \
	src/arith/word.c src/arith/word.h

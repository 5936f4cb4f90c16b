libservice_a_SOURCES += \
	src/store/facts.c src/store/facts.h \
	src/store/k_ranges.c src/store/k_ranges.h

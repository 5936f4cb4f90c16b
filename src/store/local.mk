libservice_a_SOURCES += \
	src/store/copy.c src/store/copy.h \
	src/store/facts.c src/store/facts.h \
	src/store/facts_record.c src/store/facts_record.h \
	src/store/inspect.c src/store/inspect.h \
	src/store/k_ranges.c src/store/k_ranges.h \
	src/store/lock.c src/store/lock.h \
	src/store/record.c src/store/record.h \
	src/store/salvage.c src/store/salvage.h \
	src/store/store.c src/store/store.h

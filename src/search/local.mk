libcompute_a_SOURCES += \
	src/search/report.c src/search/report.h \
	src/search/task.h

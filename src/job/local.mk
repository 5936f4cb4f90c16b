libcommon_a_SOURCES += \
	src/job/exponent_file.c src/job/exponent_file.h \
	src/job/exponents.c src/job/exponents.h \
	src/job/job.c src/job/job.h \
	src/job/job_list.c src/job/job_list.h \
	src/job/numbers.c src/job/numbers.h \
	src/job/work_line.c src/job/work_line.h

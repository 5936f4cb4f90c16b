libservice_a_SOURCES += \
	src/gimps/binding.c src/gimps/binding.h \
	src/gimps/delivery.c src/gimps/delivery.h \
	src/gimps/inputs.c src/gimps/inputs.h \
	src/gimps/lock.c src/gimps/lock.h \
	src/gimps/progress.c src/gimps/progress.h \
	src/gimps/work_dirs.c src/gimps/work_dirs.h \
	src/gimps/work_file.c src/gimps/work_file.h

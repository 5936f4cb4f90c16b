bin_PROGRAMS += perfectd
perfectd_SOURCES = src/daemon/main.c
libservice_a_SOURCES += \
	src/daemon/backup.c src/daemon/backup.h \
	src/daemon/commands.c src/daemon/commands.h \
	src/daemon/control.c src/daemon/control.h \
	src/daemon/directories.c src/daemon/directories.h \
	src/daemon/dry_run.c \
	src/daemon/hook.c src/daemon/hook.h \
	src/daemon/probe.c \
	src/daemon/run.c \
	src/daemon/serve.c \
	src/daemon/service.c src/daemon/service.h \
	src/daemon/verbs.h

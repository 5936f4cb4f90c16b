bin_PROGRAMS += perfectctl
perfectctl_SOURCES = \
	src/ctl/actions.c src/ctl/actions.h \
	src/ctl/backup.c \
	src/ctl/client.c src/ctl/client.h \
	src/ctl/import.c \
	src/ctl/main.c

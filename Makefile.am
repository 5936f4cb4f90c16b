# One Makefile builds the tree; each directory adds its files in its local.mk.

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir)/tests $(COMMON_CFLAGS) $(SERVICE_CFLAGS) $(CHECK_CFLAGS) \
	-DSYSCONFDIR='"$(sysconfdir)"'
AM_CFLAGS = -std=gnu11 -pthread $(WARN_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

# libcommon serves both programs. libcompute runs in workers. libservice runs in the daemon.
noinst_LIBRARIES = libcommon.a libcompute.a libservice.a
libcommon_a_SOURCES =
libcompute_a_SOURCES =
libservice_a_SOURCES =
LDADD = libservice.a libcompute.a libcommon.a $(SERVICE_LIBS) $(COMMON_LIBS) -lm

bin_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_DIST = LICENSE
CLEANFILES = $(EXTRA_PROGRAMS)
KERNEL_FILES =

include kernels/local.mk
include src/arith/local.mk
include src/common/local.mk
include src/gpu/local.mk
include src/primality/local.mk
include src/search/local.mk
include src/square/local.mk
include src/store/local.mk
include src/trial/local.mk
include tests/local.mk
include bench/local.mk

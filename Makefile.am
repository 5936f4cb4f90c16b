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
EXTRA_DIST = CHANGELOG.md LICENSE README.md build-aux/bundle debian docs quickstart
CLEANFILES = $(EXTRA_PROGRAMS)
KERNEL_FILES =

# Makes FILE from FILE.in, with the installation's paths filled in.
SUBSTITUTE = $(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) -e 's|@bindir[@]|$(bindir)|g' -e 's|@sysconfdir[@]|$(sysconfdir)|g' \
	-e 's|@docdir[@]|$(docdir)|g' -e 's|@VERSION[@]|$(VERSION)|g' $(srcdir)/$@.in >$@

include kernels/local.mk
include src/arith/local.mk
include src/cluster/local.mk
include src/common/local.mk
include src/config/local.mk
include src/ctl/local.mk
include src/daemon/local.mk
include src/divisors/local.mk
include src/gimps/local.mk
include src/gpu/local.mk
include src/job/local.mk
include src/plan/local.mk
include src/primality/local.mk
include src/schedule/local.mk
include src/search/local.mk
include src/square/local.mk
include src/store/local.mk
include src/trial/local.mk
include src/view/local.mk
include src/worker/local.mk
include completion/local.mk
include etc/local.mk
include man/local.mk
include slurm/local.mk
include systemd/local.mk
include tests/local.mk
include bench/local.mk

examplesdir = $(docdir)/examples
dist_doc_DATA = README.md CHANGELOG.md

install-data-local: install-config install-completion
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs'
	$(INSTALL_DATA) $(srcdir)/docs/*.* '$(DESTDIR)$(docdir)/docs'

uninstall-local: uninstall-config uninstall-completion
	rm -rf '$(DESTDIR)$(docdir)/docs'

bundle: $(bin_PROGRAMS)
	$(srcdir)/build-aux/bundle $(distdir)-bundle $(srcdir) $(bin_PROGRAMS)

CLEANFILES += $(distdir)-bundle.tar.gz
.PHONY: bundle

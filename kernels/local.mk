# The modules list their kernels in KERNEL_FILES; here they become one table in the binary.
nodist_libcompute_a_SOURCES = kernel_sources.c
EXTRA_DIST += $(KERNEL_FILES) build-aux/embed-kernels
CLEANFILES += kernel_sources.c

kernel_sources.c: $(KERNEL_FILES) build-aux/embed-kernels Makefile
	$(AM_V_GEN)(cd $(srcdir) && build-aux/embed-kernels $(KERNEL_FILES)) >$@.tmp && mv $@.tmp $@

AC_PREREQ([2.69])
AC_INIT([perfectd], [0.1.0])
AC_CONFIG_SRCDIR([src/search/task.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
AC_CHECK_TYPE([unsigned __int128], [], [AC_MSG_ERROR([perfectd needs a 64-bit processor])])
AC_DEFINE([CL_TARGET_OPENCL_VERSION], [120], [The OpenCL version that every device must offer.])

PKG_CHECK_MODULES([COMMON], [gmp >= 6.2 jansson >= 2.13 libsystemd >= 245 primesieve >= 7 zlib])
PKG_CHECK_MODULES([SERVICE], [OpenCL libconfig >= 1.5 lmdb nettle])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [], [AC_MSG_WARN([without Check, "make check" cannot run])])
PKG_CHECK_EXISTS([primesieve >= 11], [],
	[AC_DEFINE([primesieve_jump_to(walk, start, stop)], [primesieve_skipto(walk, ((start) ?: 1) - 1, stop)],
		[Before version 11, as in Ubuntu 22.04, primesieve only skips past a number.])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARN_CFLAGS="-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla"
WARN_CFLAGS="$WARN_CFLAGS -Wno-missing-field-initializers -Wno-format-truncation"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AC_ARG_WITH([systemdunitdir], [AS_HELP_STRING([--with-systemdunitdir=DIR], [where to install the unit])],
	[systemdunitdir=$withval], [systemdunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdunitdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

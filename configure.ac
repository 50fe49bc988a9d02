AC_INIT([ueguard], [0.1.0])
AC_CONFIG_SRCDIR([tools/ueguard/main.cpp])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_PROG_LN_S
LT_INIT([disable-static])
AC_LANG([C++])
dnl Autoconf 2.71 adds -std=gnu++11 to the newest compilers, with which Dlib refuses to be read.
AC_PROG_CXXCPP
CXXCPP="$CXXCPP -std=c++17"

PKG_CHECK_MODULES([FMT], [fmt])
PKG_CHECK_MODULES([INIH], [inih])
PKG_CHECK_MODULES([PREDICTOR], [sqlite3 >= 3.36 zlib libxxhash libhwy nlohmann_json CLI11])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([Check is missing: make check needs it])])

dnl UEGUARD_HEADER(HEADER, DEBIAN PACKAGE): libraries that come without a pkg-config file.
AC_DEFUN([UEGUARD_HEADER],
  [AC_MSG_CHECKING([for $1])
   AC_PREPROC_IFELSE([AC_LANG_SOURCE([[#include <$1>]])], [AC_MSG_RESULT([yes])],
     [AC_MSG_ERROR([$1 is missing; on Debian, install $2])])])
UEGUARD_HEADER([slurm/slurm.h], [libslurm-dev])
UEGUARD_HEADER([csv.h], [libcsv-dev])
UEGUARD_HEADER([date/date.h], [libhowardhinnant-date-dev])
UEGUARD_HEADER([dlib/random_forest.h], [libdlib-dev])

AC_ARG_WITH([slurm-plugindir],
  [AS_HELP_STRING([--with-slurm-plugindir=DIR], [where the plugins go @<:@LIBDIR/slurm@:>@])],
  [slurmplugindir=$withval], [slurmplugindir='${libdir}/slurm'])
AC_SUBST([slurmplugindir])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS='-Wall -Wextra'
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

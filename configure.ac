AC_INIT([ueguard], [0.2.0])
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

PKG_CHECK_MODULES([FMT], [fmt >= 6.2])
PKG_CHECK_MODULES([INIH], [inih])
PKG_CHECK_MODULES([PREDICTOR], [sqlite3 >= 3.26 zlib libxxhash])
PKG_CHECK_MODULES([HIGHWAY], [libhwy >= 1.0])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([Check is missing: make check needs it])])

dnl UEGUARD_SOURCE(OPTION, LIBRARY, FILE IN ITS SOURCE, FLAGS): libraries that some systems lack.
AC_DEFUN([UEGUARD_SOURCE],
  [AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [build with the unpacked source of $2])],
     [AS_IF([test -f "$withval/$3"], [], [AC_MSG_ERROR([$withval is not the source of $2: it has no $3])])
      $1_source=$(cd "$withval" && pwd)
      SOURCE_CPPFLAGS="$SOURCE_CPPFLAGS $4"],
     [$1_source=])
   AC_SUBST([$1_source])
   AM_CONDITIONAL(m4_toupper([$1_SOURCE]), [test -n "${$1_source}"])])
SOURCE_CPPFLAGS=
UEGUARD_SOURCE([cli11], [CLI11], [include/CLI/CLI.hpp], [-isystem $cli11_source/include])
UEGUARD_SOURCE([date], [date], [src/tz.cpp], [-isystem $date_source/include])
UEGUARD_SOURCE([dlib], [Dlib], [dlib/all/source.cpp], [-isystem $dlib_source -DDLIB_NO_GUI_SUPPORT])
AC_SUBST([SOURCE_CPPFLAGS])

dnl UEGUARD_HEADER(HEADER, REMEDY, [CONDITION]): libraries that come without a pkg-config file.
AC_DEFUN([UEGUARD_HEADER],
  [AC_MSG_CHECKING([for $1])
   AC_PREPROC_IFELSE([AC_LANG_SOURCE([[
#include <$1>
#if !(]m4_default([$3], [1])[)
#error too old
#endif]])], [AC_MSG_RESULT([yes])], [AC_MSG_ERROR([$1 is missing or too old; install $2])])])
given_cppflags=$CPPFLAGS
CPPFLAGS="$SOURCE_CPPFLAGS $CPPFLAGS"
UEGUARD_HEADER([slurm/slurm.h], [slurm-devel or libslurm-dev, 22.05 or later],
  [SLURM_VERSION_NUMBER >= 0x160500])
UEGUARD_HEADER([csv.h], [libcsv-devel or libcsv-dev])
UEGUARD_HEADER([nlohmann/json.hpp], [json-devel or nlohmann-json3-dev])
UEGUARD_HEADER([CLI/Version.hpp], [cli11-devel or libcli11-dev, 2.1 or later, or give --with-cli11=DIR],
  [CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 201])
UEGUARD_HEADER([date/date.h], [date-devel or libhowardhinnant-date-dev, or give --with-date=DIR])
UEGUARD_HEADER([dlib/random_forest.h], [dlib-devel or libdlib-dev, or give --with-dlib=DIR])
CPPFLAGS=$given_cppflags

dnl UEGUARD_LINKS(FLAGS, IF SO, IF NOT)
AC_DEFUN([UEGUARD_LINKS],
  [AC_MSG_CHECKING([whether $1 links])
   given_libs=$LIBS
   LIBS="$1 $LIBS"
   AC_LINK_IFELSE([AC_LANG_PROGRAM()], [AC_MSG_RESULT([yes]); $2], [AC_MSG_RESULT([no]); $3])
   LIBS=$given_libs])
dnl Dlib's shared library also loads BLAS, LAPACK and image codecs, so the static one comes first.
UEGUARD_LINKS([-l:libdlib.a], [DLIB_LIBS=-l:libdlib.a], [DLIB_LIBS=-ldlib])
AC_SUBST([DLIB_LIBS])
UEGUARD_LINKS([-static-libstdc++], [:],
  [AC_MSG_ERROR([the SPANK plugin needs libstdc++.a; install libstdc++-static])])

dnl glibc before 2.34 keeps these in libraries of their own.
AC_LANG_PUSH([C])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_LANG_POP([C])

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

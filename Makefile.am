# Each part adds its sources, commands, tests and manual pages in its own Makefile.inc.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -I$(srcdir) -DUSE_OS_TZDB=1 $(SOURCE_CPPFLAGS) $(FMT_CFLAGS) $(INIH_CFLAGS) \
	$(PREDICTOR_CFLAGS) $(HIGHWAY_CFLAGS) $(CHECK_CFLAGS) \
	-DUEGUARD_BINDIR='"$(bindir)"' -DUEGUARD_DATADIR='"$(pkgdatadir)"' \
	-DUEGUARD_PLUGINDIR='"$(slurmplugindir)"' -DUEGUARD_PKGLIBDIR='"$(pkglibdir)"'
# Fused multiply-adds would make scores differ between processors.
AM_CXXFLAGS = -std=c++17 -pthread -ffp-contract=off $(WARNINGS)
AM_CFLAGS = $(WARNINGS)
ARFLAGS = cr

bin_PROGRAMS = ueguard
noinst_LIBRARIES = libpredictor.a
noinst_LTLIBRARIES =
check_PROGRAMS = unit-tests
EXTRA_PROGRAMS =
dist_man_MANS = man/ueguard.1 man/ueguard.conf.5
dist_doc_DATA = README.md CHANGELOG.md docs/admin.md docs/architecture.md docs/performance.md
examplesdir = $(docdir)/examples
dist_examples_DATA =
EXTRA_DIST = tests/cli tests/cluster tests/bench tools/check tools/demo tools/lint tools/setup \
	tests/guest tools/guest .clang-format .clang-tidy .flake8
CLEANFILES = $(EXTRA_PROGRAMS)

# Libraries whose unpacked source configure was given. Each is one file.
if DATE_SOURCE
date_libs = date-tz.o
else
date_libs = -ldate-tz
endif
if DLIB_SOURCE
dlib_libs = dlib.o
else
dlib_libs = $(DLIB_LIBS)
endif
date-tz.o:
	$(AM_V_CXX)$(CXXCOMPILE) -w -c -o $@ '$(date_source)/src/tz.cpp'
dlib.o:
	$(AM_V_CXX)$(CXXCOMPILE) -w -c -o $@ '$(dlib_source)/dlib/all/source.cpp'

libpredictor_a_SOURCES =
node_libs = libpredictor.a libdomain.la $(PREDICTOR_LIBS) -lcsv $(date_libs)
predictor_libs = $(node_libs) $(HIGHWAY_LIBS) $(dlib_libs)

ueguard_SOURCES = \
	tools/ueguard/command.cpp tools/ueguard/command.hpp \
	tools/ueguard/listing.cpp tools/ueguard/listing.hpp \
	tools/ueguard/progress.cpp tools/ueguard/progress.hpp \
	tools/ueguard/site.cpp tools/ueguard/site.hpp \
	tools/ueguard/main.cpp
ueguard_LDADD = $(predictor_libs) -lslurm

unit_tests_SOURCES = tests/unit/test.cpp tests/unit/test.hpp
unit_tests_LDADD = $(predictor_libs) $(CHECK_LIBS)
TESTS = unit-tests

include predictor/domain/Makefile.inc
include predictor/sys/Makefile.inc
include predictor/protect/Makefile.inc
include predictor/text/Makefile.inc
include predictor/learn/Makefile.inc
include predictor/formats/Makefile.inc
include predictor/collect/Makefile.inc
include predictor/store/Makefile.inc
include predictor/follow/Makefile.inc
include predictor/features/Makefile.inc
include predictor/risk/Makefile.inc
include predictor/policy/Makefile.inc
include predictor/engine/Makefile.inc
include predictor/simulate/Makefile.inc
include predictor/trace/Makefile.inc
include predictor/replay/Makefile.inc
include predictor/backtest/Makefile.inc
include predictor/report/Makefile.inc
include plugin/Makefile.inc
include predictor/fault/Makefile.inc
include etc/Makefile.inc
include tools/packaging/Makefile.inc
include tests/bench/Makefile.inc

# An installed tree under the build folder, which the private cluster runs from.
stage: all
	$(AM_V_GEN)$(MAKE) -s install DESTDIR='$(abs_builddir)/stage' >/dev/null 2>stage.log \
		|| { cat stage.log >&2; exit 1; }
	@ln -sfn '$(abs_builddir)/stage$(bindir)' stage-bin
	@ln -sfn '$(abs_builddir)/stage$(slurmplugindir)' stage-plugins

check-programs: $(check_PROGRAMS)

# The flags with which tools/lint runs clang-tidy, each on a line.
tidy-flags:
	@printf '%s\n' $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS)

# A folder in EXTRA_DIST is copied from the build folder too.
dist-hook:
	cd '$(distdir)/tests/bench' && rm -rf .deps .dirstamp *.o __pycache__ \
		submit/.deps submit/.dirstamp submit/.libs submit/*.o submit/*.lo submit/*.la

clean-local:
	rm -rf fault-study stage stage.log stage-bin stage-plugins

.PHONY: stage check-programs tidy-flags

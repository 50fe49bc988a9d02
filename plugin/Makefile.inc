# The plugins' logic that needs no Slurm, which the unit tests link too.
noinst_LTLIBRARIES += libplugins.la
libplugins_la_SOURCES = \
	%D%/job_submit/admission.cpp %D%/job_submit/admission.hpp \
	%D%/job_submit/engine_process.cpp %D%/job_submit/engine_process.hpp \
	%D%/job_submit/steering_rules.cpp %D%/job_submit/steering_rules.hpp \
	%D%/job_submit/supervisor.cpp %D%/job_submit/supervisor.hpp \
	%D%/node_features/lists.cpp %D%/node_features/lists.hpp

slurmplugin_LTLIBRARIES = job_submit_ueguard.la node_features_ueguard.la ueguard.la
plugin_headers = %D%/host/host.hpp %D%/host/variables.h
# nodelete: older controllers unload a plugin at a reconfigure, while libstdc++ still points into it.
plugin_ldflags = -module -avoid-version -shared -Wl,-z,nodelete -Wl,--gc-sections \
	-Wl,--version-script=$(srcdir)/%D%/host/exports.map

job_submit_ueguard_la_SOURCES = $(plugin_headers) %D%/job_submit/job_submit.cpp \
	%D%/job_submit/installation.cpp %D%/job_submit/installation.hpp \
	%D%/job_submit/steering_inputs.cpp %D%/job_submit/steering_inputs.hpp
job_submit_ueguard_la_LIBADD = libplugins.la libdomain.la
job_submit_ueguard_la_LDFLAGS = $(plugin_ldflags)

node_features_ueguard_la_SOURCES = $(plugin_headers) %D%/node_features/node_features.cpp
node_features_ueguard_la_LIBADD = libplugins.la libdomain.la
node_features_ueguard_la_LDFLAGS = $(plugin_ldflags)

# Every sbatch, srun and step loads this one, and loading libstdc++ and fmt would make sbatch a sixth
# slower. So it holds the little that it needs of them, and is linked as C. In fmt 6, fmt/core.h
# leaves out the definitions.
ueguard_la_SOURCES = $(plugin_headers) %D%/spank/spank.cpp %D%/spank/relay.cpp %D%/spank/relay.hpp \
	%D%/spank/options.cpp %D%/spank/options.hpp %D%/spank/tasks.cpp %D%/spank/tasks.hpp \
	predictor/domain/duration.cpp predictor/domain/error.cpp predictor/domain/terms.cpp \
	predictor/domain/text.cpp predictor/domain/token.cpp
ueguard_la_CXXFLAGS = $(AM_CXXFLAGS) -ffunction-sections -fdata-sections \
	-DFMT_HEADER_ONLY -include fmt/format.h -DFMT_STATIC_THOUSANDS_SEPARATOR="','"
ueguard_la_LDFLAGS = $(plugin_ldflags)
ueguard_la_LINK = $(LIBTOOL) $(AM_V_lt) --tag=CC --mode=link $(CC) $(CXXFLAGS) \
	$(ueguard_la_LDFLAGS) $(LDFLAGS) -Wl,-Bstatic,-lstdc++,-Bdynamic,-lm -Wc,-static-libgcc -o $@

# Slurm has no use for libtool's files, and libtool cannot uninstall without them.
install-data-hook:
	cd '$(DESTDIR)$(slurmplugindir)' && rm -f $(slurmplugin_LTLIBRARIES)

uninstall-hook:
	cd '$(DESTDIR)$(slurmplugindir)' && rm -f $(slurmplugin_LTLIBRARIES:.la=.so)

lib_LTLIBRARIES = libueguard.la
libueguard_la_SOURCES = %D%/libueguard/checkpoint.c %D%/libueguard/rank.h %D%/host/variables.h \
	%D%/libueguard/request_file.c %D%/libueguard/request_file.h
libueguard_la_LDFLAGS = -version-info 0:0:0 -Wl,-z,nodelete
include_HEADERS = %D%/libueguard/ueguard.h %D%/libueguard/ueguard.f90
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = ueguard.pc
CLEANFILES += ueguard.pc

ueguard.pc: $(srcdir)/%D%/libueguard/ueguard.pc.in Makefile
	$(AM_V_GEN)sed -e 's|@''prefix@|$(prefix)|' -e 's|@''libdir@|$(libdir)|' \
		-e 's|@''includedir@|$(includedir)|' -e 's|@''VERSION@|$(VERSION)|' \
		$(srcdir)/%D%/libueguard/ueguard.pc.in >$@

EXTRA_DIST += tests/apps/cavity tests/apps/count.c tests/apps/listen tests/apps/stoppable \
	tests/apps/requeuer.py tests/apps/train_lightning.py tests/apps/wait.f90 tests/apps/water
EXTRA_DIST += tools/cluster %D%/host/exports.map %D%/libueguard/ueguard.pc.in

dist_man_MANS += man/ueguard.7 man/libueguard.3 man/job_submit_ueguard.8 \
	man/node_features_ueguard.8 man/spank_ueguard.8
dist_doc_DATA += docs/jobs.md docs/steering.md
dist_examples_DATA += etc/slurm.conf.snippet etc/plugstack.conf.snippet \
	etc/jobs/gromacs.sbatch etc/jobs/plain.sbatch

unit_tests_SOURCES += tests/unit/plugin/admission_test.cpp tests/unit/plugin/supervisor_test.cpp
unit_tests_SOURCES += tests/unit/plugin/steering_test.cpp
unit_tests_LDADD += libplugins.la libdomain.la

EXTRA_PROGRAMS += submit-load
submit_load_SOURCES = tests/bench/submit/load.cpp
submit_load_LDADD = -lslurm
EXTRA_LTLIBRARIES = tests/bench/submit/job_submit_stopwatch.la
tests_bench_submit_job_submit_stopwatch_la_SOURCES = tests/bench/submit/stopwatch.cpp
# Without -rpath, libtool builds no shared object for what is not installed.
tests_bench_submit_job_submit_stopwatch_la_LDFLAGS = -module -avoid-version -rpath /nowhere
bench_programs += submit-load $(EXTRA_LTLIBRARIES)
CLEANFILES += $(EXTRA_LTLIBRARIES)

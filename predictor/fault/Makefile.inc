# What the command and the signal handler share: the model's format and its judgement, and what
# /proc tells of a process.
noinst_LTLIBRARIES += libfaultmodel.la
libfaultmodel_la_SOURCES = %D%/model.c %D%/model.h %D%/process.c %D%/process.h %D%/protocol.h
node_libs += libfaultmodel.la

libpredictor_a_SOURCES += \
	%D%/appraisal.cpp %D%/appraisal.hpp \
	%D%/bytes.hpp \
	%D%/campaign.cpp %D%/campaign.hpp \
	%D%/campaign_file.cpp %D%/campaign_file.hpp \
	%D%/evidence.cpp %D%/evidence.hpp \
	%D%/fault_model.cpp %D%/fault_model.hpp \
	%D%/fault_watch.cpp %D%/fault_watch.hpp \
	%D%/job_array.cpp %D%/job_array.hpp \
	%D%/launcher.cpp %D%/launcher.hpp \
	%D%/outside_files.cpp %D%/outside_files.hpp \
	%D%/page.cpp %D%/page.hpp \
	%D%/plan.cpp %D%/plan.hpp \
	%D%/preload.cpp %D%/preload.hpp \
	%D%/result_rules.cpp %D%/result_rules.hpp \
	%D%/source_lines.cpp %D%/source_lines.hpp \
	%D%/start_folder.cpp %D%/start_folder.hpp \
	%D%/study.cpp %D%/study.hpp \
	%D%/survey.cpp %D%/survey.hpp \
	%D%/tally.cpp %D%/tally.hpp \
	%D%/trial.cpp %D%/trial.hpp \
	%D%/trial_runner.cpp %D%/trial_runner.hpp \
	%D%/workers.cpp %D%/workers.hpp \
	%D%/share.hpp

ueguard_SOURCES += tools/ueguard/fault_inject.cpp tools/ueguard/fault_learn.cpp

# Each file uses only those above it.
noinst_LTLIBRARIES += libfaultcore.la
libfaultcore_la_SOURCES = \
	plugin/libueguard/fault_signals.c plugin/libueguard/fault_signals.h \
	plugin/libueguard/fault_clock.c plugin/libueguard/fault_clock.h \
	plugin/libueguard/fault_names.c plugin/libueguard/fault_names.h \
	plugin/libueguard/fault_blocks.c plugin/libueguard/fault_blocks.h \
	plugin/libueguard/fault_modules.c plugin/libueguard/fault_modules.h \
	plugin/libueguard/fault_site.c plugin/libueguard/fault_site.h \
	plugin/libueguard/fault_poison.c plugin/libueguard/fault_poison.h \
	plugin/libueguard/fault_watchpoint.c plugin/libueguard/fault_watchpoint.h \
	plugin/libueguard/fault_handler.c plugin/libueguard/fault_handler.h \
	plugin/libueguard/fault_drill.c plugin/libueguard/fault_drill.h \
	plugin/libueguard/fault_report.c plugin/libueguard/fault_report.h \
	plugin/libueguard/fault_survey.c plugin/libueguard/fault_survey.h \
	plugin/libueguard/fault_strike.c plugin/libueguard/fault_strike.h \
	plugin/libueguard/fault_fork.c plugin/libueguard/fault_fork.h \
	plugin/libueguard/fault_trial.c plugin/libueguard/fault_trial.h \
	plugin/libueguard/fault_calls.c
# glibc before 2.34 keeps threads in a library of their own.
libfaultcore_la_LIBADD = libfaultmodel.la -lpthread
libueguard_la_LIBADD = libfaultcore.la

# The same code for unmodified programs. Its symbols are bound at load, since the loader's own
# memory may be what a fault has struck.
pkglib_LTLIBRARIES = ueguard-preload.la
ueguard_preload_la_SOURCES = plugin/libueguard/fault_preload.c plugin/libueguard/fault_preload.h \
	plugin/libueguard/fault_preload_files.c plugin/libueguard/fault_preload_memory.c \
	plugin/libueguard/fault_preload_new.c plugin/libueguard/fault_preload_outputs.c \
	plugin/libueguard/fault_preload_signals.c
ueguard_preload_la_LIBADD = libfaultcore.la -ldl
ueguard_preload_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,now
include_HEADERS += plugin/libueguard/ueguard_fault.h plugin/libueguard/ueguard_fault.f90

# With -no-install they are programs, and not libtool's wrapper scripts.
check_PROGRAMS += tests/apps/sedov
tests_apps_sedov_SOURCES = tests/apps/app.c tests/apps/app.h tests/apps/sedov.c
tests_apps_sedov_LDADD = libueguard.la -lm
tests_apps_sedov_LDFLAGS = -no-install

check_PROGRAMS += tests/apps/probes/plain
tests_apps_probes_plain_SOURCES = tests/apps/probes/plain.c
tests_apps_probes_plain_CFLAGS = $(AM_CFLAGS) -g
tests_apps_probes_plain_LDADD = -lpthread

check_PROGRAMS += tests/apps/probes/poisoned tests/apps/probes/subject tests/apps/probes/victim
tests_apps_probes_poisoned_SOURCES = tests/apps/probes/poisoned.c
tests_apps_probes_poisoned_LDADD = libueguard.la -lpthread
tests_apps_probes_poisoned_LDFLAGS = -no-install
tests_apps_probes_subject_SOURCES = tests/apps/probes/subject.c
tests_apps_probes_subject_LDADD = libueguard.la -lpthread
tests_apps_probes_subject_LDFLAGS = -no-install
tests_apps_probes_victim_SOURCES = tests/apps/probes/victim.cpp
tests_apps_probes_victim_LDADD = libueguard.la
tests_apps_probes_victim_LDFLAGS = -no-install

dist_man_MANS += man/ueguard-fault.1 man/ueguard_fault.3
dist_doc_DATA += docs/faults.md

unit_tests_SOURCES += tests/unit/fault/plan_test.cpp tests/unit/fault/study_test.cpp \
	tests/unit/fault/result_rules_test.cpp tests/unit/fault/workers_test.cpp
EXTRA_DIST += tests/apps/decks tests/apps/fault-models tests/apps/formats tests/apps/make-deck \
	tests/apps/probes/host.c tests/apps/probes/module.cpp tests/apps/probes/ranks.f90 \
	tests/apps/probes/sums.f90

EXTRA_PROGRAMS += bench-fault-calls
bench_programs += bench-fault-calls$(EXEEXT) tests/apps/sedov$(EXEEXT)
bench_fault_calls_SOURCES = tests/bench/fault_calls.c
bench_fault_calls_LDADD = libueguard.la
bench_fault_calls_LDFLAGS = -no-install

# The figures of docs/faults.md.
fault-models: ueguard ueguard-preload.la
	$(srcdir)/tests/apps/fault-models .

CLEANFILES += fault-models.csv
.PHONY: fault-models

# The model's format and its judgement, which the command and the signal handler share.
noinst_LTLIBRARIES += libfaultmodel.la
libfaultmodel_la_SOURCES = %D%/model.c %D%/model.h %D%/protocol.h
predictor_libs += libfaultmodel.la

libpredictor_a_SOURCES += \
	%D%/appraisal.cpp %D%/appraisal.hpp \
	%D%/bytes.hpp \
	%D%/campaign.cpp %D%/campaign.hpp \
	%D%/campaign_file.cpp %D%/campaign_file.hpp \
	%D%/evidence.cpp %D%/evidence.hpp \
	%D%/fault_model.cpp %D%/fault_model.hpp \
	%D%/job_array.cpp %D%/job_array.hpp \
	%D%/launcher.cpp %D%/launcher.hpp \
	%D%/page.cpp %D%/page.hpp \
	%D%/plan.cpp %D%/plan.hpp \
	%D%/study.cpp %D%/study.hpp \
	%D%/survey.cpp %D%/survey.hpp \
	%D%/tally.cpp %D%/tally.hpp \
	%D%/trial.cpp %D%/trial.hpp \
	%D%/workers.cpp %D%/workers.hpp \
	%D%/share.hpp

ueguard_SOURCES += tools/ueguard/fault_inject.cpp tools/ueguard/fault_learn.cpp

libueguard_la_SOURCES += \
	plugin/libueguard/fault_calls.c \
	plugin/libueguard/fault_clock.c \
	plugin/libueguard/fault_handler.c \
	plugin/libueguard/fault_process.c \
	plugin/libueguard/fault_state.h \
	plugin/libueguard/fault_strike.c \
	plugin/libueguard/fault_survey.c \
	plugin/libueguard/fault_trial.c
# glibc before 2.34 keeps timers and mutexes in libraries of their own.
libueguard_la_LIBADD = libfaultmodel.la -lrt -lpthread
include_HEADERS += plugin/libueguard/ueguard_fault.h plugin/libueguard/ueguard_fault.f90

fault_apps = tests/apps/scf tests/apps/sedov tests/apps/smo tests/apps/libsvm
check_PROGRAMS += $(fault_apps)
app_sources = tests/apps/app.c tests/apps/app.h
app_samples = tests/apps/samples.c tests/apps/samples.h
# With -no-install they are programs, and not libtool's wrapper scripts.
tests_apps_scf_SOURCES = $(app_sources) tests/apps/scf.c tests/apps/integrals.c tests/apps/integrals.h
tests_apps_scf_LDADD = libueguard.la -lm
tests_apps_scf_LDFLAGS = -no-install
tests_apps_sedov_SOURCES = $(app_sources) tests/apps/sedov.c
tests_apps_sedov_LDADD = libueguard.la -lm
tests_apps_sedov_LDFLAGS = -no-install
tests_apps_smo_SOURCES = $(app_sources) $(app_samples) tests/apps/smo.c
tests_apps_smo_LDADD = libueguard.la -lm
tests_apps_smo_LDFLAGS = -no-install
tests_apps_libsvm_SOURCES = $(app_sources) $(app_samples) tests/apps/libsvm.c
tests_apps_libsvm_LDADD = libueguard.la -lsvm -lm
tests_apps_libsvm_LDFLAGS = -no-install

check_PROGRAMS += tests/apps/probes/subject tests/apps/probes/victim
tests_apps_probes_subject_SOURCES = tests/apps/probes/subject.c
tests_apps_probes_subject_LDADD = libueguard.la -lpthread
tests_apps_probes_subject_LDFLAGS = -no-install
tests_apps_probes_victim_SOURCES = tests/apps/probes/victim.cpp
tests_apps_probes_victim_LDADD = libueguard.la
tests_apps_probes_victim_LDFLAGS = -no-install

dist_man_MANS += man/ueguard-fault.1 man/ueguard_fault.3
dist_doc_DATA += docs/faults.md

unit_tests_SOURCES += tests/unit/fault/plan_test.cpp tests/unit/fault/study_test.cpp \
	tests/unit/fault/workers_test.cpp
EXTRA_DIST += tests/apps/decks tests/apps/fault-models tests/apps/formats \
	tests/apps/probes/ranks.f90 tests/apps/probes/sums.f90

EXTRA_PROGRAMS += bench-fault-calls
bench_programs += bench-fault-calls$(EXEEXT) $(fault_apps)
bench_fault_calls_SOURCES = tests/bench/fault_calls.c
bench_fault_calls_LDADD = libueguard.la
bench_fault_calls_LDFLAGS = -no-install

# The figures of docs/faults.md.
fault-models: ueguard $(fault_apps)
	$(srcdir)/tests/apps/fault-models .

CLEANFILES += fault-models.csv fault-study/*
.PHONY: fault-models

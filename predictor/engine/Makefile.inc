libpredictor_a_SOURCES += \
	%D%/children.cpp %D%/children.hpp \
	%D%/cluster.hpp \
	%D%/controller_log.cpp %D%/controller_log.hpp \
	%D%/deaths.cpp %D%/deaths.hpp \
	%D%/engine.cpp %D%/engine.hpp \
	%D%/epilogs.cpp %D%/epilogs.hpp \
	%D%/event_counter.cpp %D%/event_counter.hpp \
	%D%/failures.cpp %D%/failures.hpp \
	%D%/job_actions.cpp \
	%D%/job_comments.cpp \
	%D%/job_facts.cpp %D%/job_facts.hpp \
	%D%/log.cpp %D%/log.hpp \
	%D%/metrics.cpp %D%/metrics.hpp \
	%D%/node_actions.cpp \
	%D%/node_checks.cpp %D%/node_checks.hpp \
	%D%/node_facts.cpp %D%/node_facts.hpp \
	%D%/recorder.cpp %D%/recorder.hpp \
	%D%/request.cpp %D%/request.hpp \
	%D%/rereading.cpp %D%/rereading.hpp \
	%D%/review.cpp %D%/review.hpp \
	%D%/run_recorder.cpp \
	%D%/saved_state.cpp %D%/saved_state.hpp \
	%D%/saved_state_1.cpp %D%/saved_state_1.hpp \
	%D%/session.cpp %D%/session.hpp \
	%D%/settling.cpp \
	%D%/site_check.cpp %D%/site_check.hpp \
	%D%/slurm_fields.cpp %D%/slurm_fields.hpp \
	%D%/stakes.cpp \
	%D%/status_file.cpp %D%/status_file.hpp \
	%D%/steering.cpp \
	%D%/switches.cpp %D%/switches.hpp \
	%D%/tokens.cpp \
	%D%/update_budget.hpp \
	%D%/view_loader.cpp %D%/view_loader.hpp \
	%D%/wording.cpp %D%/wording.hpp

ueguard_SOURCES += \
	plugin/slurm/calls.hpp \
	plugin/slurm/installed.cpp plugin/slurm/installed.hpp \
	plugin/slurm/records.cpp plugin/slurm/records.hpp \
	plugin/slurm/slurm_cluster.cpp plugin/slurm/slurm_cluster.hpp \
	tools/ueguard/checkpointed.cpp \
	tools/ueguard/decisions.cpp \
	tools/ueguard/doctor.cpp \
	tools/ueguard/doctor_coverage.cpp \
	tools/ueguard/doctor_slurm.cpp \
	tools/ueguard/doctor_steering.cpp \
	tools/ueguard/explain.cpp \
	tools/ueguard/findings.hpp \
	tools/ueguard/owner_view.cpp tools/ueguard/owner_view.hpp \
	tools/ueguard/pause.cpp tools/ueguard/pause.hpp \
	tools/ueguard/release.cpp \
	tools/ueguard/request.cpp \
	tools/ueguard/resume.cpp \
	tools/ueguard/run.cpp \
	tools/ueguard/situation.cpp tools/ueguard/situation.hpp \
	tools/ueguard/status.cpp

unit_tests_SOURCES += tests/unit/engine/other_faults_test.cpp
unit_tests_SOURCES += tests/unit/engine/deaths_test.cpp tests/unit/engine/facts_test.cpp tests/unit/engine/review_test.cpp

EXTRA_PROGRAMS += fill-cluster
bench_programs += fill-cluster$(EXEEXT)
fill_cluster_SOURCES = tests/bench/fill.cpp
fill_cluster_LDADD = -lslurm

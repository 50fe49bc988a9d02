libpredictor_a_SOURCES += \
	%D%/clocks.cpp \
	%D%/dump_drift.cpp %D%/dump_drift.hpp \
	%D%/fleet.cpp \
	%D%/forgetting.cpp %D%/forgetting.hpp \
	%D%/format_1.cpp \
	%D%/identity.cpp %D%/identity.hpp \
	%D%/job_records.cpp %D%/job_records.hpp \
	%D%/label_table.cpp %D%/label_table.hpp \
	%D%/mending.cpp \
	%D%/merge.cpp %D%/merge.hpp \
	%D%/next_events.cpp %D%/next_events.hpp \
	%D%/node_names.cpp %D%/node_names.hpp \
	%D%/models.cpp %D%/models.hpp %D%/format_1_blob.hpp \
	%D%/node_pattern.cpp %D%/node_pattern.hpp \
	%D%/node_records.cpp %D%/node_records.hpp \
	%D%/own_files.cpp %D%/own_files.hpp \
	%D%/pairing.cpp %D%/pairing.hpp \
	%D%/report.cpp %D%/report.hpp \
	%D%/salvage.cpp %D%/salvage.hpp \
	%D%/scan.cpp \
	%D%/schema.cpp %D%/schema.hpp \
	%D%/sink.cpp %D%/sink.hpp \
	%D%/slice.cpp %D%/slice.hpp \
	%D%/sqlite.cpp %D%/sqlite.hpp \
	%D%/store.cpp %D%/store.hpp \
	%D%/stored_node.cpp %D%/stored_node.hpp \
	%D%/storm.cpp %D%/storm.hpp \
	%D%/tables.cpp \
	%D%/varint.hpp

ueguard_SOURCES += \
	tools/ueguard/dimms.cpp \
	tools/ueguard/events.cpp \
	tools/ueguard/forget.cpp \
	tools/ueguard/history.cpp tools/ueguard/history.hpp \
	tools/ueguard/import.cpp \
	tools/ueguard/replaced.cpp

unit_tests_SOURCES += \
	tests/unit/store/history.hpp \
	tests/unit/store/counting_once_test.cpp \
	tests/unit/store/identity_test.cpp \
	tests/unit/store/node_names_test.cpp \
	tests/unit/store/oracle_test.cpp \
	tests/unit/store/store_test.cpp \
	tests/unit/store/storm_test.cpp

dist_doc_DATA += docs/store.md
dist_man_MANS += man/ueguard-dimms.1 man/ueguard-events.1 \
	man/ueguard-forget.1 man/ueguard-import.1 man/ueguard-replaced.1

EXTRA_PROGRAMS += store-timing
bench_programs += store-timing$(EXEEXT)
store_timing_SOURCES = tests/bench/store_timing.cpp
store_timing_LDADD = $(predictor_libs)

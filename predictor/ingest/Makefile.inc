libpredictor_a_SOURCES += \
	%D%/byte_input.cpp %D%/byte_input.hpp \
	%D%/child.cpp %D%/child.hpp \
	%D%/collector.cpp %D%/collector.hpp \
	%D%/cper.cpp %D%/cper.hpp \
	%D%/csv_table.cpp %D%/csv_table.hpp \
	%D%/dmesg.cpp \
	%D%/dmidecode.cpp \
	%D%/edac.cpp %D%/edac.hpp \
	%D%/envelope.cpp %D%/envelope.hpp \
	%D%/events_table.cpp \
	%D%/gpu.cpp %D%/gpu.hpp \
	%D%/journal.cpp \
	%D%/json_objects.cpp %D%/json_objects.hpp \
	%D%/kernel_log.cpp %D%/kernel_log.hpp \
	%D%/last_heard.hpp \
	%D%/machine_check.cpp %D%/machine_check.hpp \
	%D%/mcelog.cpp \
	%D%/newlines.cpp %D%/newlines.hpp \
	%D%/parser.cpp %D%/parser.hpp \
	%D%/rasdaemon.cpp %D%/rasdaemon.hpp \
	%D%/rasdaemon_rows.cpp %D%/rasdaemon_rows.hpp \
	%D%/read_options.cpp \
	%D%/reader.cpp %D%/reader.hpp \
	%D%/record.hpp \
	%D%/redfish.cpp \
	%D%/repeatable_lines.hpp \
	%D%/scan.hpp \
	%D%/sel.cpp \
	%D%/spool.cpp %D%/spool.hpp \
	%D%/spool_file.cpp %D%/spool_file.hpp \
	%D%/state.hpp \
	%D%/sysfs.cpp \
	%D%/syslog.cpp \
	%D%/text_input.cpp %D%/text_input.hpp \
	%D%/timestamp.cpp %D%/timestamp.hpp

ueguard_SOURCES += tools/ueguard/collect.cpp
dist_man_MANS += man/ueguard-collect.1
dist_doc_DATA += docs/logs.md
dist_examples_DATA += \
	etc/logrotate.conf etc/rsyslog-controller.conf etc/rsyslog-node.conf etc/ueguard-collect.sh
EXTRA_DIST += tests/cases tests/fuzz/fuzzer.cpp tests/fuzz/run
unit_tests_SOURCES += \
	tests/fuzz/targets.cpp tests/fuzz/targets.hpp \
	tests/unit/ingest/any_input_test.cpp \
	tests/unit/ingest/kernel_messages_test.cpp \
	tests/unit/ingest/logs.hpp \
	tests/unit/ingest/tables_test.cpp

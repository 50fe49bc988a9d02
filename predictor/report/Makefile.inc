libpredictor_a_SOURCES += \
	%D%/balance.cpp \
	%D%/failure_tables.cpp \
	%D%/inputs.cpp %D%/inputs.hpp \
	%D%/module_lives.cpp %D%/module_lives.hpp \
	%D%/part_rates.cpp \
	%D%/predictions.cpp \
	%D%/replacements.cpp \
	%D%/report.cpp %D%/report.hpp \
	%D%/report_page.cpp \
	%D%/tables.hpp \
	%D%/unprotected.cpp \
	%D%/work.cpp %D%/work.hpp

ueguard_SOURCES += tools/ueguard/report.cpp

unit_tests_SOURCES += \
	tests/unit/report/metrics_test.cpp \
	tests/unit/report/modules_test.cpp \
	tests/unit/report/recording_test.cpp \
	tests/unit/report/site.hpp \
	tests/unit/report/watched_site.hpp

dist_doc_DATA += docs/report.md docs/report.png
dist_man_MANS += man/ueguard-report.1

EXTRA_PROGRAMS += quarter
bench_programs += quarter$(EXEEXT)
quarter_SOURCES = tests/bench/quarter.cpp
quarter_LDADD = $(predictor_libs)

libpredictor_a_SOURCES += \
	%D%/calibration.cpp %D%/calibration.hpp \
	%D%/chart.cpp %D%/chart.hpp \
	%D%/findings.cpp %D%/findings.hpp \
	%D%/html.cpp %D%/html.hpp \
	%D%/page.cpp %D%/page.hpp \
	%D%/paper.cpp %D%/paper.hpp \
	%D%/savings.cpp %D%/savings.hpp

dist_man_MANS += man/ueguard-backtest.1
dist_doc_DATA += docs/backtest.md docs/backtest.png docs/policy.md

ueguard_SOURCES += \
	tools/ueguard/backtest.cpp \
	tools/ueguard/backtest_listings.cpp tools/ueguard/backtest_listings.hpp \
	tools/ueguard/output_file.cpp tools/ueguard/output_file.hpp

unit_tests_SOURCES += \
	tests/unit/backtest/findings_test.cpp tests/unit/backtest/inputs_test.cpp \
	tests/unit/risk/grades_test.cpp tests/unit/risk/hazard_test.cpp

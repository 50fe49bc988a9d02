libpredictor_a_SOURCES += \
	predictor/risk/hazard.cpp predictor/risk/hazard.hpp \
	predictor/risk/hazard_rates.cpp predictor/risk/hazard_rates.hpp

unit_tests_SOURCES += tests/unit/risk/hazard_test.cpp

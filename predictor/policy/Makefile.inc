libpredictor_a_SOURCES += \
	%D%/caps.cpp %D%/caps.hpp \
	%D%/checkpoint.cpp %D%/checkpoint.hpp \
	%D%/drain.cpp %D%/drain.hpp \
	%D%/stake.cpp %D%/stake.hpp

unit_tests_SOURCES += tests/unit/policy/policy_test.cpp

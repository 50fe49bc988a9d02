libpredictor_a_SOURCES += \
	%D%/live_risk.hpp \
	%D%/walk_forward.hpp

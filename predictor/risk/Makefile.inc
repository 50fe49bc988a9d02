libpredictor_a_SOURCES += \
	predictor/features/archive.cpp predictor/features/archive.hpp \
	predictor/features/inventory.cpp predictor/features/inventory.hpp \
	predictor/features/module_history.cpp predictor/features/module_history.hpp \
	predictor/features/node_history.cpp predictor/features/node_history.hpp \
	predictor/features/row.cpp predictor/features/row.hpp \
	predictor/features/sampler.cpp predictor/features/sampler.hpp \
	%D%/live_risk.hpp \
	%D%/walk_forward.hpp

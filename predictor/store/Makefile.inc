libpredictor_a_SOURCES += \
	%D%/chunk.cpp %D%/chunk.hpp \
	%D%/fleet.cpp \
	%D%/folding.cpp %D%/folding.hpp \
	%D%/identity.cpp %D%/identity.hpp \
	%D%/merge.cpp %D%/merge.hpp \
	%D%/stored_node.cpp %D%/stored_node.hpp \
	%D%/scan.cpp \
	%D%/schema.cpp %D%/schema.hpp \
	%D%/sink.cpp %D%/sink.hpp \
	%D%/sqlite.cpp %D%/sqlite.hpp \
	%D%/store.cpp %D%/store.hpp \
	predictor/ingest/pairing.cpp predictor/ingest/pairing.hpp

unit_tests_SOURCES += tests/unit/store/history.hpp tests/unit/store/store_test.cpp

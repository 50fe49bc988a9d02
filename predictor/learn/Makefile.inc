libpredictor_a_SOURCES += \
	%D%/bins.cpp %D%/bins.hpp \
	%D%/block_scorer.cpp %D%/block_scorer.hpp \
	%D%/bootstrap.cpp %D%/bootstrap.hpp \
	%D%/dataset.hpp \
	%D%/forest.cpp %D%/forest.hpp \
	%D%/forest_file.cpp %D%/forest_file.hpp \
	%D%/grower.cpp %D%/grower.hpp \
	%D%/learner.hpp \
	%D%/parallel.cpp %D%/parallel.hpp \
	%D%/random.hpp \
	%D%/row_scorer.cpp %D%/row_scorer.hpp \
	%D%/row_sets.cpp %D%/row_sets.hpp \
	%D%/scorer.cpp %D%/scorer.hpp \
	%D%/tree.hpp

unit_tests_SOURCES += \
	tests/unit/learn/basics_test.cpp \
	tests/unit/learn/forest_test.cpp \
	tests/unit/learn/rows.hpp

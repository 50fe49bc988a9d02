libpredictor_a_SOURCES += \
	%D%/dataset.hpp \
	%D%/forest.hpp \
	%D%/learner.hpp \
	%D%/parallel.cpp %D%/parallel.hpp \
	%D%/random.hpp \
	%D%/scorer.cpp %D%/scorer.hpp

libpredictor_a_SOURCES += %D%/store.hpp

libpredictor_a_SOURCES += %D%/record.hpp

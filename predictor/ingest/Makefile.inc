libpredictor_a_SOURCES += \
	%D%/csv_table.cpp %D%/csv_table.hpp \
	%D%/reader.hpp \
	%D%/record.hpp \
	%D%/scan.hpp \
	%D%/text_input.cpp %D%/text_input.hpp \
	%D%/timestamp.cpp %D%/timestamp.hpp

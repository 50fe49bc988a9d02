libpredictor_a_SOURCES += %D%/record.hpp %D%/reader.hpp %D%/timestamp.hpp %D%/text_input.hpp %D%/csv_table.hpp

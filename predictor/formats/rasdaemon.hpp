// rasdaemon's database.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "predictor/formats/parser.hpp"

namespace ueguard {

// The last row that was read of each table. Ids start anew with the file, so its timestamp is kept
// to tell.
struct RasdaemonMarks {
  std::map<std::string, std::pair<std::int64_t, std::string>> by_table;

  void keep(State& state) { state.entries(by_table); }
};

// Reads at most about `most` rows of each table, after `marks`. It takes no lock, because a
// reader's lock makes rasdaemon drop the error that it is storing.
void read_rasdaemon_file(const std::string& path, Reading& reading, RasdaemonMarks& marks,
                         std::size_t most = SIZE_MAX);

// For a database that came gzipped or through a pipe. It needs room in $TMPDIR.
void read_rasdaemon_image(std::string_view image, Reading& reading);

}  // namespace ueguard

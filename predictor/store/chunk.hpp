// Reports packed into bytes, each as its differences from the one before.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/store/pairing.hpp"
#include "predictor/store/sqlite.hpp"

namespace ueguard {

// A node's reports lie in two lanes, so that UEs and boots are read without all the rest.
enum Lane : std::uint8_t { kFrequentLane, kRareLane };
constexpr Lane lane_of(Kind kind) {
  return kind == Kind::ue || kind == Kind::boot ? kRareLane : kFrequentLane;
}

// The time that scans give the report's event.
inline Time event_time(const Report& report) {
  return report.time - Seconds(report.outcome.earlier);
}

class ReportPacker {
 public:
  void add(const Report& report);
  const std::string& bytes() const { return bytes_; }
  // Has the processor fetch the memory that add() will write.
  void prefetch() const { __builtin_prefetch(bytes_.data() + bytes_.size()); }

 private:
  std::string bytes_;
  Report last_;
};

class ReportUnpacker {
 public:
  ReportUnpacker() = default;
  // `bytes` must outlast it.
  explicit ReportUnpacker(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  // Moves to the next report, if there is one.
  bool next();
  const Report& report() const { return report_; }

 private:
  std::uint64_t number();
  Location location();

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  Report report_;
};

// The reports from `first` up to `last`, packed and followed by a checksum.
std::string seal(const Report* first, const Report* last);
// The packed reports in what seal() gave. Throws a CorruptStore if the checksum is wrong.
std::string_view unseal(std::string_view sealed, const Database& database);

void unpack(std::string_view bytes, std::vector<Report>& reports);

}  // namespace ueguard

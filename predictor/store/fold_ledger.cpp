#include "predictor/store/fold_ledger.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>

namespace ueguard {
namespace {

constexpr std::size_t kMostFiltered = 1024;

// With two bytes for each report, one stranger in a hundred passes.
std::array<std::size_t, 3> filter_bits(const Report& report, std::size_t bytes) {
  Report essentials;
  essentials.time = report.time;
  essentials.address = report.address;
  essentials.location = report.location;
  ReportPacker packer;
  packer.add(essentials);
  const std::uint64_t hash = XXH64(packer.bytes().data(), packer.bytes().size(), 0);
  const auto bit = [&](unsigned shift) { return (hash >> shift & 0x1fffff) % (8 * bytes); };
  return {bit(0), bit(21), bit(42)};
}

bool passes(const Report& report, const std::string& filter) {
  if (filter.empty()) return true;
  const auto bits = filter_bits(report, filter.size());
  return std::all_of(bits.begin(), bits.end(),
                     [&](std::size_t bit) { return (filter[bit / 8] >> bit % 8 & 1) != 0; });
}

// A Bloom filter. For very many reports it is empty, and then lets all pass.
std::string filter_of(const std::vector<const Report*>& reports) {
  if (reports.size() > kMostFiltered) return {};
  std::string filter(2 * reports.size(), '\0');
  for (const Report* report : reports) {
    for (const std::size_t bit : filter_bits(*report, filter.size()))
      filter[bit / 8] |= 1 << bit % 8;
  }
  return filter;
}

SourceId first_source(const Report& report) {
  return report.sources[1] != 0 ? report.sources[1] : report.sources[0];
}

}  // namespace

void enter_fold(StoredNode& node, std::optional<unsigned> voice, std::optional<SlotId> slot,
                const std::vector<const Report*>& reports) {
  Time first = Time::max();
  Time last = Time::min();
  SourceId source = first_source(*reports.front());
  std::uint64_t errors = 0;
  for (const Report* report : reports) {
    first = std::min(first, report->time);
    last = std::max(last, report->time);
    if (first_source(*report) != source) source = 0;
    errors += report->count;
  }
  node.database().run("INSERT INTO folds VALUES (?, ?, ?, ?, ?, ?, ?, ?)", node.id(), last, first,
                      voice, slot, source, errors, Bytes{voice ? filter_of(reports) : ""});
}

void FoldLedger::open(const StoredNode& node, Lane lane, TimeRange range) {
  folds_.clear();
  if (lane != kFrequentLane) return;
  Query row(node.database(),
            "SELECT rowid, first, last, voice, slot, source, errors, filter FROM folds"
            " WHERE node = ? AND last >= ? AND last < ? ORDER BY last",
            node.id(), range.from, range.to + kLongestFold);
  while (row.next()) {
    Fold& fold = folds_.emplace_back();
    row.into(fold.id, fold.first, fold.last, fold.voice, fold.slot, fold.source, fold.errors,
             fold.filter);
  }
}

bool FoldLedger::take(const Report& report, bool as_heard) {
  if (!foldable(report)) return false;
  const auto ended = [&](const Fold& fold) { return fold.last + kPairingWindow < report.time; };
  const auto begin = std::partition_point(folds_.begin(), folds_.end(), ended);
  const auto end = std::partition_point(begin, folds_.end(), [&](const Fold& fold) {
    return fold.last < report.time + kLongestFold;
  });
  const auto near = [&](const Fold& fold) {
    return fold.first - kPairingWindow <= report.time && !ended(fold);
  };

  const bool heard = std::any_of(
      begin, end, [&](const Fold& fold) { return fold.voice == report.voice() && near(fold); });
  if (heard != as_heard) return false;
  for (auto fold = begin; fold != end; ++fold) {
    const bool own = fold->voice == report.voice() && fold->slot == report.slot &&
                     fold->first <= report.time && report.time <= fold->last;
    if (heard ? !own : fold->voice || !near(*fold)) continue;
    // A source never repeats itself.
    if (heard && fold->source == report.sources[0]) continue;
    if (!passes(report, fold->filter)) continue;
    std::uint64_t& used = used_[{fold->id, report.sources[0], report.voice()}];
    if (used >= fold->errors) continue;
    used += report.count;
    return true;
  }
  return false;
}

}  // namespace ueguard

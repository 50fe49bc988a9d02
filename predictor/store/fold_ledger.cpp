#include "predictor/store/fold_ledger.hpp"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "predictor/store/bloom_filter.hpp"

namespace ueguard {
namespace {

// Enough for 7,000 pages. Another voice in the midst of a wider storm tells of that storm.
constexpr std::size_t kMostBytesOfClues = 64 << 10;

std::uint64_t key_of(const Report& essentials) {
  ReportPacker packer;
  packer.add(essentials);
  return XXH64(packer.bytes().data(), packer.bytes().size(), 0);
}

// What tells a report from the others of its voice and slot.
std::uint64_t own_key(const Report& report) {
  Report essentials;
  essentials.time = report.time;
  essentials.address = report.address;
  essentials.location = report.location;
  return key_of(essentials);
}

// What pairing asks of a partner in another voice. Clocks differ, so time is no part of it.
enum Clue : std::uint8_t { kLogged, kAnyLabel, kLabel, kAnyPage, kPage, kLargePage };

std::uint64_t clue(Clue kind, std::uint64_t value = 0) { return value << 8 | kind; }

// rasdaemon before 0.6.4 kept only 32 bits of an address.
std::uint64_t page_clue(std::uint64_t address) { return clue(kPage, (address & UINT32_MAX) >> 12); }

std::uint64_t columns_clue(const Report::Outcome& event) {
  Report essentials;
  essentials.slot = event.slot;
  essentials.location = event.location;
  return key_of(essentials);
}

void add_clues(const Report& error, std::vector<std::uint64_t>& clues) {
  clues.push_back(columns_clue(error.outcome));
  if (error.reporter == Reporter::table) return;
  clues.push_back(clue(kLogged));
  clues.push_back(error.reporter == Reporter::edac ? clue(kLabel, error.slot) : clue(kAnyLabel));
  clues.push_back(error.address != 0 ? page_clue(error.address) : clue(kAnyPage));
  if (error.address_64k != 0) clues.push_back(clue(kLargePage, error.address_64k >> 12));
}

// Whether `report` might have paired with one of the errors that left the clues in `filter`.
bool fits_clues(const Report& report, std::string_view filter) {
  const auto has = [&](std::uint64_t key) { return passes_filter(key, filter); };
  if (report.reporter == Reporter::table || !has(clue(kLogged))) {
    return has(columns_clue({true, 0, report.slot, report.location}));
  }
  const bool label =
      report.reporter != Reporter::edac || has(clue(kAnyLabel)) || has(clue(kLabel, report.slot));
  return label && (report.address == 0 || has(clue(kAnyPage)) || has(page_clue(report.address)) ||
                   has(clue(kLargePage, report.address >> 12)) ||
                   (report.address_64k != 0 && has(page_clue(report.address_64k))));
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
  std::vector<std::uint64_t> keys;
  for (const Report* report : reports) {
    first = std::min(first, report->time);
    last = std::max(last, report->time);
    if (first_source(*report) != source) source = 0;
    errors += report->count;
    voice ? keys.push_back(own_key(*report)) : add_clues(*report, keys);
  }
  const std::string filter = bloom_filter_of(std::move(keys), voice ? SIZE_MAX : kMostBytesOfClues);
  node.database().run("INSERT INTO folds VALUES (?, ?, ?, ?, ?, ?, ?, ?)", node.id(), last, first,
                      voice, slot, source, errors, Bytes{filter});
}

void FoldLedger::open(const StoredNode& node, Lane lane, TimeRange range) {
  folds_.clear();
  if (lane != kFrequentLane) return;
  Query row(node.database(),
            "SELECT rowid, first, last, voice, slot, source, errors, filter FROM folds"
            " WHERE node = ? AND last >= ? AND last < ? AND first < ? ORDER BY last",
            node.id(), range.from, range.to + kLongestFold, range.to + kPairingWindow);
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
    if (heard ? !passes_filter(own_key(report), fold->filter) : !fits_clues(report, fold->filter)) {
      continue;
    }
    std::uint64_t& used = used_[{fold->id, report.sources[0], report.voice()}];
    if (used >= fold->errors) continue;
    used += report.count;
    return true;
  }
  return false;
}

}  // namespace ueguard

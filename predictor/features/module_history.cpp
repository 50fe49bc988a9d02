#include "predictor/features/module_history.hpp"

#include <algorithm>
#include <cmath>

#include "predictor/learn/dataset.hpp"

namespace ueguard {
namespace {

// A place within `outer`. The same row number in another bank is another row.
std::uint64_t place_within(std::uint64_t outer, Coordinate coordinate) {
  return (outer + coordinate.value() + 1) * 0x9e3779b97f4a7c15;
}

Days day_of(Time time) { return std::chrono::floor<Days>(time.time_since_epoch()); }

}  // namespace

void Spread::add(std::uint64_t place, std::uint32_t errors) {
  // Keys are spread evenly, so a place lies near its key's share of the way.
  auto found = places_.begin() + static_cast<std::ptrdiff_t>((place >> 32) * places_.size() >> 32);
  while (found != places_.begin() && found[-1].key >= place) --found;
  while (found != places_.end() && found->key < place) ++found;
  if (found == places_.end() || found->key != place) {
    if (places_.size() >= kMostPlaces) return;
    found = places_.insert(found, {place, 0});
  }
  squares_ += (2 * found->errors + errors) * errors;
  sum_ += errors;
  found->errors += errors;
}

void Spread::describe(float* values) const {
  if (places_.empty()) {
    std::fill_n(values, 3, kUnknownValue);
    return;
  }
  const auto places = static_cast<double>(places_.size());
  values[0] = static_cast<float>(places);
  values[1] = static_cast<float>(sum_ / places);
  values[2] =
      static_cast<float>(std::sqrt(std::max(0.0, places * squares_ - sum_ * sum_)) / places);
}

void ModuleHistory::add(const Event& error) {
  if (!days_.empty() && error.time > minute_of(last_error_)) close_minute();
  last_error_ = error.time;
  totals_[static_cast<std::size_t>(error.kind)] += error.count;
  if (error.kind == Kind::ce) locate(error.location, error.count);
  count_day(error);
}

void ModuleHistory::close_minute() {
  const Minute minute = minute_of(last_error_);
  // Forgetting moves all that is kept, so it waits until the room is used up.
  if (past_minutes_.size() == past_minutes_.capacity()) forget_before(minute);
  past_minutes_.push_back(minute);
  past_tallies_.push_back(latest_tally());
}

void ModuleHistory::locate(const Location& location, std::uint32_t errors) {
  const std::uint64_t rank = place_within(0, location.rank);
  const std::uint64_t bank = place_within(rank, location.bank);
  if (location.rank.known()) ranks_.add(rank, errors);
  if (location.bank.known()) banks_.add(bank, errors);
  if (location.row.known()) rows_.add(place_within(bank, location.row), errors);
  if (location.column.known()) columns_.add(place_within(bank, location.column), errors);
}

void ModuleHistory::count_day(const Event& error) {
  const Days day = day_of(error.time);
  if (days_.empty() || days_.back().day != day) {
    if (days_.size() > kDaysKept) days_.erase(days_.begin());
    days_.push_back({day, 0});
  }
  days_.back().errors += error.count;
}

DimmCounts ModuleHistory::latest_tally() const {
  DimmCounts tally{};
  tally[feature::kCes] = static_cast<float>(total(Kind::ce));
  tally[feature::kUes] = static_cast<float>(total(Kind::ue));
  tally[feature::kWarnings] = static_cast<float>(total(Kind::ue_warning));
  if (total(Kind::ce) == 0) return tally;
  float* values = &tally[feature::kPlaces];
  for (const Spread* spread : {&ranks_, &banks_, &rows_, &columns_}) {
    spread->describe(values);
    values += 3;
  }
  return tally;
}

DimmCounts ModuleHistory::tally(Minute minute) const {
  if (minute >= last_error_) return latest_tally();
  if (past_minutes_.empty() || minute < past_minutes_.front()) return {};
  if (minute >= past_minutes_.back()) return past_tallies_.back();
  const auto later = std::upper_bound(past_minutes_.begin(), past_minutes_.end(), minute);
  return past_tallies_[later - past_minutes_.begin() - 1];
}

std::vector<std::uint64_t> ModuleHistory::daily_errors(Time now) const {
  std::vector<std::uint64_t> errors(kDaysKept);
  for (const Day& day : days_) {
    const auto ago = static_cast<std::size_t>(std::max(day_of(now) - day.day, Days(0)).count());
    if (ago < kDaysKept) errors[kDaysKept - 1 - ago] += day.errors;
  }
  return errors;
}

void ModuleHistory::forget_before(Minute now) {
  const auto needed =
      std::upper_bound(past_minutes_.begin(), past_minutes_.end(), now - kLags.back());
  const auto stale = std::max<std::ptrdiff_t>(needed - past_minutes_.begin() - 1, 0);
  past_minutes_.erase(past_minutes_.begin(), past_minutes_.begin() + stale);
  past_tallies_.erase(past_tallies_.begin(), past_tallies_.begin() + stale);
}

}  // namespace ueguard

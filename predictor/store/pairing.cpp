#include "predictor/store/pairing.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

namespace ueguard {
namespace {

using Indices = std::vector<std::uint32_t>;

bool same_page(const Report& a, const Report& b) {
  // rasdaemon before 0.6.4 kept only 32 bits of an EDAC address.
  const bool both_edac = a.reporter == Reporter::edac && b.reporter == Reporter::edac;
  const std::uint64_t kept = both_edac ? UINT32_MAX : UINT64_MAX;
  const auto same = [kept](std::uint64_t x, std::uint64_t y, unsigned bits) {
    return x != 0 && y != 0 && (x & kept) >> bits == (y & kept) >> bits;
  };
  // A page line has no offset within its 64 KiB.
  const unsigned large = a.reporter == Reporter::page || b.reporter == Reporter::page ? 16 : 12;
  return same(a.address, b.address, 12) || same(a.address_64k, b.address, large) ||
         same(a.address, b.address_64k, large) || same(a.address_64k, b.address_64k, large);
}

// Reports of the same page have the same key for one of their addresses.
std::uint16_t page_key(std::uint64_t address) { return static_cast<std::uint16_t>(address >> 16); }

// Reports that give events and may still take a partner, by time.
struct Candidates {
  Indices leaders;
  std::size_t first_open = 0;
};

class Pairing {
 public:
  Pairing(std::vector<Report>& reports, SlotId unlabelled)
      : reports_(reports), unlabelled_(unlabelled), leader_(reports.size()) {
    std::iota(leader_.begin(), leader_.end(), 0);
  }

  Indices run() {
    std::map<unsigned, Indices> voices;
    for (std::uint32_t i = 0; i < reports_.size(); ++i) {
      Report& report = reports_[i];
      // Reports are only ever added, so a stand-in that has given way never counts again.
      report.outcome = {report.outcome.counted || !report.stands_in(), 0, report.slot,
                        report.location};
      if (!report.summary) voices[report.voice()].push_back(i);
    }
    for (const auto& [voice, members] : voices) {
      const Reporter reporter = reports_[members.front()].reporter;
      if (reporter == Reporter::page) join_lines_of_a_page(members);
      if (reporter < Reporter::table) pair_voice(members);
      if (reporter == Reporter::table && voices.size() > 1) pair_rows(members);
      if (reporter > Reporter::table) give_way(members);
    }
    date_before_boots();
    return std::move(leader_);
  }

 private:
  void join(std::uint32_t follower, std::uint32_t leader) {
    leader_[follower] = leader;
    reports_[follower].outcome.counted = false;
    Report::Outcome& outcome = reports_[leader].outcome;
    if (outcome.slot == unlabelled_) outcome.slot = reports_[follower].slot;
    if (!outcome.location.known()) outcome.location = reports_[follower].location;
  }

  void join_lines_of_a_page(const Indices& lines) {
    std::unordered_map<std::uint16_t, Indices> firsts;
    for (const std::uint32_t i : lines) {
      const Report& line = reports_[i];
      for (const std::uint64_t address : {line.address, line.address_64k}) {
        if (address == 0 || !line.outcome.counted) continue;
        const Indices& earlier = firsts[page_key(address)];
        for (auto at = earlier.rbegin(); at != earlier.rend() && line.outcome.counted; ++at) {
          if (line.time - reports_[*at].time > kLongWindow) break;
          if (same_page(line, reports_[*at])) join(i, *at);
        }
      }
      for (const std::uint64_t address : {line.address, line.address_64k}) {
        if (address != 0 && line.outcome.counted) firsts[page_key(address)].push_back(i);
      }
    }
  }

  // Pairs one voice with the errors of those before it: first by page, then where one has none.
  void pair_voice(const Indices& members) {
    std::unordered_map<std::uint16_t, Candidates> by_page;
    Candidates without_page;
    Candidates all;
    room_.assign(reports_.size(), 0);
    const unsigned voice = reports_[members.front()].voice();
    for (std::uint32_t i = 0; i < reports_.size(); ++i) {
      const Report& report = reports_[i];
      if (report.voice() >= voice || !report.outcome.counted || report.summary) continue;
      room_[i] = report.repeat ? report.count : 1;
      all.leaders.push_back(i);
      (report.address != 0 ? by_page[page_key(report.address)] : without_page).leaders.push_back(i);
      if (report.address_64k != 0) by_page[page_key(report.address_64k)].leaders.push_back(i);
    }
    if (all.leaders.empty()) return;
    for (const std::uint32_t i : members) {
      for (const std::uint64_t address : {reports_[i].address, reports_[i].address_64k}) {
        if (address != 0) join_earliest(i, by_page[page_key(address)]);
      }
    }
    for (const std::uint32_t i : members) {
      join_earliest(i, reports_[i].address != 0 ? without_page : all);
    }
  }

  // Taking the earliest partner that fits leaves the fewest reports unpaired.
  void join_earliest(std::uint32_t follower, Candidates& candidates) {
    const Report& report = reports_[follower];
    if (!report.outcome.counted) return;
    const Seconds window = report.kind == Kind::boot ? kLongWindow : kPairingWindow;
    for (std::size_t at = candidates.first_open; at < candidates.leaders.size(); ++at) {
      const std::uint32_t i = candidates.leaders[at];
      const Report& leader = reports_[i];
      const Seconds ahead = leader.time - report.time;
      if (room_[i] == 0 || ahead < (leader.kind == Kind::boot ? -kLongWindow : -kPairingWindow)) {
        if (at == candidates.first_open) ++candidates.first_open;
        continue;
      }
      if (ahead > (any_repeat_ ? kLongWindow : window)) return;
      if ((ahead > window && !leader.repeat) || !may_be_one_error(leader, report)) continue;
      const bool same_reporter = leader.reporter == report.reporter;
      room_[i] -= std::min(room_[i], same_reporter ? report.count : 1);
      join(follower, i);
      return;
    }
  }

  static bool may_be_one_error(const Report& a, const Report& b) {
    const bool a_gpu = a.reporter == Reporter::gpu;
    if (a.kind != b.kind || a_gpu != (b.reporter == Reporter::gpu)) return false;
    const bool same_labels = a_gpu || (a.reporter == Reporter::edac && b.reporter == a.reporter);
    if (same_labels && a.slot != b.slot) return false;
    return a.address == 0 || b.address == 0 || same_page(a, b);
  }

  // A table's row that equals an event of the logs was exported from them.
  void pair_rows(const Indices& rows) {
    const auto key = [](const Report& report) {
      const Location& at = report.outcome.location;
      return std::tuple(report.time, report.kind, report.outcome.slot, report.count,
                        at.rank.value(), at.bank.value(), at.row.value(), at.column.value());
    };
    std::multimap<decltype(key(Report())), std::uint32_t> events;
    for (std::uint32_t i = 0; i < reports_.size(); ++i) {
      const Report& report = reports_[i];
      if (report.reporter == Reporter::table && !report.summary) continue;
      if (report.outcome.counted && !report.stands_in()) events.emplace(key(report), i);
    }
    for (const std::uint32_t i : rows) {
      const auto found = events.find(key(reports_[i]));
      if (found == events.end()) continue;
      join(i, found->second);
      events.erase(found);
    }
  }

  // The times at which a report's errors may have happened.
  static std::pair<Time, Time> extent(const Report& report) {
    const Seconds slack = report.reporter == Reporter::bmc     ? kBmcWindow
                          : report.reporter == Reporter::sysfs ? kPairingWindow
                                                               : 0s;
    // A node that an error crashed may stay down for hours before it reports it.
    const Seconds back = report.before_boot ? kPairingReach : Seconds(report.period) + slack;
    return {report.time - std::min(back, kPairingReach), report.time + slack};
  }

  // Stand-ins give way to any earlier voice's report of their kind that may be the same error.
  void give_way(const Indices& members) {
    const unsigned voice = reports_[members.front()].voice();
    for (const Kind kind : {Kind::ce, Kind::ue, Kind::boot}) {
      std::vector<std::pair<Time, Time>> covered;
      for (const Report& other : reports_) {
        if (other.kind != kind || other.voice() >= voice) continue;
        if (other.reporter != Reporter::gpu) covered.push_back(extent(other));
      }
      std::sort(covered.begin(), covered.end());
      for (std::size_t i = 1; i < covered.size(); ++i) {
        covered[i].second = std::max(covered[i].second, covered[i - 1].second);
      }
      for (const std::uint32_t i : members) {
        if (reports_[i].kind != kind) continue;
        const auto [from, to] = extent(reports_[i]);
        const auto after =
            std::upper_bound(covered.begin(), covered.end(), std::pair(to, Time::max()));
        if (after != covered.begin() && std::prev(after)->second >= from) {
          reports_[i].outcome.counted = false;
        }
      }
    }
  }

  void date_before_boots() {
    std::vector<Time> boots;
    for (const Report& report : reports_) {
      if (report.kind == Kind::boot && report.outcome.counted) boots.push_back(report.time);
    }
    for (std::uint32_t i = 0; i < reports_.size(); ++i) {
      Report& leader = reports_[leader_[i]];
      if (!reports_[i].before_boot || leader.kind != Kind::ue) continue;
      const auto next = std::upper_bound(boots.begin(), boots.end(), leader.time);
      const Seconds since_boot = next == boots.begin() ? 0s : leader.time - *std::prev(next);
      leader.outcome.earlier = 1 + (since_boot <= kBootWindow ? since_boot.count() : 0);
    }
  }

  std::vector<Report>& reports_;
  SlotId unlabelled_;
  Indices leader_;
  // How many more reports of the current voice each error may take.
  std::vector<std::uint32_t> room_;
  bool any_repeat_ = std::any_of(reports_.begin(), reports_.end(),
                                 [](const Report& report) { return report.repeat; });
};

}  // namespace

std::vector<std::uint32_t> pair_reports(std::vector<Report>& reports, SlotId unlabelled) {
  return Pairing(reports, unlabelled).run();
}

}  // namespace ueguard

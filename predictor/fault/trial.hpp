// What a campaign keeps: its decks, and each trial's fault and outcome.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/fault/protocol.h"

namespace ueguard {

// By fault_kind and fault_features.
inline constexpr std::array<std::string_view, 3> kFaultNames = {"transient", "permanent",
                                                                "page-loss"};
inline constexpr std::array<std::string_view, 2> kFeatureSetNames = {"paper", "hardware"};

// Throws a UsageError unless it is one of kFaultNames.
fault_kind require_fault_kind(std::string_view name);

// The three after `innocuous` are errors. A missed trial ended before its fault could strike, and
// an untried one drew a page that is shared or read-only.
enum class Outcome : std::uint8_t { innocuous, wrong, crashed, slow, missed, untried };
inline constexpr std::array<std::string_view, 6> kOutcomeNames = {"innocuous", "wrong",  "crashed",
                                                                  "slow",      "missed", "untried"};

struct Trial {
  // Follows from the seed and the trial's place in the plan, so a campaign knows what it has done.
  std::int64_t id = 0;
  fault_kind kind = FAULT_TRANSIENT;
  Outcome outcome = Outcome::missed;
  std::uint32_t rank = 0;
  // False if the run ended right without ever touching its lost page, or an unmodified program's
  // flipped word.
  bool touched = true;
  char structure[FAULT_NAME_SIZE] = {};
  // That of an unmodified program's first touch, unless a lost page could not have been replaced.
  char instruction[FAULT_NAME_SIZE] = {};
  // Own features are in the deck's order. FaultEvidence numbers the structure and the instruction.
  fault_signature signature{};

  bool is_error() const { return outcome > Outcome::innocuous && outcome < Outcome::missed; }
};

struct NamedResult {
  std::string name;
  double value = 0;
  double tolerance = 0;
};

// Whether a run gave the clean run's results, each within the clean run's tolerance.
bool agrees(const std::vector<NamedResult>& run, const std::vector<NamedResult>& clean);

struct DeckStructure {
  std::string name;
  // By stage: its whole pages' share of the run's memory and time.
  std::array<double, FAULT_STAGES> exposure{};

  double whole_exposure() const { return std::accumulate(exposure.begin(), exposure.end(), 0.0); }
};

// One input of the program, as its clean run showed it. Structures and features are in name order.
struct Deck {
  std::string name;
  std::vector<DeckStructure> structures;
  std::vector<std::string> features;
  std::vector<NamedResult> results;
  // An unmodified program has an identity, and no structures until its trials find them.
  std::uint64_t program = 0;
  fault_arena arena{};
  double cpu_seconds = 0;

  std::vector<std::string> structure_names() const;
  // Whether trials of the one would hold for the other.
  bool is_like(const Deck& other) const;
};

void set_name(char (&name)[FAULT_NAME_SIZE], std::string_view text);

// The place of a name among sorted names, or their number if it is not there.
std::uint32_t place_among(const std::vector<std::string>& names, std::string_view name);

}  // namespace ueguard

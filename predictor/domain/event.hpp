// One entry of a node's memory-error history.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "predictor/domain/time.hpp"

namespace ueguard {

// Indices into Fleet::nodes and Fleet::slots. They never change within a store.
using NodeId = std::uint32_t;
using SlotId = std::uint32_t;

enum class Kind : std::uint8_t {
  ce,          // corrected
  ue,          // data was lost
  ue_warning,  // the platform says that a module is in trouble
  boot,
};

std::string_view name_of(Kind kind);
// The inverse of name_of(), in any letter case.
std::optional<Kind> parse_kind(std::string_view name);

// A rank, bank, row or column that may be unknown, in half the room of a std::optional.
class Coordinate {
 public:
  static constexpr std::uint32_t kLargest = UINT32_MAX - 1;

  constexpr Coordinate() = default;
  constexpr explicit Coordinate(std::uint32_t value) : value_(value) {}

  constexpr bool known() const { return value_ <= kLargest; }
  constexpr std::uint32_t value() const { return value_; }
  friend constexpr bool operator==(Coordinate a, Coordinate b) { return a.value_ == b.value_; }

 private:
  std::uint32_t value_ = UINT32_MAX;
};

struct Location {
  Coordinate rank, bank, row, column;

  constexpr bool known() const {
    return rank.known() || bank.known() || row.known() || column.known();
  }
  friend constexpr bool operator==(const Location& a, const Location& b) {
    return a.rank == b.rank && a.bank == b.bank && a.row == b.row && a.column == b.column;
  }
};

struct Event {
  Time time;
  NodeId node = 0;
  // Boots, and errors that name no module, are on the node's slot with the empty label.
  SlotId slot = 0;
  Kind kind = Kind::ce;
  // At least 1. The location is that of one of the counted errors.
  std::uint32_t count = 1;
  Location location;
};

}  // namespace ueguard

// Calibration: from scores, and the UEs that followed earlier ones, to each node's hazard now.
// The engine and the replay feed it the same way, in order of time, so it never sees the future.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "predictor/domain/event.hpp"
#include "predictor/domain/units.hpp"

namespace ueguard {

// Something that happened on a node and bears on its hazard.
struct Evidence {
  enum class Type : std::uint8_t {
    score,        // a trigger, with the score of a model that had not trained on this moment
    ue,           // any UE; those that follow another on the node within a week are told apart here
    gpu_error,    // raises the hazard as a UE does
    replacement,  // the slot has a new module
  };

  Time time;
  NodeId node = 0;
  SlotId slot = 0;
  Type type = Type::score;
  float score = 0;
};

struct NodeRisk {
  Hazard hazard;
  // The hazard holds until then, unless there is new evidence or the rates are refitted.
  Time until = Time::max();
  // The evidence behind a raised hazard; none for a node at the background.
  std::optional<SlotId> slot;
  std::optional<float> score;
  std::optional<Time> last_event;
  std::optional<Time> last_ue;
};

class HazardModel {
 public:
  // `nodes` have been watched since `start`.
  HazardModel(std::size_t nodes, Time start);

  // The fleet has this many nodes, with or without evidence.
  void set_fleet_size(std::size_t nodes);
  // Counts the node-hours up to `now`, and refits the rates when that is due.
  void advance(Time now);
  // Evidence older than the last advance() still raises its node's hazard.
  void observe(const Evidence& evidence);

  NodeRisk risk(NodeId node, Time now) const;
  // For UEs that come unannounced.
  Hazard background() const;
  // The fleet's long-run UE rate.
  Hazard fleet_rate() const;

  // Takes what `trained` learned of scores as the prior, for a site with few UEs of its own.
  void adopt_prior(const HazardModel& trained);

  std::string save() const;
  // Throws if `bytes` are damaged.
  static HazardModel load(std::string_view bytes);
};

}  // namespace ueguard

// What ueguard writes into Slurm's fields, and reads back: they are the record of what it has done.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "predictor/domain/cluster_view.hpp"
#include "predictor/domain/token.hpp"
#include "predictor/domain/units.hpp"

namespace ueguard {

// A token's "last=checkpoint@2027-03-01T10:00:02".
struct LastAction {
  std::string action;
  Time time;
};

std::optional<LastAction> last_action(std::string_view field);
void set_last_action(Token& token, std::string_view action, Time time);

// A job's own report of a checkpoint, in its Comment.
std::string with_saved_mark(std::string_view comment, Time time, bool requeue);
std::optional<Time> saved_mark(std::string_view comment);
// The same, if the job also asked to be requeued.
std::optional<Time> requeue_mark(std::string_view comment);

// Whether `value` is at least twice or at most half the figure under `key`, or there is none.
bool has_moved(const Token& token, std::string_view key, double value);

// "3.1%".
std::string format_percent(Probability chance);

std::string prediction_reason(Probability risk, std::string_view dimm, Probability threshold);
// The threshold that a prediction_reason() names.
std::optional<Probability> threshold_in(std::string_view reason);
std::string ue_reason(std::string_view dimm, Time time);

// Who keeps a node out of service.
enum class Holder {
  nobody,
  prediction,  // ueguard, until the risk fades
  ue,          // ueguard, until an admin resumes the node
  slurm,       // it stopped answering, or is rebooting
  admin,
};

Holder holder_of(const ClusterNode& node);
inline bool is_ours(Holder holder) { return holder == Holder::prediction || holder == Holder::ue; }

// A comma-separated list of features, without ue_ok and ue_risk.
std::string own_features(std::string_view features);
bool in_list(std::string_view list, std::string_view item);

// A job's constraint without the ue_ok that steering joined to it.
std::string unsteered(std::string_view constraint);
// Whether it has ue_ok from ueguard, rather than from a user who typed it.
bool is_steered(const ClusterJob& job);

}  // namespace ueguard

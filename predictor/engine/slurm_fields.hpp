// What ueguard writes into Slurm's fields, and reads back: they are the record of what it has done.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "predictor/domain/cluster_view.hpp"
#include "predictor/domain/token.hpp"
#include "predictor/policy/node.hpp"

namespace ueguard {

// A token's "last=checkpoint@2027-03-01T10:00:02+01:00".
std::optional<PastAction> last_action(const Token& token);
void set_last_action(Token& token, std::string_view action, Time time);

// How long Slurm holds a requeued job back by default: a credential's lifetime, and a second.
inline constexpr Seconds kRequeueDelay{121};

// A job's own report of a checkpoint, in its Comment.
std::string with_report(std::string_view comment, Time time, bool requeue);
std::optional<Time> reported_save(std::string_view comment);
// The same, if the job also asked to be requeued.
std::optional<Time> reported_requeue(std::string_view comment);

// Whether `value` is at least twice or at most half the figure under `key`, or there is none.
bool has_moved(const Token& token, std::string_view key, double value);

// A drain's Reason starts with ueguard's name, by which it is known as ours.
inline constexpr std::string_view kReasonPrefix = "ueguard: ";
std::string prediction_reason(Probability risk, std::string_view dimm, Probability threshold);
// Where the risk of a UE alone would not call for the drain.
std::string failure_risk_reason(Probability risk, Probability threshold);
std::string ue_reason(std::string_view what, std::string_view dimm, Time time);
// Slurm ignores a Reason that is the same as before. NHC drops a blank at its end, so with one
// there, NHC's failure on a drained node leaves a trace.
inline std::string with_rewrite_mark(const std::string& reason) { return reason + " "; }
// The Reason under which a node stays drained for that fault, once ueguard is done with it.
std::string hand_over_reason(const OtherFault& fault);
Holder holder_of(const ClusterNode& node);
// "drained on a prediction", for a node that ueguard holds.
std::string_view describe_drain(const ClusterNode& node);
// Sets the facts that tell whether someone else has written the Reason. Slurm's own notes of a
// reboot or a silence do not count.
void read_reason(const ClusterNode& node, NodeFacts& facts);

// "3.1%".
std::string format_percent(Probability chance);

}  // namespace ueguard

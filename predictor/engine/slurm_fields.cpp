#include "predictor/engine/slurm_fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "predictor/domain/protection.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::string_view kPredictionPrefix = "ueguard: UE risk ";
constexpr std::string_view kFailureRiskPrefix = "ueguard: failure risk ";

// ISO 8601. Without an offset, it is local time.
std::optional<Time> parse_token_time(std::string_view text) {
  const std::string stamp(text);
  std::tm fields{};
  const char* rest = ::strptime(stamp.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (rest == nullptr) return std::nullopt;
  fields.tm_isdst = -1;
  if (*rest == '\0') return from_epoch(std::mktime(&fields));
  if (::strptime(rest, "%z", &fields) == nullptr) return std::nullopt;
  const Seconds offset(fields.tm_gmtoff);
  return from_epoch(::timegm(&fields)) - offset;
}

// As scontrol prints its own times, and with the offset.
std::string format_token_time(Time time) {
  const std::time_t epoch = to_epoch(time);
  std::tm fields{};
  ::localtime_r(&epoch, &fields);
  const long minutes = std::abs(fields.tm_gmtoff) / 60;
  return fmt::format("{}{}{:02}:{:02}", format_local_time(time), fields.tm_gmtoff < 0 ? '-' : '+',
                     minutes / 60, minutes % 60);
}

std::string as_reason_text(std::string_view logged) {
  constexpr std::size_t kLongest = 100;
  std::string text = printable(logged.substr(0, kLongest));
  // A label must not pass for a token to those who read scontrol's output.
  std::replace(text.begin(), text.end(), '{', '(');
  std::replace(text.begin(), text.end(), '}', ')');
  return text;
}

std::string on_dimm(std::string_view dimm) {
  return dimm.empty() ? "" : " on " + as_reason_text(dimm);
}

// A Reason of ueguard's ends with one word after "exceeds" or, after a UE, after "at".
std::string_view after_own_reason(std::string_view reason, Holder holder) {
  const std::string_view mark = holder == Holder::prediction ? " exceeds " : " at ";
  const std::size_t last_word = reason.find(mark);
  if (last_word == std::string_view::npos) return {};
  return reason.substr(std::min(reason.find(' ', last_word + mark.size()), reason.size()));
}

}  // namespace

std::optional<PastAction> last_action(const Token& token) {
  const auto parts = split(token.get("last").value_or(""), '@');
  if (parts.size() != 2) return std::nullopt;
  const auto type = parse_action_type(parts[0]);
  const auto time = parse_token_time(parts[1]);
  if (!type || !time) return std::nullopt;
  return PastAction{*type, *time};
}

void set_last_action(Token& token, std::string_view action, Time time) {
  token.erase("last");
  token.set("last", fmt::format("{}@{}", action, format_token_time(time)));
}

std::string with_report(std::string_view comment, Time time, bool requeue) {
  Token token;
  if (const auto protection = reported_protection(comment)) set_protection(token, *protection);
  // In UTC, since a job may have a zone of its own.
  token.set("saved", format_time(time));
  if (requeue) token.set("requeue");
  return with_token(comment, token);
}

std::optional<Time> reported_save(std::string_view comment) {
  const Token token = Token::find(comment).value_or(Token());
  return parse_token_time(token.get("saved").value_or(""));
}

std::optional<Time> reported_requeue(std::string_view comment) {
  const auto token = Token::find(comment);
  return token && token->get("requeue") ? reported_save(comment) : std::nullopt;
}

bool has_moved(const Token& token, std::string_view key, double value) {
  const std::string_view text = token.get(key).value_or("");
  const double shown = parse_number(text.substr(0, text.find_first_of("/n"))).value_or(-1);
  return shown < 0 || (value != shown && (value >= 2 * shown || value <= shown / 2));
}

std::string format_percent(Probability chance) { return format_number(100 * chance.value) + "%"; }

std::string prediction_reason(Probability risk, std::string_view dimm, Probability threshold) {
  return fmt::format("{}{}/day{} exceeds {}", kPredictionPrefix, format_percent(risk),
                     on_dimm(dimm), format_percent(threshold));
}

std::string failure_risk_reason(Probability risk, Probability threshold) {
  return fmt::format("{}{}/day exceeds {}", kFailureRiskPrefix, format_percent(risk),
                     format_percent(threshold));
}

std::string ue_reason(std::string_view what, std::string_view dimm, Time time) {
  return fmt::format("{}{}{} at {}", kReasonPrefix, as_reason_text(what), on_dimm(dimm),
                     format_local_time(time));
}

std::string hand_over_reason(const OtherFault& fault) {
  // NHC resumes a node under a Reason with its prefix once all is well, and else names the fault.
  const std::string what = fault.kind == OtherFault::Kind::health_check
                               ? "NHC: a health check failed"
                           : fault.kind == OtherFault::Kind::epilog ? "Epilog error"
                                                                    : fault.addition;
  return fmt::format("{} (at {}, while ueguard held the node)", what,
                     format_local_time(fault.time));
}

void read_reason(const ClusterNode& node, NodeFacts& facts) {
  facts.reason_time = node.reason_time;
  facts.reason_addition.clear();
  facts.reason_rewritten = false;
  if (!is_ours(facts.holder)) return;
  std::string reason = node.reason;
  for (const std::string_view note :
       {" : reboot issued", " : reboot complete", " : Not responding"}) {
    if (const std::size_t at = reason.find(note); at != std::string::npos)
      reason.erase(at, note.size());
  }
  if (ends_with(reason, " ")) return;
  facts.reason_rewritten = true;
  std::string rest(after_own_reason(reason, facts.holder));
  facts.reason_addition = rest.erase(0, rest.find_first_not_of(" :"));
  // The time is then that of Slurm's note, and says nothing of who dropped the blank.
  if (reason != node.reason && facts.reason_addition.empty()) facts.reason_time.reset();
}

Holder holder_of(const ClusterNode& node) {
  if (node.drained &&
      (starts_with(node.reason, kPredictionPrefix) || starts_with(node.reason, kFailureRiskPrefix)))
    return Holder::prediction;
  if (node.drained && starts_with(node.reason, kReasonPrefix)) return Holder::ue;
  // A node comes back from a reboot by itself, which answers no error.
  if (node.rebooting) return Holder::slurm;
  if ((node.drained || node.down) && starts_with(node.reason, "NHC:")) return Holder::health_check;
  if (node.drained) return Holder::admin;
  if (!node.down) return Holder::nobody;
  const bool by_slurm = node.reason == "Not responding" ||
                        node.reason == "Node unexpectedly rebooted" ||
                        node.reason == "ResumeTimeout reached" || node.reason == "reboot timed out";
  return by_slurm ? Holder::slurm : Holder::admin;
}

std::string_view describe_drain(const ClusterNode& node) {
  if (holder_of(node) == Holder::prediction) return "drained on a prediction";
  return contains(node.reason, ": GPU fault") ? "drained after a GPU fault" : "drained after a UE";
}

}  // namespace ueguard

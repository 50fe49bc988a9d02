// The figures that scontrol shows between actions. Each update makes slurmctld rewrite a state
// file, so only large changes are written.
#include <chrono>

#include "predictor/domain/text.hpp"
#include "predictor/engine/review.hpp"

namespace ueguard {
namespace {

// After this long the view is too old to write from, and new errors may be waiting.
constexpr auto kTokenBudget = 200ms;

std::optional<std::string> new_comment(const Review& review, std::size_t i) {
  const ClusterNode& node = review.view.nodes[i];
  const NodeOutlook& outlook = review.nodes[i];
  const auto shown = Token::find(node.comment);
  if (!outlook.latest_evidence() && !(shown && shown->get("last"))) {
    return shown ? std::optional(without_token(node.comment)) : std::nullopt;
  }
  if (shown && !(review.shows_aged_nodes && has_moved(*shown, "risk", outlook.drain.risk.value)))
    return std::nullopt;
  return with_token(node.comment, node_token(node, outlook));
}

bool needs_new_figures(const JobOutlook& outlook) {
  if (!outlook.terms.checkpoint) return false;
  // Figures that start from zero would double many times in the first minutes.
  if (outlook.facts.resting && !outlook.token.get("exposure")) return false;
  const bool small = outlook.verdict.threshold.value == 1 && outlook.token.get("threshold") == "1";
  return !small && (has_moved(outlook.token, "exposure", outlook.verdict.exposure.value) ||
                    has_moved(outlook.token, "risk", outlook.verdict.risk.value));
}

}  // namespace

Token node_token(const ClusterNode& node, const NodeOutlook& outlook) {
  constexpr std::size_t kLongestLabel = 100;
  Token token;
  token.set("risk", format_number(outlook.drain.risk.value) + "/day");
  if (!outlook.dimm.empty()) token.set("dimm", outlook.dimm.substr(0, kLongestLabel));
  token.set("threshold", format_number(outlook.drain.threshold.value));
  if (const auto last = last_action(node.comment)) set_last_action(token, last->action, last->time);
  return token;
}

bool refresh_tokens(Review& review) {
  if (!review.may_write) return false;
  const auto deadline = std::chrono::steady_clock::now() + kTokenBudget;
  const auto write = [&](const std::function<void()>& action) {
    if (std::chrono::steady_clock::now() < deadline) return review.attempt(action);
    review.unfinished = true;
  };
  for (std::size_t i = 0; i < review.nodes.size(); ++i) {
    NodeChange change;
    change.comment = new_comment(review, i);
    if (!change.comment) continue;
    write([&] { review.cluster.change_nodes({review.view.nodes[i].name}, change); });
  }
  if (review.settings.checkpoint.mode == Mode::off || !review.shows_aged_jobs) return false;
  bool wrote = false;
  for (const JobOutlook& outlook : review.jobs) {
    if (!needs_new_figures(outlook)) continue;
    wrote = true;
    JobChange change;
    change.admin_comment = with_token(outlook.job->admin_comment, token_with_figures(outlook));
    write([&] { review.cluster.change_job(outlook.job->id, change); });
  }
  return wrote;
}

}  // namespace ueguard

#include "tools/ueguard/owner_view.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "plugin/slurm/slurm_cluster.hpp"
#include "predictor/domain/error.hpp"
#include "predictor/domain/feature_list.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/engine/slurm_fields.hpp"

namespace ueguard {
namespace {

Token token_in(const std::string& field) { return Token::find(field).value_or(Token()); }

std::string text_under(const Token& token, std::string_view key) {
  return std::string(token.get(key).value_or(""));
}

// Without its unit, as in "512nh" and "0.01/day".
std::optional<double> figure_under(const Token& token, std::string_view key) {
  const std::string text = text_under(token, key);
  return parse_number(text.substr(0, text.find_first_of("/n")));
}

std::string percent_under(const Token& token, std::string_view key) {
  const auto chance = figure_under(token, key);
  return chance ? format_percent({*chance}) : "";
}

struct ShownJob {
  explicit ShownJob(const ClusterJob& job)
      : token(token_in(job.admin_comment)),
        protection(protection_of(job)),
        terms(terms_in_force(readable_terms(token), protection)),
        saved(std::max(reported_save(job.comment), reported_save(job.admin_comment))),
        state(state_of(job)) {}

  std::string state_of(const ClusterJob& job) const {
    if (job.state != ClusterJob::State::running) return "not running";
    if (const auto trouble = describe_trouble(protection, terms)) return *trouble;
    if (protection && protection->state == Protection::State::saving) return "checkpointing";
    const auto last = last_action(token);
    if (starts_with(text_under(token, "last"), "unreachable@")) return "had no step to signal";
    if (!last || last->time < job.start || saved >= last->time) return "takes requests";
    if (last->type == ActionType::unanswered) return "did not answer its last request";
    return last->type == ActionType::checkpoint ? "asked, and has not reported" : "takes requests";
  }

  std::string cost() const {
    const auto measured =
        protection && protection->listens() ? protection->measured : cost_under(token, "measured");
    if (measured) return format_duration(*measured) + ", as measured";
    if (terms.cost) return format_duration(*terms.cost);
    const auto site = cost_under(token, "default_cost");
    return (site ? format_duration(*site) + ", " : "") + "the site's default";
  }

  Token token;
  std::optional<Protection> protection;
  Terms terms;
  std::optional<Time> saved;
  std::string state;
};

std::string shown_state(const ClusterNode& node) {
  if (is_ours(holder_of(node))) return std::string(describe_drain(node));
  return has_feature(node.active_features, kRiskFeature) ? "at risk" : "ok";
}

void print_known(std::string_view label, const std::string& text) {
  if (!text.empty()) fmt::print("  {:<11}{}\n", label, printable(text));
}

std::string last_action_text(const Token& token) {
  std::string text = text_under(token, "last");
  const std::size_t at = text.find('@');
  return at == std::string::npos ? text : text.replace(at, 1, " at ");
}

void explain_shown_node(const ClusterNode& node) {
  const Token token = token_in(node.comment);
  fmt::print("node {}: {}\n", printable(node.name), shown_state(node));
  print_known("reason", node.reason);
  const std::string risk = percent_under(token, "risk");
  print_known("risk", risk.empty() ? "no errors are shown" : risk + " of a failure within a day");
  print_known("DIMM", text_under(token, "dimm"));
  print_known("last", last_action_text(token));
}

void explain_shown_job(const ClusterJob& job, const ClusterView& view) {
  const ShownJob shown(job);
  fmt::print("job {} {}: {}\n", job.id, quote(job.name), shown.state);
  if (const auto& signal = shown.terms.checkpoint) {
    print_known("asked by", signal->with_group ? "ueguard protect" : format_signal(*signal));
    print_known("cost", shown.cost());
    print_known("saved", shown.saved ? format_local_time(*shown.saved) : "it has never reported");
  }
  if (const auto exposure = figure_under(shown.token, "exposure")) {
    print_known("exposure", "about " + format_number(*exposure) + " node-hours");
    print_known("risk",
                fmt::format("about {}; it is asked at {}", percent_under(shown.token, "risk"),
                            percent_under(shown.token, "threshold")));
  }
  print_known("last", last_action_text(shown.token));
  for (const std::size_t i : job.nodes) {
    if (shown_state(view.nodes[i]) == "ok") continue;
    fmt::print("\nIts ");
    explain_shown_node(view.nodes[i]);
  }
}

ClusterView view_from_slurm() {
  SlurmCluster cluster;
  cluster.require_controller();
  return std::move(cluster.refresh());
}

}  // namespace

bool is_out_of_reach(const Site& site) {
  if (!site.database().empty() || !SlurmCluster::is_configured()) return false;
  if (::access(site.settings_path().c_str(), R_OK) != 0 && errno == EACCES) return true;
  return ::access(site.settings().store.database.c_str(), R_OK) != 0;
}

void print_status_from_slurm(ListingStyle style, bool all) {
  const ClusterView view = view_from_slurm();
  if (style.is_table()) {
    fmt::print(
        "The store cannot be read here, so these are the rough figures that Slurm shows.\n\n");
  }
  Listing listing(style, {"type", "id", "name", "risk", "threshold", "exposure", "dimm",
                          "last_error", "state"});
  const auto add = [&](const char* type, const std::string& id, const std::string& name,
                       const Token& token, const std::string& state) {
    const auto figure = [&](const char* key) {
      const auto value = figure_under(token, key);
      return value ? Cell(*value, 2) : Cell();
    };
    listing.add({type,
                 id,
                 name,
                 figure("risk"),
                 figure("threshold"),
                 figure("exposure"),
                 text_under(token, "dimm"),
                 {},
                 state});
  };
  for (const ClusterNode& node : view.nodes) {
    const std::string state = shown_state(node);
    if (all || state != "ok") add("node", node.name, "", token_in(node.comment), state);
  }
  for (const ClusterJob& job : view.jobs) {
    if (job.state != ClusterJob::State::running || (!all && job.user != ::getuid())) continue;
    const ShownJob shown(job);
    add("job", job.id, job.name, shown.token, shown.state);
  }
  listing.finish();
}

void explain_from_slurm(const std::string& node_or_job) {
  const ClusterView view = view_from_slurm();
  for (const ClusterNode& node : view.nodes) {
    if (node.name == node_or_job) return explain_shown_node(node);
  }
  for (const ClusterJob& job : view.jobs) {
    if (job.id == node_or_job || std::to_string(job.number) == node_or_job) {
      return explain_shown_job(job, view);
    }
  }
  throw Error(
      quote(node_or_job) +
      " is neither a node nor a job that Slurm shows you, and the store cannot be read here");
}

std::optional<std::string> describe_trouble(const std::optional<Protection>& protection,
                                            const Terms& in_force) {
  using State = Protection::State;
  if (protection && protection->state == State::unanswered)
    return "did not answer its last request";
  if (in_force.checkpoint) return std::nullopt;
  if (!protection) return "did not opt in";
  return protection->state == State::ended ? "its command under ueguard protect has ended"
                                           : "cannot be reached; its output says why";
}

}  // namespace ueguard

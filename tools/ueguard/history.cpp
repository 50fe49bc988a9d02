#include "tools/ueguard/history.hpp"

#include <algorithm>
#include <filesystem>

#include "predictor/domain/text.hpp"
#include "predictor/store/label_table.hpp"
#include "predictor/store/node_names.hpp"
#include "predictor/store/node_pattern.hpp"
#include "predictor/text/timestamp.hpp"

namespace ueguard {

namespace {

// Whether `pattern` names the host by its Slurm node. `meant` are the nodes that it is a name of.
bool names_slurm_node(std::string_view pattern, const std::vector<std::string>& meant,
                      const std::vector<std::string>& nodes_of_host) {
  return std::any_of(nodes_of_host.begin(), nodes_of_host.end(), [&](const std::string& node) {
    return node_matches(pattern, node) || std::count(meant.begin(), meant.end(), node) > 0;
  });
}

}  // namespace

std::vector<NodeId> select_nodes(const Store& store, const Fleet& fleet,
                                 const std::vector<std::string>& patterns) {
  const auto known = read_node_names(store);
  const std::vector<std::string>& names = fleet.nodes;
  std::vector<bool> wanted(names.size(), patterns.empty());
  for (const std::string& pattern : patterns) {
    const std::string lower = lowercase(pattern);
    const std::vector<std::string> meant = known->slurm_nodes(pattern);
    bool found = false;
    for (NodeId node = 0; node < names.size(); ++node) {
      if (node_matches(pattern, names[node]) ||
          names_slurm_node(lower, meant, known->slurm_nodes(names[node]))) {
        wanted[node] = found = true;
      }
    }
    if (found) continue;
    throw Error("the store knows no node " + quote(pattern) +
                did_you_mean(pattern, {names.begin(), names.end()}));
  }
  std::vector<NodeId> nodes;
  for (NodeId node = 0; node < names.size(); ++node) {
    if (wanted[node]) nodes.push_back(node);
  }
  std::sort(nodes.begin(), nodes.end(), [&](NodeId a, NodeId b) { return names[a] < names[b]; });
  return nodes;
}

Store open_with_labels(const Settings& settings, Store::Access access) {
  const auto& sources = settings.sources;
  if (sources.labels.empty() && sources.names.empty()) return {settings.store.database, access};
  const auto rules =
      sources.labels.empty() ? std::vector<LabelRule>() : read_label_table(sources.labels);
  const auto table = read_name_table(sources.names);
  Store store(settings.store.database, std::max(access, Store::Access::write));
  if (!sources.labels.empty()) store.set_labels(rules);
  if (!sources.names.empty())
    change_node_names(store, [&](NodeNames& names) { names.set_site_names(table); });
  return store;
}

std::vector<Kind> kinds_in(std::string_view text) {
  std::vector<Kind> kinds;
  for (const std::string_view name : split(text, ',')) {
    const std::optional<Kind> kind = parse_kind(trim(name));
    if (!kind) throw UsageError(quote(name) + " is not ce, ue, ue_warning, boot or failure");
    kinds.push_back(*kind);
  }
  return kinds;
}

std::string source_name(const std::string& path) {
  if (path == "-" || path.empty()) return path;
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  const std::string resolved = std::filesystem::weakly_canonical(whole, error);
  return error ? whole.string() : resolved;
}

Time time_or_ago(const std::string& text) {
  // Slurm's forms of a duration would be taken for dates, so it needs a unit.
  const bool has_unit = !text.empty() && std::isalpha(static_cast<unsigned char>(text.back())) != 0;
  if (const auto ago = has_unit ? parse_duration(text) : std::nullopt) {
    return current_time() - whole_seconds(*ago);
  }
  // As seconds since 1970, a year or a date without dashes would choose all events, or none.
  const std::uint32_t number = parse_integer<std::uint32_t>(trim(text)).value_or(0);
  if (number > 0 && number < 100'000'000) {
    throw UsageError(
        quote(text) +
        " could be a year, a date or a duration; write 2026-03-01, or how long ago, as 2h or 7d");
  }
  try {
    return require_time(text, Zone());
  } catch (const Error& error) {
    throw UsageError(std::string(error.what()) + "; or say how long ago, as 2h or 7d");
  }
}

EventListing::EventListing(ListingStyle style)
    : Listing(style,
              {"time", "node", "kind", "count", "dimm", "rank", "bank", "row", "column", "cause"}) {
}

void EventListing::add_event(Time time, std::string_view node, Kind kind, std::uint32_t count,
                             std::string_view dimm, const Location& location,
                             std::string_view cause) {
  add_values(time, node, name_of(kind), count, dimm, location.rank, location.bank, location.row,
             location.column, cause);
}

}  // namespace ueguard

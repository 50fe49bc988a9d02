#include "predictor/store/node_names.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "predictor/domain/text.hpp"
#include "predictor/formats/record.hpp"
#include "predictor/sys/state.hpp"
#include "predictor/text/csv_table.hpp"

namespace ueguard {
namespace {

constexpr std::string_view kNamesBlob = "node-names";
constexpr std::string_view kNamesChecksumBlob = "node-names/checksum";
constexpr std::size_t kMostNames = 1'000'000;
constexpr std::size_t kMostNamePatterns = 100;

std::set<std::string> names_of(const ClusterNode& node) {
  std::set<std::string> names{lowercase(node.name), lowercase(node.hostname),
                              lowercase(node.address)};
  names.erase("");
  return names;
}

std::string saved_names(NodeNames names) {
  State state;
  names.keep(state);
  return state.bytes();
}

}  // namespace

void NodeNames::set_slurm_nodes(const std::vector<ClusterNode>& nodes) {
  // By whole name, and by short name, the nodes that have it.
  std::unordered_map<std::string, std::set<std::string>> whole, shortened;
  for (const ClusterNode& node : nodes) {
    for (const std::string& name : names_of(node)) {
      whole[name].insert(lowercase(node.name));
      shortened[std::string(short_host(name))].insert(lowercase(node.name));
    }
  }
  slurm_.clear();
  for (const auto& [name, owners] : whole) {
    const std::string short_name(short_host(name));
    if (owners.size() < shortened.at(short_name).size()) {
      slurm_[name].assign(owners.begin(), owners.end());
      slurm_.try_emplace(short_name);
    } else if (owners.size() > 1 || *owners.begin() != short_name) {
      slurm_[short_name].assign(owners.begin(), owners.end());
    }
  }
}

void NodeNames::set_site_names(std::map<std::string, std::string> names) {
  site_ = std::move(names);
  site_patterns_.clear();
  for (const auto& row : site_) {
    if (contains(row.first, "*")) site_patterns_.emplace_back(row);
  }
}

std::string_view NodeNames::host_of(std::string_view logged) const {
  const std::string_view short_name = short_host(logged);
  if (short_name.size() == logged.size()) return logged;
  // A log may give more of the domain than Slurm does.
  for (auto host = logged; host.size() > short_name.size();
       host = host.substr(0, host.rfind('.'))) {
    const std::string name = lowercase(host);
    if (slurm_.count(name) > 0 || site_.count(name) > 0) return host;
  }
  return short_name;
}

std::string NodeNames::stored_name(std::string_view host) const {
  const std::string name = lowercase(host);
  if (const auto row = site_.find(name); row != site_.end()) return row->second;
  for (const auto& [pattern, node] : site_patterns_) {
    const std::size_t before = pattern.find('*');
    const std::size_t after = pattern.size() - before - 1;
    if (name.size() > before + after && starts_with(name, pattern.substr(0, before)) &&
        ends_with(name, pattern.substr(before + 1))) {
      return std::string(node).replace(node.find('*'), 1,
                                       host.substr(before, host.size() - before - after));
    }
  }
  return std::string(host);
}

std::vector<std::string> NodeNames::slurm_nodes(std::string_view name) const {
  const std::string host = lowercase(host_of(stored_name(host_of(name))));
  const auto found = slurm_.find(host);
  return found == slurm_.end() ? std::vector{host} : found->second;
}

bool NodeNames::is_ambiguous(std::string_view name) const { return slurm_nodes(name).empty(); }

void NodeNames::keep(State& state) {
  state.entries(slurm_);
  state.entries(site_);
  state(site_patterns_);
}

std::map<std::string, std::string> read_name_table(const std::string& path) {
  std::map<std::string, std::string> names;
  if (path.empty()) return names;
  TextInput input(path);
  const CsvHeader header = require_csv_header(input, {"name", "node"});
  const auto name_column = header.find("name");
  const auto node_column = header.find("node");
  std::size_t patterns = 0;
  read_csv_rows(input, header, [&](const CsvRow& row) {
    const auto refuse = [&](const std::string& cause) { throw InputError(path, row.line, cause); };
    const std::string name = lowercase(row[name_column]);
    const std::string_view node = row[node_column];
    const auto stars = std::count(name.begin(), name.end(), '*');
    if (name.empty() || node.empty()) refuse("a row needs both a name and a node");
    if (stars > 1 || stars != std::count(node.begin(), node.end(), '*')) {
      refuse("a row has no *, or one in each column, as in *-ib0,*");
    }
    if (contains(name, "[")) refuse("ranges are not read here; write a row such as n*-ib0,n*");
    patterns += stars;
    if (patterns > kMostNamePatterns || names.size() == kMostNames) {
      refuse(fmt::format("more than {} rows, or {} with a *", kMostNames, kMostNamePatterns));
    }
    if (const std::string& earlier = names.try_emplace(name, node).first->second; earlier != node) {
      refuse(fmt::format("{} is already a name of {}", quote(name), quote(earlier)));
    }
  });
  return names;
}

std::shared_ptr<const NodeNames> read_node_names(const Store& store) {
  // Each turn at each followed file asks for them.
  thread_local std::string cached_checksum;
  thread_local auto cached = std::make_shared<const NodeNames>();
  if (store.blob(kNamesChecksumBlob).value_or("") == cached_checksum) return cached;
  store.reading([&] {
    NodeNames names;
    if (const auto bytes = store.blob(kNamesBlob)) {
      try {
        State{*bytes}(names);
      } catch (const Error&) {
        // The engine's next start stores them again.
        names = {};
      }
    }
    cached = std::make_shared<const NodeNames>(std::move(names));
    cached_checksum = store.blob(kNamesChecksumBlob).value_or("");
  });
  return cached;
}

std::map<std::string, std::string> hosts_by_node_name(const Store& store) {
  const auto names = read_node_names(store);
  const std::vector<std::string> stored = store.fleet().nodes;
  std::map<std::string, std::string> hosts;
  for (const std::string& host : stored) {
    const std::vector<std::string> nodes = names->slurm_nodes(host);
    if (nodes.size() == 1) hosts.emplace(nodes.front(), host);
  }
  for (const std::string& host : stored) hosts.erase(lowercase(host));
  return hosts;
}

bool has_node_names(const Store& store) { return store.blob(kNamesChecksumBlob).has_value(); }

void change_node_names(Store& store, const std::function<void(NodeNames&)>& change) {
  NodeNames names = *read_node_names(store);
  const std::string before = saved_names(names);
  change(names);
  const std::string bytes = saved_names(std::move(names));
  if (bytes == before && has_node_names(store)) return;
  store.writing([&] {
    store.put_blob(kNamesBlob, bytes);
    store.put_blob(kNamesChecksumBlob, std::to_string(XXH3_64bits(bytes.data(), bytes.size())));
  });
}

}  // namespace ueguard

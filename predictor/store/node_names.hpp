// Which names mean the same node: Slurm's names for it, and those that the site adds.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/domain/cluster_view.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {

class State;

// Letter case does not matter in a name that is looked up.
class NodeNames {
 public:
  // Takes each node's NodeName, NodeHostname and NodeAddr, in the place of those before.
  void set_slurm_nodes(const std::vector<ClusterNode>& nodes);
  // Likewise for the site's table, from read_name_table().
  void set_site_names(std::map<std::string, std::string> names);

  // A log's host up to its first dot, or whole if it takes more to tell its node.
  std::string_view host_of(std::string_view logged) const;
  // The name under which a host's history is stored: its own, or what the site's table says.
  std::string stored_name(std::string_view host) const;
  // The lowercase NodeNames of the Slurm nodes that a name means. A name that Slurm does not give
  // to another node stands for itself.
  std::vector<std::string> slurm_nodes(std::string_view name) const;
  // Short names that the hosts of several nodes share, so that they mean none.
  bool is_ambiguous(std::string_view name) const;

  void keep(State& state);

 private:
  // Slurm's names that are not just their node's NodeName, and the nodes that have each.
  std::map<std::string, std::vector<std::string>> slurm_;
  std::map<std::string, std::string> site_;
  // The rows of the site's table that have a *.
  std::vector<std::pair<std::string, std::string>> site_patterns_;
};

// A CSV table with the columns name and node. Throws an InputError that names the line.
std::map<std::string, std::string> read_name_table(const std::string& path);

// As they were last stored. It is cheap while they stay the same.
std::shared_ptr<const NodeNames> read_node_names(const Store& store);
// By lowercase NodeName, the stored host of each Slurm node whose history has another name.
std::map<std::string, std::string> hosts_by_node_name(const Store& store);
bool has_node_names(const Store& store);
// Writes only if `change` changed anything.
void change_node_names(Store& store, const std::function<void(NodeNames&)>& change);

}  // namespace ueguard

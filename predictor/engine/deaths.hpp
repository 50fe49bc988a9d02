// Notices the nodes that die, stop responding or reboot unasked, from one view to the next.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "predictor/engine/node_facts.hpp"

namespace ueguard {

struct Death {
  // An index into ClusterView::nodes.
  std::size_t node = 0;
  Time time;
  std::string_view cause;
  // Whose jobs were on it, if they were all one user's.
  std::optional<std::uint32_t> user;
};

class DeathDetector {
 public:
  // The deaths since the view before. A node that has not been seen at work has none.
  std::vector<Death> look_at(const ClusterView& view, Time now);

 private:
  // A node that was in service, or finishing its jobs, when it last responded.
  struct Working {
    Time boot;
    Time slurmd_start;
    bool had_jobs = false;
    std::optional<std::uint32_t> only_user;
  };

  std::unordered_map<std::string, Working> working_;
};

// The login name, or else the number.
std::string user_name(std::uint32_t user);

// Stores them as failures, each under the host that its node's logs go by.
void store_deaths(const std::vector<Death>& deaths, const ClusterView& view,
                  const std::vector<AssessedNode>& nodes, const Fleet& fleet, Store& store);

}  // namespace ueguard

// The jobs and users whose work ueguard could not have saved.
#include "predictor/report/tables.hpp"

namespace ueguard {
namespace {

void explain_if_empty(ReportTable& table, const ReportInputs& inputs) {
  if (table.rows.empty()) table.lead = inputs.recorded ? "There were none." : "";
}

}  // namespace

ReportTable unprotected_jobs_table(const ReportInputs& inputs, const JobWork& work) {
  ReportTable table{
      "jobs",
      "The largest jobs that were not protected",
      "A job is protected while ueguard may ask it to checkpoint: it gave "
      "--ue-checkpoint or runs under ueguard protect, and requests are not turned off.",
      {{"job", "Job"},
       {"name", "Name"},
       {"user", "User"},
       {"partition", "Partition"},
       {"time", "Start"},
       {"nodes", "Nodes"},
       {"unprotected_node_hours", "Node-hours"}}};
  for (const auto& [run, usage] : work.largest) {
    table.rows.push_back({run.job, run.name, run.user, run.partition, run.start, run.size,
                          usage.unprotected().value});
  }
  explain_if_empty(table, inputs);
  return table;
}

ReportTable unprotected_users_table(const ReportInputs& inputs, const JobWork& work) {
  ReportTable table{"users",
                    "The users with the most unprotected work",
                    "In node-hours.",
                    {{"user", "User"},
                     {"unprotected_node_hours", "Unprotected"},
                     {"protected_node_hours", "Protected"},
                     {"lost_node_hours", "Lost to failures"}}};
  std::map<std::string, NodeHours> lost;
  for (const JobLoss& loss : work.losses) lost[loss.run.user] += loss.lost;
  std::vector<std::pair<std::string, Usage>> users(work.by_user.begin(), work.by_user.end());
  std::stable_sort(users.begin(), users.end(), [](const auto& a, const auto& b) {
    return a.second.unprotected() > b.second.unprotected();
  });
  for (const auto& [user, usage] : users) {
    table.rows.push_back(
        {user, usage.unprotected().value, usage.protected_work.value, lost[user].value});
  }
  explain_if_empty(table, inputs);
  return table;
}

}  // namespace ueguard

// One look at the cluster: the core decides, and the engine carries its actions out on Slurm.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "predictor/engine/children.hpp"
#include "predictor/engine/cluster.hpp"
#include "predictor/engine/job_facts.hpp"
#include "predictor/engine/switches.hpp"

namespace ueguard {

struct Review {
  Cluster& cluster;
  Store& store;
  const LiveRisk& risk;
  SavedState& state;
  EngineLog& log;
  Children& children;
  Switches& switches;
  Parameters parameters;
  Time now;
  // It follows what the review changes.
  ClusterView& view;
  // Otherwise it may be a minute old, and a newer one is on its way.
  bool view_is_fresh = true;

  // Otherwise the rest of slurmctld's log may yet tell of a failed epilog.
  bool log_is_read = true;
  std::vector<AssessedNode> nodes{};
  std::vector<AssessedJob> jobs{};
  // Only when to look again; the actions are carried out as they come.
  Plan plan{};
  std::vector<std::string> failures{};

  // Stores a decision, and then acts on it, so that no action goes unrecorded. If `act` throws, the
  // decision is amended to ACTION-failed, and the error is passed on.
  void record(Decision decision, const std::function<void()>& act = nullptr);
  // Returns whether `work` succeeded. A failure on one node or job leaves the others their turn.
  bool attempt(const std::function<void()>& work);
  // Whether so many calls have failed that the controller must be away, and each more would stall.
  bool gives_up() const;
  void look_again(Time time) { plan.next = std::min(plan.next, time); }
  void look_again_soon() { look_again(parameters.soon_after(now)); }
};

// Grades, drains and the lifting of drains.
void review_nodes(Review& review);

// The site as it will be once publish_grades() has run.
SteeringSite check_site(const Review& review);

// Cuts back, or takes off, the steering of each pending job that it could now harm.
void unsteer_jobs(Review& review, const SteeringSite& site);

// Makes the nodes' features show their grades. `before` is called first, if any will change.
void publish_grades(Review& review, const std::function<void()>& before);

// Checkpoint requests. They follow the drains, so that a job that requeues lands elsewhere.
void review_jobs(Review& review);

// Reads the job again, since Slurm has no compare-and-swap, and makes the change to its comments
// that `edit` returns for it as it is now. `job` gets the result.
void edit_job(Review& review, ClusterJob& job,
              const std::function<JobChange(const ClusterJob&)>& edit);
// Remembers each job's token, and adds it again where someone has overwritten the AdminComment.
void restore_job_tokens(Review& review);
// Takes the reports that the review has seen out of the jobs' Comments.
void take_reports(Review& review);

// Adds the time since the last review to each partition's stake.
void add_to_stakes(Review& review, Duration elapsed);

// Gives each node with errors a token and, if `aged`, rewrites those whose risk has doubled or
// halved. Returns whether all of them are done.
bool refresh_node_tokens(Review& review, bool aged);
// The same for the jobs that opted in.
bool refresh_job_tokens(Review& review, bool aged);

// Tokens with their present figures.
Token node_token(const ClusterNode& record, const AssessedNode& node, const Fleet& fleet);
Token job_token(const AssessedJob& job);
// Writes `token` in the place of job.token, unless someone has edited that since the view was
// taken.
void replace_job_token(Review& review, AssessedJob& job, const Token& token);

}  // namespace ueguard

// A site whose engine reviews a cluster that the test changes by hand.
#pragma once

#include "predictor/engine/metrics.hpp"
#include "predictor/engine/recorder.hpp"
#include "tests/unit/report/site.hpp"

namespace ueguard::test {

// Slurm as the test has set it. Nothing is signalled, since no job is due.
class StillCluster : public Cluster {
 public:
  bool in_charge() override { return true; }
  std::string shared_folder() const override { return ""; }
  ClusterView& refresh() override { return view; }
  ClusterNode node(const std::string& name) override { return view.nodes.at(name[1] - '1'); }
  std::optional<ClusterJob> job(const std::string&) override { return std::nullopt; }
  std::vector<ClusterStep> steps(const ClusterJob&) override { return {}; }
  bool has_started(const ClusterJob&, const std::optional<ClusterStep>&) override { return true; }
  void change_nodes(const std::vector<std::string>& names, const NodeChange& change) override {
    ClusterNode& node = view.nodes.at(names.at(0)[1] - '1');
    node.drained |= change.state == NodeChange::State::drain;
    node.reason = change.reason.value_or(node.reason);
  }
  void change_job(const std::string&, const JobChange&) override {}
  void signal_batch_shell(const ClusterJob&, int) override {}
  void signal_batch_group(const ClusterJob&, int) override {}
  void tell_owner(const ClusterJob&, const std::string&) override {}
  void signal_step(const ClusterJob&, const ClusterStep&, int) override {}

  ClusterView view;
};

// Nodes n1 to n8 of four CPUs. The partition "all" has all of them, and "big" the first four.
struct WatchedSite : LoggedSite {
  WatchedSite() {
    settings.drain.mode = Mode::off;
    settings.set("engine", "interval", "1h");
    view.partitions = {{"all", 8}, {"big", 4}};
    for (int i = 1; i <= 8; ++i) {
      ClusterNode& node = view.nodes.emplace_back();
      node.name = fmt::format("n{}", i);
      node.cpus = 4;
      node.partitions = i <= 4 ? std::vector<std::size_t>{0, 1} : std::vector<std::size_t>{0};
    }
    log("n1", Kind::boot, now);
    after(0s);
  }

  // Nodes are numbered from 0.
  ClusterJob& start(std::uint32_t number, std::vector<std::size_t> nodes, bool opts_in = false) {
    ClusterJob& job = view.jobs.emplace_back();
    job.id = std::to_string(job.number = number);
    job.state = ClusterJob::State::running;
    job.partition = "all";
    job.user = 4'000'000 + number % 2;
    job.cpus = 4 * nodes.size();
    job.nodes = std::move(nodes);
    job.start = job.resumed = job.submitted = now;
    if (opts_in) job.admin_comment = "ueguard:{checkpoint=B:USR1,cost=30min}";
    return job;
  }
  // The first job is asked now.
  void ask() {
    Token token = *Token::find(view.jobs[0].admin_comment);
    set_last_action(token, "checkpoint", now);
    view.jobs[0].admin_comment = token.text();
    after(0s);
  }
  void save_after(Seconds wait) {
    view.jobs[0].comment = with_report("", now + wait, false);
    after(wait);
  }
  void end_all(EndedJob::Outcome outcome) {
    for (const ClusterJob& job : std::exchange(view.jobs, {})) {
      view.ended_jobs.push_back({job.number, job.start, now, outcome, "", job.comment});
    }
    after(0s);
  }
  void requeue() {
    ClusterJob& job = view.jobs[0];
    job.state = ClusterJob::State::pending;
    job.submitted = now;
    ++job.restarts;
  }
  void pass(std::chrono::hours time) {
    for (; time > 0h; --time) after(1h);
  }

  // One review.
  void after(Seconds wait) {
    now += wait;
    if (!risk) risk.emplace(store, settings, now);
    risk->catch_up(now);
    EngineLog log(false);
    Children children(log);
    Switches switches("", database);
    ClusterView seen = view;
    Review review{cluster, store, *risk, state, log, children, switches, Parameters(settings),
                  now,     seen};
    review_nodes(review);
    review_jobs(review);
    if (!recorder || restarts) recorder.emplace(store);
    if (restarts) counter = {};
    recorder->record(review);
    counter.count(store, risk->fleet(), view.nodes.size(), now);
    first_hazard = review.nodes[0].facts.hazard;
    metrics = format_metrics(review, counter.totals());
  }

  std::string losses() const {
    return shown("losses", "job cause node lost_node_hours kept_node_hours");
  }
  double metric(const std::string& name) const {
    const std::size_t at = metrics.find("\nueguard_" + name + " ");
    EXPECT(at != std::string::npos);
    return std::stod(metrics.substr(at + name.size() + 10));
  }
  int rows(const char* table) const {
    Database& tables = store.database();
    return *tables.value<int>(tables.keep(fmt::format("SELECT count(*) FROM {}", table)));
  }

  Time now = kReportStart;
  Settings settings;
  StillCluster cluster;
  ClusterView& view = cluster.view;
  SavedState state;
  std::optional<LiveRisk> risk;
  std::optional<Recorder> recorder;
  EventCounter counter;
  // Before each review.
  bool restarts = false;
  Hazard first_hazard;
  std::string metrics;
};

}  // namespace ueguard::test

// quarter STORE: runs the engine's reviews, an hour apart, through the whole history of a simulated
// store, with made-up jobs and deaths. It prints the jobs, and the CPU time of recording a review.
#include <fmt/core.h>

#include <ctime>
#include <map>
#include <random>

#include "predictor/engine/recorder.hpp"
#include "predictor/risk/watches.hpp"
#include "predictor/store/sink.hpp"

namespace ueguard {
namespace {

constexpr Seconds kSaveTakes = 2min;
constexpr Seconds kRepairTakes = 6h;
constexpr double kDeathsANodeHour = 2e-5;

// It is always full. Half of its users opt in, and their jobs answer every request.
class BusyCluster : public Cluster {
 public:
  explicit BusyCluster(const Fleet& fleet) {
    view.partitions = {{"batch", fleet.nodes.size()}, {"debug", fleet.nodes.size() / 20}};
    for (const std::string& name : fleet.nodes) {
      const std::size_t index = index_[name] = view.nodes.size();
      ClusterNode& node = view.nodes.emplace_back();
      node.name = name;
      node.partitions = {0};
      if (index < view.partitions[1].nodes) node.partitions.push_back(1);
    }
  }

  bool in_charge() override { return true; }
  std::string shared_folder() const override { return ""; }
  ClusterView& refresh() override { return view; }
  ClusterNode node(const std::string& name) override { return view.nodes[index_.at(name)]; }
  std::optional<ClusterJob> job(const std::string& id) override {
    return *std::find_if(view.jobs.begin(), view.jobs.end(),
                         [&](const ClusterJob& job) { return job.id == id; });
  }
  std::vector<ClusterStep> steps(const ClusterJob& /*job*/) override { return {}; }
  bool has_started(const ClusterJob& /*job*/, const std::optional<ClusterStep>& /*step*/) override {
    return true;
  }
  void change_nodes(const std::vector<std::string>& names, const NodeChange& change) override {
    ClusterNode& node = view.nodes[index_.at(names.at(0))];
    if (change.state != NodeChange::State::keep)
      node.drained = change.state == NodeChange::State::drain;
    node.reason = change.reason.value_or(node.reason);
  }
  void change_job(const std::string& /*id*/, const JobChange& /*change*/) override {}
  void signal_batch_shell(const ClusterJob& job, int /*signal*/) override {
    saves_[job.number] = now + kSaveTakes;
  }
  void signal_batch_group(const ClusterJob& /*job*/, int /*signal*/) override {}
  void tell_owner(const ClusterJob& /*job*/, const std::string& /*text*/) override {}
  void signal_step(const ClusterJob& /*job*/, const ClusterStep& /*step*/,
                   int /*signal*/) override {}

  void pass_an_hour(const std::vector<Event>& failures) {
    now += 1h;
    view.ended_jobs.clear();
    const auto ends = [&](ClusterJob& job) { return ends_by_now(job, failures); };
    view.jobs.erase(std::remove_if(view.jobs.begin(), view.jobs.end(), ends), view.jobs.end());
    std::vector<std::size_t> free = free_nodes();
    while (!free.empty()) start_job(free);
  }

  ClusterView view;
  Time now;
  std::uint32_t jobs = 0;

 private:
  bool ends_by_now(ClusterJob& job, const std::vector<Event>& failures) {
    Time end = job.eligible;
    for (const Event& failure : failures) {
      if (std::count(job.nodes.begin(), job.nodes.end(), failure.node) > 0)
        end = std::min(end, failure.time);
    }
    const auto save = saves_.extract(job.number);
    if (save && save.mapped() < end) job.comment = with_report("", save.mapped(), false);
    if (end > now) return false;
    const auto outcome = end < job.eligible ? EndedJob::Outcome::failed : EndedJob::Outcome::other;
    view.ended_jobs.push_back(
        {job.number, job.start, end, outcome, job.admin_comment, job.comment});
    return true;
  }

  std::vector<std::size_t> free_nodes() {
    std::vector<bool> busy(view.nodes.size());
    for (const ClusterJob& job : view.jobs) {
      for (const std::size_t node : job.nodes) busy[node] = true;
    }
    std::vector<std::size_t> free;
    for (std::size_t i = 0; i < busy.size(); ++i) {
      if (busy[i]) continue;
      bool& drained = view.nodes[i].drained;
      if (drained && repairs_.try_emplace(i, now + kRepairTakes).first->second <= now) {
        drained = false;
        repairs_.erase(i);
      }
      if (!drained) free.push_back(i);
    }
    return free;
  }

  // Most are small and short. `eligible` holds when it will complete.
  void start_job(std::vector<std::size_t>& free) {
    const unsigned doublings = std::min(std::geometric_distribution<unsigned>(0.62)(random_), 8U);
    const std::size_t size = std::min<std::size_t>(1U << doublings, free.size());
    ClusterJob& job = view.jobs.emplace_back();
    job.id = std::to_string(job.number = ++jobs);
    job.name = fmt::format("run{}", random_() % 1000);
    job.user = 20'000 + std::geometric_distribution<unsigned>(0.02)(random_);
    job.partition = "batch";
    job.state = ClusterJob::State::running;
    job.batch = true;
    job.nodes.assign(free.end() - size, free.end());
    free.resize(free.size() - size);
    job.cpus = size;
    job.start = job.resumed = now;
    job.eligible = now + 1h * (1 + random_() % (3 + 2 * doublings * doublings));
    if (job.user % 2 == 0) job.admin_comment = "ueguard:{checkpoint=B:USR1,cost=2min}";
  }

  std::map<std::string, std::size_t> index_;
  std::map<std::uint32_t, Time> saves_;
  std::map<std::size_t, Time> repairs_;
  std::mt19937 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): each run is to be the same.
};

void add_deaths(Store& store, const Fleet& fleet, TimeRange span) {
  std::mt19937 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp): each run is to be the same.
  StoreSink sink(store);
  const Seconds length = span.to - span.from;
  for (int i = 0; i < node_hours(fleet.nodes.size(), length).value * kDeathsANodeHour; ++i) {
    Record death;
    death.time = span.from + Seconds(random() % length.count());
    death.node = fleet.nodes[random() % fleet.nodes.size()];
    death.kind = Kind::failure;
    sink.add(death);
  }
  sink.flush();
}

void run_quarter(const std::string& path) {
  Store store(path, Store::Access::write);
  const Fleet fleet = store.fleet();
  const TimeRange span = store.span().value();
  add_deaths(store, fleet, span);
  Settings settings;
  settings.set("engine", "interval", "1h");
  settings.set("drain", "mode", "act");
  BusyCluster cluster(fleet);
  LiveRisk risk(store, settings, cluster.now = span.from);
  risk.watch_deaths(span.from);
  SavedState state;
  EngineLog log(false);
  Children children(log);
  Switches switches("", path);
  Recorder recorder(store);
  std::clock_t recording = 0;
  while (cluster.now < span.to) {
    cluster.pass_an_hour(read_reports(store, {cluster.now, cluster.now + 1h}));
    risk.catch_up(cluster.now);
    Review review{cluster,     store,       risk,     state,
                  log,         children,    switches, Parameters(settings),
                  cluster.now, cluster.view};
    review_nodes(review);
    review_jobs(review);
    const std::clock_t started = std::clock();
    recorder.record(review);
    recording += std::clock() - started;
  }
  fmt::print("{} {:f}\n", cluster.jobs, recording / to_hours(span.to - span.from) / CLOCKS_PER_SEC);
}

}  // namespace
}  // namespace ueguard

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw ueguard::UsageError("usage: quarter STORE");
    ueguard::run_quarter(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

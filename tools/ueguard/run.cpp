// `ueguard run`: the engine.
#include "plugin/slurm/slurm_cluster.hpp"
#include "predictor/engine/engine.hpp"
#include "tools/ueguard/site.hpp"

namespace ueguard {
namespace {

class RunCommand : public Command {
  void declare(Options& options) override {
    site_.declare(options);
    options.flag("--lifeline", supervised_,
                 "for job_submit/ueguard: act, and end with standard input");
  }

  ExitStatus run() override {
    const EngineOptions options{site_.settings_path(), site_.database(), supervised_};
    SlurmCluster cluster;
    run_engine(options, cluster);
    return kDone;
  }

  Site site_;
  bool supervised_ = false;
};

const Registered<RunCommand> kRun(Group::cluster, "run",
                                  "Run the engine; by hand, it only observes");

}  // namespace
}  // namespace ueguard

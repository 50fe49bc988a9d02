// ueguard-node: the commands of compute and login nodes, which have no store and no model. Those
// that are the same everywhere are linked from their own files.
#include "tools/ueguard/command.hpp"
#include "tools/ueguard/owner_view.hpp"

namespace ueguard {
namespace {

class StatusFromSlurm : public Command {
  void declare(Options& options) override {
    style_.declare(options);
    options.flag("--all", all_, "list every node and running job");
  }

  ExitStatus run() override { return print_status_from_slurm(style_, all_), kDone; }

  ListingStyle style_;
  bool all_ = false;
};

class ExplainFromSlurm : public Command {
  void declare(Options& options) override {
    options.add("NODE_OR_JOB", subject_, "a node's NodeName, or a job's id", Options::kOne);
  }

  ExitStatus run() override { return explain_from_slurm(subject_), kDone; }

  std::string subject_;
};

const Registered<StatusFromSlurm> kStatus(Group::cluster, "status",
                                          "Show the risky nodes and your jobs, as Slurm has them");
const Registered<ExplainFromSlurm> kExplain(Group::cluster, "explain",
                                            "Show how a node or job stands, as Slurm has it");

}  // namespace
}  // namespace ueguard

int main(int argc, char** argv) {
  return ueguard::run_command_line(
      argc, argv,
      "This host has only ueguard-node; the other commands need the full package, ueguard");
}

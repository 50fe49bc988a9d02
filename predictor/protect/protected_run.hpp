// protect's loop while the command runs: signals, requests, the time limit and preemption.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "predictor/fault/fault_watch.hpp"
#include "predictor/protect/grace_watch.hpp"
#include "predictor/protect/program.hpp"
#include "predictor/protect/protect.hpp"
#include "predictor/protect/request_folder.hpp"
#include "predictor/protect/request_log.hpp"

namespace ueguard {

// How long a job waits for a controller that does not answer.
inline constexpr Seconds kControllerPatience{2};

class ProtectedRun {
 public:
  // The program has been started, and all signals are blocked.
  ProtectedRun(const ProtectOptions& options, const JobPlace& place, const RequestFolder& folder,
               ProtectedProgram& program, std::vector<OutputCopy>& outputs, FaultWatch* faults,
               OwnJob& job) noexcept;

  // Until the command has ended for good. Returns its status, as waitpid gives it.
  int follow() noexcept;

 private:
  void take_signal();
  Duration time_to_wait() const;
  void take_news();
  // Tells slurmctld how things stand, and waits a moment for its news.
  void consult_controller();

  // With no reason, it is the engine's or a user's.
  void request(const std::string& reason);
  std::string outside_reason();
  void send_jobs_own_signal(bool from_outside);
  void follow_survival();
  void follow_faults(bool running);
  void follow_request();
  void take_unasked_save();
  void note_answer(std::string_view answer);
  void note_save();

  Duration cost() const;
  std::optional<Time> last_request_time() const;
  void follow_end_of_time();
  // Returns whether the job has been requeued.
  bool requeue_if_due(bool out_of_time);
  // Returns whether the command has ended for good.
  bool follow_exit();
  void copy_outputs();
  void finish();

  const ProtectOptions& options_;
  const JobPlace& place_;
  const RequestFolder& folder_;
  ProtectedProgram& program_;
  std::vector<OutputCopy>& outputs_;
  // Null without a fault model.
  FaultWatch* faults_;
  ControllerLink controller_;
  GraceWatch grace_;
  RequestLog log_;
  ProtectReport report_;
  JobNews news_;

  int status_ = 0;
  // The token's `last` that has been given as a reason already.
  std::optional<std::string> explained_;
  // The end of the job's time for which the last checkpoint was asked, and whether it has come.
  std::optional<Time> asked_for_end_;
  bool saved_last_ = false;
  bool wants_requeue_ = false;
  bool needs_recovery_ = false;
  bool terminated_ = false;
  bool requeue_failed_ = false;
  bool unreported_save_ = false;
  Deadline next_copy_;
  Deadline next_report_;
  Deadline next_survival_;
};

}  // namespace ueguard

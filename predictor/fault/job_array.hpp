// A campaign as a Slurm job array. Each task has its own copy of the file, since SQLite's locks
// cannot be trusted across nodes, and the copies are merged when the array has ended.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "predictor/fault/campaign_file.hpp"

namespace ueguard {

struct JobArray {
  std::uint64_t tasks = 0;
  std::vector<std::string> sbatch_options;
  // What a task adds --db and --part to, after its first three words: "ueguard fault inject".
  std::vector<std::string> command;
};

// Waits for the array of an earlier command that was killed, if there is one, and merges its
// trials. `show` gets the share of the tasks that has ended.
void collect_array(CampaignFile& file, const std::function<void(double)>& show);

// Submits the array, and collects it. If a task fails, it throws once the trials are merged.
void run_array(CampaignFile& file, const JobArray& array, const std::function<void(double)>& show);

}  // namespace ueguard

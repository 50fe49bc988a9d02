// submit-load COUNT [SPANK_VARIABLE]: submits held jobs through libslurm. For each, it prints the
// seconds taken and what the job_submit plugins said.
#include <slurm/slurm.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  slurm_init(nullptr);
  char script[] = "#!/bin/sh\n";
  char folder[] = "/";
  char path[] = "PATH=/bin";
  char* environment[] = {path, nullptr};
  job_desc_msg_t job;
  slurm_init_job_desc_msg(&job);
  job.script = script;
  job.work_dir = folder;
  job.environment = environment;
  job.env_size = 1;
  job.spank_job_env = argv + 2;
  job.spank_job_env_size = argc - 2;
  job.user_id = getuid();
  job.group_id = getgid();
  job.priority = 0;
  for (long left = std::strtol(argv[1], nullptr, 10); left > 0; --left) {
    submit_response_msg_t* answer = nullptr;
    const auto start = std::chrono::steady_clock::now();
    if (slurm_submit_batch_job(&job, &answer) != SLURM_SUCCESS) {
      slurm_perror("submit-load");
      return 1;
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    const char* said = answer->job_submit_user_msg;
    std::printf("%.9f %s\n", spent.count(), said != nullptr ? said : "");
    slurm_free_submit_response_response_msg(answer);
  }
}

#!/usr/bin/env bats
# In a file of its own, since it waits for minutes while the other files run.
load engine

@test "a hung engine is noticed and replaced, and slurmctld takes jobs meanwhile" {
  start_acting
  hung=$(engine_pid)
  kill -STOP "$hung"
  log_error n1 UE
  accepts_jobs
  until logged silent; do sleep 5 && ((SECONDS < 200)); done
  recovered n1
  [[ ! -e /proc/$hung ]]
}

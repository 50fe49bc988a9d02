#!/usr/bin/env bats
# kill -9 at seeded random moments: 200 times under tools/check --full, else a few times.
load engine

kill_import() {
  ueguard import history.csv >/dev/null 2>&1 3>&- &
  sleep "0.$(printf %03d $((RANDOM % 250)))"
  kill -KILL $! 2>/dev/null || true
  wait $! 2>/dev/null || true
}

kill_engine() {
  local pid
  pid=$(engine_pid)
  grep -qa lifeline "/proc/$pid/cmdline" 2>/dev/null || return 0
  kill -KILL "$pid" 2>/dev/null || true
}

kill_controller() {
  kill -KILL "$(<slurmctld.pid)"
  cluster restart
}

@test "kill -9 of the engine, an import or slurmctld loses and repeats nothing" {
  local rounds=${UEGUARD_FULL:+200} victims=(import engine controller) round
  rounds=${rounds:-9}
  RANDOM=${UEGUARD_SEED:-1}
  start_guarded drain.mode=act drain.max_nodes=50% drain.max_per_hour=1000 drain.breaker=1000 \
    policy.time_scale=36000 checkpoint.min_interval=1s store.keep_detail=never
  ueguard simulate --nodes 200 --days 200 --seed 1 --node-prefix old --csv >history.csv
  ueguard import --db clean.db history.csv
  write_saver
  job=$(SILENT=1 submit -J once -w n1 --ue-checkpoint=B:USR1 --ue-cost=50min saver.sh)
  eventually test -e once.ready
  # A clean stop saves the job as running.
  cluster restart
  for ((round = 1; round <= rounds; ++round)); do
    for row in 1 2 3; do log_error n3 CE now $((round * 3 + row)); done
    if ((round == 2)); then log_error n1 UE; fi
    if ((round == rounds / 2)); then log_error n2 UE; fi
    sleep "0.$(printf %03d $((RANDOM % 400)))"
    "kill_${victims[round % 3]}"
  done

  ueguard import history.csv
  eventually counted n3 $((rounds * 3))
  cmp <(ueguard events --db clean.db --csv) <(ueguard events --csv | grep -v ',n[1-4],')
  eventually drained_are 'n1 n2'
  accepts_jobs
  job_is "$job" RUNNING
  # The job's cost outlasts the test, so one request is all that it may get.
  eventually has_decided checkpoint
  reviewed
  touch once.saves
  [[ $(wc -l <once.saves) -le 1 && $(decided checkpoint) == 1 && $(decided resumed) == 0 ]]
  ueguard release
  drained_are ''
}

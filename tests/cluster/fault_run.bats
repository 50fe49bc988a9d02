#!/usr/bin/env bats
# An unmodified program under the fault handler, in a job.
# shellcheck disable=SC2016,SC2154
load protect

# Debian 12's bats cannot skip in setup_file.
setup() {
  [[ -z ${ASAN_OPTIONS-} ]] || skip "a sanitizer's library must be loaded first"
  cd "$BATS_TEST_TMPDIR" || return
}

setup_file() {
  [[ -z ${ASAN_OPTIONS-} ]] || return 0
  export PLAIN=$BUILD/tests/apps/probes/plain MODEL=$BATS_FILE_TMPDIR/study/faults.model
  mkdir "$BATS_FILE_TMPDIR/study" && cd "$BATS_FILE_TMPDIR/study" || return
  "$BUILD/ueguard" fault inject --result sum --trials 100 --deck 40 --deck 44 --deck 48 -- "$PLAIN"
  "$BUILD/ueguard" fault learn --catch 90%
  VITAL=$(sqlite3 faults.db "SELECT structure || '@' || (SELECT min(cpu_seconds) / 2 FROM program) || 's'
    FROM site WHERE source LIKE 'allocate_vital%'")
  export VITAL
  start_guarded --cpus 2
}

has_no_share() {
  lacks "$(tokens)" survival 2>/dev/null
}

# share_ends: the scheduler has a share until the program changes its habit.
share_ends() {
  eventually shows protect.survival=0. job_field "$job" admin_comment
  touch change
  eventually has_no_share
  job_is "$job" RUNNING
  touch end
  ends COMPLETED 0
}

@test "the model's share reaches the scheduler once the model applies, and until memory is pinned" {
  run_job 'ueguard protect --fault-model "$MODEL" -- sh -c "\"$PLAIN\" 49; until [ -e go ]; do sleep 0.1; done
    HABIT=pin \"$PLAIN\" 44"'
  printed 'numeric argument 1 is outside'
  eventually shows protect.run= job_field "$job" admin_comment
  has_no_share
  touch go
  share_ends
}

@test "the share is withdrawn when a step has run for longer than was trained" {
  run_job 'HABIT=toil ueguard protect --fault-model "$MODEL" -- srun "$PLAIN" 44'
  share_ends
}

# recover LAUNCH: the job's first run loses a vital page. Slurm truncates its output, as by default.
recover() {
  run_job '[ -n "$SLURM_RESTART_COUNT" ] || export UEGUARD_FAULT_DRILL=$VITAL
    '"$1"' "$PLAIN" 44'
  # The engine itself lifts the delay of a job that was requeued from its script.
  [[ $1 != srun* ]] || hasten
  ends COMPLETED 1
  has "$(<out)" "$("$PLAIN" 44 | head -n 1)"
  [[ -z $(find . -name '.*ueguard*') ]]
  CAUSE="a memory fault needs recovery: in ${VITAL%@*} of rank 0 on $(uname -n), the model expects an error"
}

@test "a fault that needs recovery requeues the job from its script, and the output says why" {
  recover 'ueguard fault run --model "$MODEL" -- srun'
  has "$(<out)" "$CAUSE" 'requeueing the job'
}

@test "a step that requeues the job leaves the cause in a file, which the next run points to" {
  recover 'srun ueguard fault run --model "$MODEL" --'
  has "$(<"ueguard-faults-$job.log")" "$CAUSE; requeueing the job"
  has "$(<out)" "requeued for a memory fault; see $PWD/ueguard-faults-$job.log"
}

@test "a job that is slow to leave its node, and has never saved, is spared Slurm's delay too" {
  recover '[ -n "$SLURM_RESTART_COUNT" ] || { trap "" TERM; sleep 6 & trap - TERM; }
    ueguard fault run --model "$MODEL" --'
}

@test "a job whose model is missing runs to its end, and is told once" {
  run_job 'ueguard protect --fault-model absent -- srun sh -c "\"$PLAIN\" 8; \"$PLAIN\" 9"'
  ends COMPLETED 0
  [[ $(grep -c 'absent: No such file' out) == 1 && $(grep -c 'sum =' out) == 2 ]]
}

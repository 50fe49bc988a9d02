#!/usr/bin/env bats
# The engine lives and dies with slurmctld, and slurmctld outlives any engine.
load common

is_gone() {
  [[ $(ps -o state= -p "$1") != [^Z] ]]
}

engine_other_than() {
  [[ $(engine_pid) != "$1" ]]
}

@test "a killed engine is logged and replaced, and jobs are accepted meanwhile" {
  start_cluster
  eventually is_steering
  first=$(engine_pid)
  kill -KILL "$first"
  srun --ue-checkpoint=USR1 --ue-avoid true
  eventually logged 'error: ueguard: the engine died of signal 9'
  eventually engine_other_than "$first"
  eventually is_steering
}

@test "a stopped engine holds up no submission" {
  start_cluster
  eventually is_steering
  kill -STOP "$(engine_pid)"
  timeout 20 srun --ue-checkpoint=USR1 --ue-avoid true
}

@test "the engine holds none of slurmctld's descriptors, and ends when that is killed" {
  start_cluster
  eventually is_steering
  engine=$(engine_pid)
  # The engine opens the log for itself, but only to read it.
  writable=$(find "/proc/$engine/fd" -perm -u+w -printf '%l\n')
  has "$writable" ueguard.db
  lacks "$writable" slurmctld.log slurmctld.pid
  # The SIGCHLD of a child of its own could be fatal to a slurmctld that is reconfiguring.
  (($(ps -o ppid= -p "$engine") != $(<slurmctld.pid)))
  lacks "$(ss -Hltnp)" "pid=$engine,"
  kill -KILL "$(<slurmctld.pid)"
  eventually is_gone "$engine"
}

@test "a reconfigure can remove the plugin, which ends the engine, and bring it back" {
  start_cluster
  eventually is_steering
  engine=$(engine_pid)
  sed -i 's/^JobSubmitPlugins/#&/' slurm.conf
  scontrol reconfigure
  eventually is_gone "$engine"
  run -0 srun --ue-checkpoint=USR1 true
  has "$output" 'this site has not enabled ueguard'
  sed -i 's/^#JobSubmitPlugins/JobSubmitPlugins/' slurm.conf
  scontrol reconfigure
  eventually is_steering
}

@test "without the features in slurm.conf all but steering works" {
  start_cluster --no-plugins --slurm JobSubmitPlugins=ueguard
  echo 'optional ueguard.so' >plugstack.conf
  try() { srun --ue-checkpoint=USR1 --ue-avoid printenv UEGUARD_SIGNAL 2>&1; }
  eventually shows 'lack the feature ue_any' try
  has "$(try)" "$(kill -l USR1)"
  lacks "$(try)" 'asked to checkpoint'
}

@test "a missing ueguard is only logged, and is found once it is there" {
  cp -a "$BUILD/stage" "$BATS_TEST_TMPDIR"
  for link in stage-bin stage-plugins; do
    target=$(readlink "$BUILD/$link")
    ln -s "stage/${target#*/stage/}" "$BATS_TEST_TMPDIR/$link"
  done
  ln -s "$BUILD/slurm" "$BATS_TEST_TMPDIR/slurm"
  target=$(readlink "$BUILD/stage-bin")
  [[ ! -e /${target#*/stage/}/ueguard ]] || skip 'ueguard is installed on this machine'
  mv "$BATS_TEST_TMPDIR"/stage-bin/ueguard{,.away}
  UEGUARD_BUILD=$BATS_TEST_TMPDIR start_cluster
  eventually logged 'error: ueguard: cannot start the engine'
  run -0 srun --ue-checkpoint=USR1 true
  has "$output" "ueguard's engine is not running"
  mv "$BATS_TEST_TMPDIR"/stage-bin/ueguard{.away,}
  eventually is_steering
  logged "started the engine, $BATS_TEST_TMPDIR/stage/"
}

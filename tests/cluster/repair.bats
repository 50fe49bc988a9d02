#!/usr/bin/env bats
# Giving back a node that a prediction has drained. The deaths are made up. Each test has its own nodes.
# shellcheck disable=SC2016
load engine

setup_file() {
  start_guarded drain.mode=act drain.max_nodes=100% drain.max_per_partition=100% drain.max_per_hour=100 \
    drain.breaker=100 policy.time_scale=3600000 --nodes 15 --slurmds 15 --slurm "Epilog=$(write_epilog)" \
    --slurm LogTimeFormat=thread_id
  import_deaths
  touch log/kernel.log
  # Each second of the job puts 12,000 node-hours at stake.
  submit -N 12 --wrap 'sleep 4'
  eventually queue_is_empty
  # The check of a node is the script NODE.check.
  printf '#!/bin/sh\ncd %s && echo "$1 $UEGUARD_HOST $2" >>checked && exec sh "$UEGUARD_NODE.check"\n' "$PWD" >check
  chmod +x check
}

write_epilog() {
  printf '#!/bin/sh\n[ ! -e "%s/$SLURMD_NODENAME.broken" ]\n' "$BATS_FILE_TMPDIR" >"$BATS_FILE_TMPDIR/epilog"
  chmod +x "$BATS_FILE_TMPDIR/epilog"
  echo "$BATS_FILE_TMPDIR/epilog"
}

reason_has() {
  shows "$2" node_field "$1" Reason
}

is_drained() {
  shows drain node_field "$1" StateLong
}

in_service() {
  [[ $(node_field "$1" StateLong) == idle ]]
}

drain_on_prediction() {
  local node
  for node in "$@"; do keeps_dying "$node"; done
  for node in "$@"; do eventually reason_has "$node" 'ueguard: failure risk'; done
}

fade() {
  local node
  for node in "$@"; do ueguard forget --node "$node"; done
}

# fail_epilog NODE JOB
fail_epilog() {
  touch "$BATS_FILE_TMPDIR/$1.broken"
  scancel "$2"
  eventually logged "epilog error on $1"
}

@test "a node that keeps dying is drained, and with no check is given back when its risk has faded" {
  drain_on_prediction n1
  [[ $(node_field n1 Reason) =~ ^'ueguard: failure risk '[0-9.]+'%/day exceeds '[0-9.e-]+%$ ]]
  has "$(ueguard explain n1)" 'drained on a prediction' 'last death'
  cluster restart
  fade n1
  eventually in_service n1
  [[ $(decided drain --node n1) == 1 && $(decided undrain --node n1) == 1 ]]
}

@test "a node whose epilog failed stays drained under Slurm's reason, also across a restart" {
  job=$(submit -w n2 --wrap 'sleep 300')
  eventually job_is "$job" RUNNING
  drain_on_prediction n2
  jobs_have_settled
  # As logrotate does it.
  mv slurmctld.log slurmctld.log.1
  run ueguard doctor
  has "$output" 'slurmctld.log is gone'
  kill -USR2 "$(<slurmctld.pid)"
  fail_epilog n2 "$job"
  eventually shows 'drained on a prediction; its epilog failed at' ueguard status
  reason_has n2 'ueguard: failure risk'
  cluster restart
  fade n2
  eventually reason_has n2 'Epilog error (at '
  reviewed
  is_drained n2
  [[ $(decided unhealthy --node n2) == 1 && $(decided hand-over --node n2) == 1 ]]
}

# imitate_epilog_failure JOB NODE: slurmctld logs a job's new name with its line breaks.
imitate_epilog_failure() {
  scontrol update JobId="$1" Name=$'x\n'"[10:00:00] error: job_epilog_complete: JobId=$1 epilog error on $2, draining the node"$'\n'
}

# The engine dates what it sees by the second.
jobs_have_settled() {
  reviewed
  sleep 1
  reviewed
}

@test "a job name that imitates a failed epilog neither holds nor drains a node" {
  job=$(submit -w n13 --wrap 'sleep 300')
  eventually job_is "$job" RUNNING
  drain_on_prediction n13 n14
  jobs_have_settled
  imitate_epilog_failure "$job" 'n[1,13-999999]'
  eventually logged 'ignoring a logged failure of an epilog on n13'
  eventually logged 'ignoring a logged failure of an epilog on n14'
  fade n13 n14
  eventually in_service n14
  eventually has_decided undrain --node n13
  in_service n1
  [[ $(decided unhealthy --node n13) == 0 ]]
}

@test "a node whose Reason was written again or added to stays drained" {
  drain_on_prediction n3 n4
  # As NHC does it, word by word.
  scontrol update NodeName=n3 State=DRAIN "Reason=$(node_field n3 Reason)"
  scontrol update NodeName=n4 State=DRAIN "Reason=$(node_field n4 Reason) : noisy fan"
  fade n3 n4
  eventually reason_has n3 'NHC: a health check failed (at '
  eventually reason_has n4 'noisy fan (at '
  is_drained n3
  is_drained n4
}

@test "real NHC keeps a node on which it has failed, and resumes it once it passes" {
  nhc=$(PATH=$PATH:/usr/sbin command -v nhc) || skip 'needs LBNL NHC'
  # NHC sets its own PATH. $NHC_OPTIONS is for one that is not installed in its usual folders.
  run_nhc() {
    # shellcheck disable=SC2086
    SLURM_SINFO=$(command -v sinfo) SLURM_SCONTROL=$(command -v scontrol) "$nhc" -c "$PWD/nhc.conf" -l - \
      NHC_RM=slurm HOSTNAME="$1" TIMEOUT=0 "${@:2}" ${NHC_OPTIONS-}
  }
  echo "* || check_file_test -e $PWD/mounted" >nhc.conf
  drain_on_prediction n5 n6
  run ! run_nhc n5
  eventually shows 'its health check failed' ueguard explain n5
  # As the example check runs it.
  run ! run_nhc n6 MARK_OFFLINE=0
  touch mounted
  run_nhc n6
  reason_has n6 'ueguard: failure risk'
  rm mounted
  fade n5 n6
  eventually in_service n6
  eventually reason_has n5 'NHC: a health check failed'
  run ! run_nhc n5
  reason_has n5 'NHC: check_file_test'
  touch mounted
  run_nhc n5
  eventually in_service n5
}

@test "the example check runs NHC on the node's host, and spares a node that is powered down" {
  # There is one host, and no power saving.
  mkdir bin
  printf '#!/bin/sh\necho "$*"; exit 1\n' >bin/ssh
  chmod +x bin/ssh
  export UEGUARD_NODE=n1 UEGUARD_HOST=cn1
  PATH=$PWD/bin:$PATH run -1 "$ROOT/etc/check-node.sh"
  has "$output" '-- cn1 sudo -n /usr/sbin/nhc MARK_OFFLINE=0'
  printf '#!/bin/sh\necho drained~\n' >bin/sinfo
  chmod +x bin/sinfo
  PATH=$PWD/bin:$PATH run -0 "$ROOT/etc/check-node.sh"
}

@test "a check that fails, hangs or cannot be run keeps its node drained, and holds nothing else up" {
  configure drain check_timeout 3s
  configure drain check "$PWD/missing"
  drain_on_prediction n7 n8
  fade n7
  eventually shows 'its check could not be run: No such file' ueguard decisions --node n7
  run -1 ueguard doctor
  has "$output" "[drain] check $PWD/missing"

  echo 'echo no /scratch; exit 3' >n7.check
  echo 'sleep 600 & echo $! >hung.pid; wait' >n8.check
  configure drain check "$PWD/check"
  fade n8
  eventually test -s hung.pid
  hung=$(<hung.pid)
  reviewed
  eventually shows 'check exited with status 3: no /scratch' ueguard explain n7
  eventually shows 'n8 stays drained, since its check was killed after 3s' ueguard doctor
  eventually lacks_process "$hung"
  has "$(ueguard status)" 'drained on a prediction that has faded; its check failed'
  has "$(<checked)" 'n7 localhost ueguard: failure risk'
  is_drained n7
  is_drained n8

  echo true | tee n7.check >n8.check
  PATIENCE=100 eventually in_service n7
  PATIENCE=100 eventually in_service n8
  has "$(ueguard decisions --node n7)" 'and its check passed'
  [[ $(decided check-failed --node n7) == 2 ]]
}

lacks_process() {
  [[ $(ps -o state= -p "$1") != [RS] ]]
}

@test "a check cannot fill the controller's memory, and none outlasts the engine" {
  configure drain check_timeout 5min
  configure drain check "$PWD/check"
  drain_on_prediction n15
  echo 'yes | head -c 40M; sleep 600' >n15.check
  fade n15
  eventually shows 'check was killed for printing more than 32 MB' ueguard explain n15

  echo 'sleep 600 & echo $! >waiting.pid; wait' >n15.check
  eventually test -s waiting.pid
  waiting=$(<waiting.pid)
  # The next check passes, and leaves a daemon that prints until it cannot.
  echo 'setsid sh -c "touch forked; while echo more; do sleep 0.1; done; touch refused" &
    until [ -e forked ]; do sleep 0.1; done; head -c 5M /dev/zero' >n15.check
  kill -KILL "$(engine_pid)"
  eventually lacks_process "$waiting"
  PATIENCE=100 eventually in_service n15
  eventually test -e refused
}

@test "a check that others can write is never run" {
  configure drain check "$PWD/open-check"
  drain_on_prediction n9
  install -m 777 check open-check
  echo true >n9.check
  fade n9
  eventually shows 'could not be run: ' ueguard explain n9
  configure drain check_timeout 1min
  eventually shows 'open-check' ueguard doctor
  eventually logged 'no action is taken meanwhile'
  run -1 ueguard release
  has "$output" 'n9 stays drained, since its check could not be run'
  lacks "$(cat checked)" n9
  configure drain check "$PWD/check"
  ueguard resume
}

@test "release lifts only the drains whose check passes and that hide no other fault" {
  configure drain check "$PWD/check"
  job=$(submit -w n12 --wrap 'sleep 300')
  eventually job_is "$job" RUNNING
  drain_on_prediction n10 n11 n12
  echo true | tee n9.check n10.check >n12.check
  echo false >n11.check
  fail_epilog n12 "$job"
  ueguard pause
  # No way of writing the settings, and no fault in them, lets a node skip its check.
  configure drain check check
  run -1 ueguard release
  has "$output" 'n10 stays drained, since its check could not be run: ' 'ueguard.conf:'
  configure drain check "\"$PWD/check\""
  sed -i '1i [oops' ueguard.conf
  run -1 ueguard release
  has "$output" 'n11 stays drained, since its check exited with status 1' \
    'n12 stays drained, since its epilog failed'
  eventually in_service n10
  reason_has n11 'ueguard: failure risk'
  reason_has n12 'Epilog error'
  echo true >n11.check
  run -0 ueguard release
  eventually in_service n11
  is_drained n12
}

#!/usr/bin/env bats
# Steering takes low-risk nodes first, and never rejects, delays or reboots anything.
# Slurm left to itself takes the lowest numbers, so those are the nodes put at risk.
load engine

# A cluster that could reboot a node, and whose scheduler would wait an hour rather than do so.
start_steering() {
  printf '#!/bin/sh\ntouch "%s"\n' "$BATS_TEST_TMPDIR/rebooted" >"$BATS_TEST_TMPDIR/reboot"
  chmod +x "$BATS_TEST_TMPDIR/reboot"
  start_cluster --slurm "RebootProgram=$BATS_TEST_TMPDIR/reboot" \
    --slurm SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,delay_boot=60 "$@"
}

# nodes_given OPTION...: where a job starts at once.
nodes_given() {
  salloc --quiet --immediate=10 "$@" printenv SLURM_JOB_NODELIST
  eventually queue_is_empty
}

submit_until_stopped() {
  until [[ -e stop || ! -e slurm.conf ]]; do sbatch --hold --ue-avoid --wrap true || true; done
}

nothing_rebooted() {
  [[ ! -e $BATS_TEST_TMPDIR/rebooted ]]
  lacks "$(scontrol show nodes)" REBOOT POWERING_UP INVAL DRAIN DOWN
}

@test "low-risk nodes are taken first, and the others when those do not suffice" {
  start_steering
  put_at_risk n1 n2
  eventually is_steering
  [[ $(nodes_given -N1) == n1 ]]
  [[ $(nodes_given -N2 --ue-avoid) == 'n[3-4]' ]]
  [[ $(nodes_given -N3 --ue-avoid) == 'n['[12]*'4]' ]]
  [[ $(nodes_given -N4 --ue-avoid) == 'n[1-4]' ]]
  [[ $(nodes_given -w n1 --ue-avoid) == n1 ]]
  job=$(submit -N2 --ue-checkpoint=USR1 --ue-requeue --wrap true)
  eventually job_is "$job" COMPLETED
  [[ $(job_field "$job" NodeList) == 'n[3-4]' ]]

  put_at_risk n3 n4
  job=$(submit -N4 --ue-avoid --wrap 'srun true')
  eventually job_is "$job" COMPLETED
  nothing_rebooted
}

@test "[steer] above steers large jobs that did not ask, and marks them" {
  start_steering --ueguard '[steer]' --ueguard 'above = 10'
  put_at_risk n1 n2
  eventually is_steering
  [[ $(nodes_given -N2 --time=4:59:00) == 'n[1-2]' ]]
  [[ $(nodes_given -N2 --time=5:00:00) == 'n[3-4]' ]]
  job=$(submit --hold --time=1-0 --wrap true)
  has "$(scontrol show job "$job")" 'AdminComment=ueguard:{avoid}' Features=ue_ok
}

@test "an admin's features work as without ueguard, and a user's constraint stays hard" {
  start_steering --slurm 'NodeName=DEFAULT Features=x86' --ueguard '[engine]' --ueguard 'interval = 1s'
  put_at_risk n1 n2
  eventually is_steering
  if [[ $(sinfo -V) == *\ 2[234].* ]]; then
    scontrol update 'NodeName=n[2-3]' AvailableFeatures=x86,gpu
  else
    # This Slurm judges the update before a plugin sees it, so it takes the manual's longer form.
    run -1 scontrol update 'NodeName=n[2-3]' AvailableFeatures=x86,gpu
    [[ $(node_field n2 features_act) == x86,ue_risk ]]
    scontrol update 'NodeName=n[2-3]' AvailableFeatures=x86,gpu,ue_ok,ue_risk ActiveFeatures=x86,gpu
  fi
  [[ $(node_field n2 features_act) == x86,gpu,ue_risk && $(node_field n3 features_act) == x86,gpu,ue_ok ]]
  [[ $(nodes_given -C gpu) == n2 ]]
  [[ $(nodes_given -C gpu --ue-avoid) == n3 ]]
  [[ $(nodes_given -C 'gpu&x86' -N2 --ue-avoid) == 'n[2-3]' ]]
  run ! salloc -C gpu -N3 --ue-avoid true

  for constraint in 'gpu|x86' '[gpu|x86]' 'gpu*1' '(gpu&x86)'; do
    run -0 sbatch --hold -C "$constraint" --ue-avoid --wrap true
    has "$output" 'not steered to low-risk nodes: its constraint has'
    [[ $(job_field "${output##* }" Feature) == "$constraint" ]]
  done

  scontrol update NodeName=n3 ActiveFeatures=x86
  [[ $(node_field n3 features_act) == x86,ue_ok ]]

  # The engine is held still, so that it cannot put the features back before the job comes.
  kill -STOP "$(engine_pid)"
  scontrol update NodeName=n4 AvailableFeatures=big ActiveFeatures=big
  [[ $(nodes_given -N4 --ue-avoid) == 'n[1-4]' ]]
  kill -CONT "$(engine_pid)"
  put_at_risk n4
  [[ $(node_field n4 features_act) == big,ue_risk ]]
  eventually is_steering
  has "$(scontrol show config)" node_features/ueguard 'SoftFeatures            = yes' 'drain.mode'
}

@test "no job is rejected or stranded by restarts and a reconfigure under a stream of submits" {
  start_steering
  put_at_risk n1 n2
  eventually is_steering
  queued=$(submit --hold --ue-avoid --wrap true)
  submit_until_stopped >stream 2>&1 3>&- &
  stream=$!
  for change in 'cluster restart' 'scontrol reconfigure' 'cluster restart'; do
    $change
    eventually is_steering
  done
  touch stop
  wait "$stream"
  has "$(<stream)" Submitted
  # A client that loses its connection fails with no plugin as well.
  lacks "$(<stream)" feature 'node configuration' 'Invalid'
  scontrol release "$queued"
  eventually job_is "$queued" COMPLETED
  [[ $(job_field "$queued" NodeList) == n[34] ]]
  nothing_rebooted
  for node in n1 n2; do counted "$node" 1; done
}

@test "with no engine at work after a restart, new jobs run unsteered and steered ones run too" {
  start_steering
  eventually is_steering
  queued=$(submit --hold --ue-avoid --wrap true)
  # An engine does nothing with a setting that it does not know.
  printf '[steer]\nmood = good\n' >>ueguard.conf
  cluster restart
  run -0 sbatch --ue-avoid --wrap true
  has "$output" 'not steered'
  eventually job_is "${output##* }" COMPLETED
  scontrol release "$queued"
  eventually job_is "$queued" COMPLETED
}

@test "a steered job does not wait for room that a shared node at risk has" {
  start_steering --cpus 2 --ueguard '[engine]' --ueguard 'interval = 1s'
  put_at_risk n1 n2
  eventually is_steering
  salloc --no-shell -w 'n[3-4]' -N2 --exclusive
  salloc --no-shell -w 'n[1-2]' -N2 -n2
  job=$(submit --ue-avoid --wrap true)
  eventually job_is "$job" COMPLETED
}

@test "beside node_features/helpers, nodes show their risk and no job is steered" {
  start_steering --no-plugins
  printf '#!/bin/sh\necho mode_a\n' >mode
  chmod +x mode
  printf 'Feature=%s Helper=%s\n' mode_a "$PWD/mode" mode_b "$PWD/mode" >helpers.conf
  printf 'JobSubmitPlugins=ueguard\nNodeFeaturesPlugins=helpers,ueguard\n' >>slurm.conf
  echo 'optional ueguard.so' >plugstack.conf
  for node in n1 n2 n3 n4; do cluster fail "$node"; done
  cluster restart
  for node in n1 n2 n3 n4; do cluster revive "$node"; done
  eventually shows ue_ok node_field n1 features_act
  put_at_risk n1
  [[ $(node_field n1 features_act) == mode_a,ue_risk ]]
  run -0 sbatch -N4 -C mode_a --ue-avoid --wrap true
  has "$output" 'not steered'
  eventually job_is "${output##* }" COMPLETED
  has "$(scontrol show config)" 'SoftFeatures            = no'
  nothing_rebooted
}

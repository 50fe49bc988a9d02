#!/usr/bin/env bats
# Drains after a UE, and what keeps them safe.
load engine

@test "by default a UE is only shown as would-drain" {
  start_guarded
  log_error n2 UE
  eventually shows 'last=would-drain@' scontrol show node n2
  reviewed
  drained_are ''
  [[ $(decided would-drain) == 1 ]]
  has "$(ueguard status)" 'would drain after a UE; [drain] mode is observe'

  # The settings change with no restart.
  pid=$(engine_pid)
  configure drain mode act
  eventually drained_are n2
  [[ $(engine_pid) == "$pid" ]]
}

@test "a UE drains its node once, and a resumed node stays up until there is a new one" {
  start_guarded drain.mode=act
  scontrol update NodeName=n3 Comment='rack 4'
  log_error n3 UE '-1 minute'
  eventually drained_are n3
  has "$(node_field n3 Reason)" "ueguard: uncorrected memory error on $DIMM at"
  has "$(node_field n3 Comment)" 'rack 4 ueguard:{risk=' "/day,dimm=$DIMM," 'last=drain@'

  scontrol update NodeName=n3 State=RESUME
  eventually has_decided resumed
  # Neither a corrected error nor a new engine with a new store brings the old UE back.
  log_error n3 CE
  rm store/ueguard.db*
  eventually logged 'was removed or replaced'
  eventually shows ',n3,ue,' ueguard events --csv
  reviewed
  drained_are ''

  log_error n3 UE
  eventually drained_are n3
}

@test "old UEs and UEs of a replaced DIMM drain nothing" {
  start_guarded
  edac_line n1 UE '-25 hours' >old.log
  edac_line n2 UE '-1 hour' >>old.log
  ueguard import old.log
  ueguard replaced n2 "$DIMM"
  configure drain mode act
  configure drain max_nodes 4
  log_error n4 UE
  eventually drained_are n4
  reviewed
  drained_are n4
}

@test "an admin's drain is never overwritten or lifted, and its end answers no UE" {
  start_guarded drain.mode=act drain.max_nodes=4
  scontrol update NodeName=n1 State=DRAIN Reason='fan broken'
  scontrol update NodeName=n2 State=DOWN Reason='being moved'
  log_error n1 UE
  log_error n2 UE
  eventually shows 'risk=' scontrol show node n2
  reviewed
  [[ $(node_field n1 Reason) == 'fan broken' && $(node_field n2 Reason) == 'being moved' ]]

  has "$(ueguard explain n1)" 'its UE calls for a drain once it is back'
  scontrol update NodeName=n1 State=RESUME
  eventually shows 'ueguard: uncorrected' node_field n1 Reason

  # An admin who takes over one of ueguard's drains keeps it, even through release.
  log_error n3 UE
  eventually drained_are 'n1 n3'
  scontrol update NodeName=n3 State=DRAIN Reason='ticket 42'
  reviewed
  ueguard release
  drained_are n3
  [[ $(node_field n3 Reason) == 'ticket 42' ]]
}

@test "a drain stays on record under an admin's own Reason and Comment, and their resume ends it" {
  start_guarded drain.mode=act
  log_error n1 UE
  eventually drained_are n1
  scontrol update NodeName=n1 State=DRAIN Reason='ticket 7' Comment='rack 4'
  eventually shows last=drain@ node_field n1 Comment
  has "$(node_field n1 Comment)" 'rack 4'
  scontrol update NodeName=n1 State=RESUME
  eventually has_decided resumed
  reviewed
  drained_are ''
}

@test "a node that a UE took down is drained before it comes back" {
  start_guarded drain.mode=act
  cluster fail n2
  log_error n2 UE
  eventually drained_are n2
  cluster revive n2
  reviewed
  drained_are n2
}

@test "the caps for the cluster, the partition and the hour hold" {
  start_guarded drain.mode=act drain.breaker=100 --nodes 12 --slurmds 1 \
    --slurm 'PartitionName=small Nodes=n[5-6]'
  log_error n5 UE
  eventually drained_are n5
  log_error n6 UE
  eventually shows 'max_nodes is reached' ueguard decisions --node n6

  configure drain max_nodes 50%
  eventually shows 'max_per_partition is reached' ueguard decisions --node n6
  for node in n7 n8 n9 n10; do edac_line "$node" UE; done >>log/many.log
  eventually shows 'max_per_hour is reached' ueguard decisions
  has "$(ueguard status)" 'max_per_hour is reached'
  [[ $(drained_nodes | wc -w) == 4 ]]

  # A resume gives no new allowance for the hour.
  scontrol update NodeName=n5 State=RESUME
  reviewed
  [[ $(drained_nodes | wc -w) == 3 && $(decided drain) == 4 ]]
}

@test "when every node reports a UE at once, the breaker stops all drains until resume" {
  start_guarded drain.mode=act drain.max_nodes=2
  for node in n1 n2 n3 n4; do edac_line "$node" UE; done >all.txt
  mv all.txt log/all.log
  eventually has_decided breaker
  cluster restart
  reviewed
  drained_are ''
  run -1 ueguard doctor
  has "$output" 'the breaker has tripped'
  has "$(<ueguard.prom)" 'ueguard_breaker_tripped 1'

  has "$(ueguard resume)" n1 n4 "$DIMM" 'the breaker spared the 4 nodes above'
  eventually shows 'the breaker spared it' ueguard decisions
  drained_are ''
  has "$(ueguard status)" 'the breaker spared 4 nodes'

  ueguard resume --drain
  eventually drained_are 'n1 n2'
  reviewed
  drained_are 'n1 n2'
  [[ $(decided breaker) == 1 && $(decided drain) == 2 ]]
  for node in n1 n2 n3 n4; do counted "$node" 1; done
  accepts_jobs
}

@test "a burst that the admin dismisses drains nothing, and a later UE does" {
  start_guarded drain.mode=act drain.max_nodes=4
  for node in n1 n2 n3 n4; do edac_line "$node" UE '-1 minute'; done >all.txt
  mv all.txt log/all.log
  eventually has_decided breaker
  eventually shows 'the breaker spared 4 nodes' ueguard status
  has "$(ueguard resume --dismiss)" '4 nodes above will stay in service'
  eventually shows last=dismissed@ node_field n4 Comment
  reviewed
  drained_are ''
  lacks "$(ueguard status)" spared
  log_error n2 UE
  eventually drained_are n2
}

@test "a drain that a cap holds back is made when there is room, though its UE is over a day old" {
  start_guarded drain.mode=act drain.max_nodes=1
  log_error n1 UE
  eventually drained_are n1
  lapses=$((SECONDS + 9))
  log_error n2 UE '-86393 seconds'
  eventually shows 'max_nodes is reached' ueguard decisions --node n2
  while ((SECONDS < lapses)); do sleep 0.2; done
  scontrol update NodeName=n1 State=RESUME
  eventually drained_are n2
}

@test "the drain program gets the node and the DIMM as text, and its failure is only logged" {
  start_guarded drain.mode=act
  cat >notify <<'END'
#!/bin/bash
printf '%s\n' "$#" "$1" "$UEGUARD_DIMM" >"${0%/*}/notified"
echo no mail server; exit 3
END
  chmod +x notify
  configure drain program "$PWD/notify"
  # shellcheck disable=SC2016
  label='A1"$(touch pwned)},last=undrain@ ueguard:{risk=0}'
  log_error n1 UE now 7 "$label"
  eventually logged 'the drain program for n1 exited with status 3: no mail server'
  [[ $(<notified) == $'2\nn1\n'"$label" && ! -e pwned ]]
  drained_are n1
  [[ $(scontrol show node n1 | grep -o 'ueguard:{' | wc -l) == 1 ]]
  has "$(node_field n1 Comment)" '%7D%2Clast%3Dundrain@' ',last=drain@'
}

# reboots NODE [OPTION...]: the whole of a reboot by scontrol, which the engine sees under way.
reboots() {
  # Slurm would take a boot within a second of the request for the one that it asked for.
  sleep 2
  scontrol reboot "${@:2}" "$1"
  eventually shows REBOOT_ISSUED scontrol show node "$1"
  reviewed
  cluster reboot "$1"
  eventually has_rebooted "$1"
}

has_rebooted() {
  lacks "$(scontrol show node "$1")" REBOOT_
}

@test "a reboot does not answer a UE, and a resume before or after it does" {
  start_guarded drain.mode=act drain.max_nodes=4 --slurm RebootProgram=/bin/true
  scontrol reboot n2
  eventually shows REBOOT_ISSUED scontrol show node n2
  log_error n2 UE
  eventually shows 'would drain after a UE; it is powering up or rebooting' ueguard explain n2
  cluster reboot n2
  eventually drained_are n2

  reboots n2 nextstate=RESUME
  eventually drained_are n2
  reboots n2 ASAP nextstate=RESUME reason=firmware
  eventually drained_are n2
  [[ $(decided drain) == 3 && $(decided resumed) == 0 ]]

  reboots n2
  reviewed
  # Slurm's note of the reboot in the Reason is no health check's doing.
  [[ $(decided unhealthy) == 0 ]]
  scontrol update NodeName=n2 State=RESUME
  eventually has_decided resumed --node n2

  job=$(submit -w n1 --wrap 'sleep 600')
  eventually job_is "$job" RUNNING
  log_error n1 UE
  eventually drained_are n1
  scontrol reboot nextstate=RESUME n1
  reviewed
  scontrol update NodeName=n1 State=RESUME
  eventually has_decided resumed --node n1
  reviewed
  drained_are ''
}

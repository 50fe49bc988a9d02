#!/usr/bin/env bats
# Failures other than DRAM's: node deaths and GPU faults. The Xid lines are made up.
load engine

failed_nodes() {
  ueguard events --csv | awk -F, '$3 == "failure" { print $2 }' | xargs
}

# xid NODE NUMBER [DATE]
xid() {
  echo "$(date -u -d "${3:-now}" +%FT%TZ) $1 kernel: NVRM: Xid (PCI:0000:3b:00): $2, pid=4410, name=python3, FBHUB."
}

@test "a node that dies under a job is a failure, and one that an admin sets down is none" {
  start_guarded --slurm SlurmdTimeout=6
  job=$(submit -w n2 --no-requeue --wrap 'sleep 600')
  eventually job_is "$job" RUNNING
  reviewed
  scontrol update NodeName=n3 State=DOWN Reason='new fan'
  kill -KILL "$(<n2.pid)"
  PATIENCE=120 eventually shows n2 failed_nodes
  has "$(ueguard events --csv)" "Not responding user=$(id -un)"
  cluster restart
  reviewed
  [[ $(failed_nodes) == n2 ]]
}

@test "a GPU that lost data drains its node, unless the error was contained or a reboot has followed" {
  start_guarded drain.mode=act drain.max_nodes=4 drain.max_per_partition=4 drain.breaker=100
  { xid n1 94 && xid n4 48 "$(uptime -s) 1 minute ago"; } >gpu.txt
  ueguard import gpu.txt
  { xid n2 95 && xid n3 79; } >>log/gpu.log
  eventually drained_are 'n2 n3'
  has "$(node_field n3 Reason)" 'ueguard: GPU fault (Xid 79) on PCI:0000:3b:00'
  scontrol update NodeName=n2 State=RESUME
  reviewed
  drained_are n3

  # A controller that has just started knows no boot until the node has registered.
  kill -STOP "$(<n4.pid)"
  cluster restart
  reviewed
  kill -CONT "$(<n4.pid)"
  drained_are n3
}

@test "beside large jobs, a contained error, one death and an outage drain nothing, and explain says why" {
  start_guarded drain.mode=act drain.max_nodes=100% drain.max_per_partition=100% drain.breaker=100 \
    policy.time_scale=3600000 --nodes 7 --slurmds 7
  import_deaths
  submit -N 7 --wrap 'sleep 4'
  eventually queue_is_empty
  { echo time,node,kind && died n3 30 && for node in n4 n5 n6 n7; do died $node 200 900; done; } | ueguard import -
  { xid n1 94 && xid n2 79; } >>log/gpu.log
  eventually counted n1 1
  reviewed
  drained_are n2
  has "$(ueguard status)" 'drained after a GPU fault' 'at risk; one death drains nothing'
  has "$(ueguard explain n1)" 'drains only if [xid] drain lists it' 'run ueguard collect'
  has "$(ueguard explain n4)" 'n4: ok' 'many nodes died at once' 'three times the rate of its kind'
}

# figure TABLE COLUMN [ROW]
figure() {
  ueguard report --json | python3 -c 'import json, sys
print(json.load(sys.stdin)[sys.argv[1]][int(sys.argv[3])][sys.argv[2]])' "$1" "$2" "${3:-0}"
}

# takes_about NODE_HOURS NODES SECONDS
takes_about() {
  awk -v got="$1" -v nodes="$2" -v want="$3" 'BEGIN { off = got * 3600 / nodes - want; exit !(off * off < 0.01) }' ||
    { echo "$1 node-hours are not $3 s on $2 nodes" >&2 && return 1; }
}

@test "a job that saves on request and then loses a node has its figures in the report" {
  start_guarded --slurm SlurmdTimeout=6 policy.time_scale=36000 checkpoint.min_interval=3s checkpoint.max_share=1%
  cat >saver.sh <<'END'
#!/bin/bash
trap 'sleep 2; ueguard checkpointed' USR1
while :; do sleep 0.1; done
END
  job=$(submit -w n1,n2 --exclusive --no-requeue --ue-checkpoint=B:USR1 --ue-cost=1min saver.sh)
  bystander=$(submit -J '<i>=x' -w n3 --exclusive --wrap 'sleep 600')
  eventually job_is "$bystander" RUNNING
  log_error n3 UE
  log_error n2 CE
  eventually shows saved= job_field "$job" admin_comment
  saved=$(date -d "$(job_field "$job" admin_comment | grep -oP 'saved=\K[^,}]*')" +%s)
  eventually shows 'timed checkpoints,1,' ueguard report --table savings --csv
  # The engine that sees the death has only the store to go by.
  kill -KILL "$(engine_pid)"
  reviewed
  kill -KILL "$(<n2.pid)"
  PATIENCE=120 eventually job_is "$job" NODE_FAIL
  eventually shows "other,n2,n2,$job,saver.sh,$(id -un)," ueguard report --table losses --csv

  start=$(SLURM_TIME_FORMAT=%s job_field "$job" StartTime) end=$(SLURM_TIME_FORMAT=%s job_field "$job" EndTime)
  takes_about "$(figure losses kept_node_hours)" 2 $((saved - start))
  takes_about "$(figure losses lost_node_hours)" 2 $((end - saved))
  takes_about "$(figure summary protected_node_hours)" 2 $((end - start))
  asked=$(date -d "$(ueguard decisions --csv --job "$job" | awk -F, '$2 == "checkpoint" { print $1 }')" +%s)
  takes_about "$(figure summary checkpoint_node_hours)" 2 $((saved - asked))
  has "$(ueguard report --table causes --csv)" dram,1,1,0,0 other,1,1,1,
  [[ $(figure jobs job) == "$bystander" && $(figure replacements node) == n3 ]]
  ueguard report --html page.html
  has "$(<page.html)" '&#60;i&#62;=x'

  reviewed
  has "$(<ueguard.prom)" $'ueguard_failures_total{cause="dram"} 1\n' $'ueguard_failures_total{cause="other"} 1\n' \
    $'ueguard_errors_total{cause="dram",kind="ce"} 1\n'
}

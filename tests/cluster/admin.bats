#!/usr/bin/env bats
# The admin's commands, and the engine's own failures.
load engine

boot_line() {
  echo "$(date -u +%FT%TZ) $1 kernel: Linux version 6.1.0"
}

@test "with bad settings the engine says why and takes no action, until they are mended" {
  start_guarded drain.mode=act
  configure drain max_node 2
  eventually logged 'unknown key "max_node" in [drain]; did you mean "max_nodes"?'
  log_error n1 UE
  cluster restart
  accepts_jobs
  drained_are ''
  run -1 ueguard doctor
  has "$output" 'ueguard.conf:' 'did you mean'
  sed -i '/^max_node /d' ueguard.conf
  eventually drained_are n1
}

@test "another file in the store's place is left alone" {
  start_guarded
  echo 'not a database, but worth keeping' | tee garbage >store/notes
  configure store database "$PWD/store/notes"
  eventually logged 'this is no ueguard store'
  cmp garbage store/notes
  accepts_jobs
}

@test "a source pattern that matches the store's files leaves their locks alone" {
  start_guarded
  configure sources path "$PWD/store/../store/*"
  edac_line n1 CE >store/n1.log
  eventually counted n1 1
  reviewed
  locked=$(awk -v pid="$(engine_pid)" '$5 == pid { sub(/.*:/, "", $6); print $6 }' /proc/locks)
  for file in store/ueguard.db{,-shm,.lock}; do grep -qx "$(stat -c %i "$file")" <<<"$locked"; done
  # A shell's pattern names them to import.
  run -0 ueguard import store/ueguard.db{,-wal,-shm} store/n1.log
  has "$output" '1 file read: 0 events added, 1 already known'
}

@test "with no folder for the store, or a missing or corrupt model, the log says so" {
  start_guarded drain.mode=act
  configure store database /proc/none/ueguard.db
  eventually logged '/proc/none: No such file or directory; create it, owned by SlurmUser'
  accepts_jobs
  configure store database "$PWD/store/ueguard.db"
  configure model starter "$PWD/starter.model"
  eventually logged "$PWD/starter.model"
  head -c 3000 "$BUILD/starter.model" >cut.model
  configure model starter "$PWD/cut.model"
  eventually logged "$PWD/cut.model"
  accepts_jobs
  run -1 ueguard doctor
  has "$output" cut.model
  # A UE needs no model.
  log_error n1 UE
  eventually drained_are n1
}

@test "pause stops every change to Slurm, also across a restart, and resume ends it" {
  start_guarded drain.mode=act
  ueguard pause
  log_error n1 UE
  eventually has_decided would-drain
  cluster restart
  reviewed
  drained_are ''
  lacks "$(scontrol show node n1)" 'ueguard:{'
  has "$(ueguard status)" 'paused since' 'ueguard is paused'
  ueguard resume
  eventually drained_are n1
}

@test "release removes all that ueguard set and nothing else, and queued jobs run without the plugins" {
  start_guarded drain.mode=act
  scontrol update NodeName=n1 Comment='rack 4' {Available,Active}Features=gpu,ue_any,ue_fair,ue_ok
  eventually is_steering
  job=$(submit -H -C gpu --ue-avoid --ue-checkpoint=USR1 --wrap true)
  has "$(job_field "$job" Feature)" 'ue_any]&gpu'
  log_error n1 UE
  eventually drained_are n1
  run -0 ueguard release
  has "$output" 'lifted 1 drain;'
  reviewed
  # Slurm 24.11 keeps the Reason of any lifted drain.
  lacks "$(scontrol show node | grep -v Reason=; scontrol show job "$job" | grep -E 'Comment|Features')" 'ueguard:' '[ue_ok' ue_risk DRAIN
  [[ $(node_field n1 Comment) == 'rack 4' && $(node_field n1 features_act) == gpu,ue_any,ue_fair,ue_ok ]]

  sed -i '/Plugins=ueguard/d; s/^NodeName=.*/& Features=gpu/' slurm.conf
  : >plugstack.conf
  cluster restart
  scontrol release "$job"
  eventually job_is "$job" COMPLETED
}

@test "run by hand on a cluster with no plugin, the engine only observes" {
  start_cluster --no-plugins --ueguard '[drain]' --ueguard mode=act --ueguard '[policy]' \
    --ueguard time_scale=3600 --ueguard '[checkpoint]' --ueguard min_interval=1s
  write_saver
  submit -J plain -w n1 saver.sh
  eventually test -e plain.ready
  before=$(scontrol show node | grep -E 'State|Comment|Features')
  timeout 60 ueguard run >run.log 2>&1 3>&- &
  engine=$!
  log_error n1 UE
  eventually has_decided would-checkpoint
  has "$(ueguard status)" 'by hand, so it only observes'
  run -1 ueguard run
  has "$output" 'another engine'
  kill "$engine" && wait "$engine"
  has "$(<run.log)" 'would-drain n1' 'would-checkpoint job'
  [[ $(scontrol show node | grep -E 'State|Comment|Features') == "$before" && ! -e plain.saves ]]
}

@test "doctor names missing and stale feeds, stray hosts and lines that were not understood" {
  start_guarded policy.time_scale=2
  boot_line n1 >log/n1.log
  edac_line n2 CE '2001-01-01' >log/n2.log
  boot_line login7 >log/login7.log
  echo "$(date -u +%FT%TZ) n1 kernel: EDAC MC0: 1 CE cut off" >>log/n1.log
  eventually shows 'not understood' ueguard doctor
  run -1 ueguard doctor
  has "$output" 'missing on n3, n4' 'stale on n2' 'NodeAddr: login7' 'log/n1.log:2' 'time_scale is 2' \
    'job_submit/ueguard is enabled' 'the SPANK plugin is enabled' 'is built for Slurm'
  for node in n2 n3 n4; do boot_line "$node" >>"log/$node.log"; done
  eventually ueguard doctor
}

@test "explain gives the DIMM, its serial, its history, the features and the sum" {
  start_guarded
  printf 'Handle 0x1, DMI type 17, 84 bytes\nMemory Device\n\tSize: 64 GB\n\tLocator: A2\n\tType: DDR4\n\tManufacturer: ExampleMem\n\tSerial Number: 1A2B0001\n\n' >dmi.txt
  ueguard import --node n2 dmi.txt
  for row in {1..40}; do log_error n2 CE "-$((41 - row)) hours" "$row" A2; done
  log_error n2 CE now 99 A2
  eventually shows '41 corrected' ueguard explain n2
  has "$(ueguard explain n2)" 'A2' 'ExampleMem' 'serial 1A2B0001' '█' 'raised by' 'from the model starter' 'a prediction cannot pay'
  run -1 ueguard explain m2
  has "$output" 'neither a node nor a job' 'did you mean "n2"?'
  run -1 ueguard request 999
  has "$output" 'there is no job "999"; squeue lists'
}

@test "names and labels stay text in every output, and the metrics pass promtool" {
  start_guarded
  write_saver
  job=$(submit -J $'=1+1,"<b>\e[2J ueguard:{checkpoint=USR1}' -w n1 --wrap 'sleep 60')
  eventually job_is "$job" RUNNING
  log_error n1 UE now 7 $'@A"\\{x}\xff'
  eventually shows 'ueguard_node_ue_risk_ratio{node="n1",dimm="@A\"\\{x}?"}' cat ueguard.prom
  has "$(ueguard status --csv)" $'"\'=1+1,""<b>' $'"\'@A""' 'did not opt in'
  has "$(ueguard decisions --csv)" $'"\'@A""'
  lacks "$(ueguard status && ueguard explain "$job")" $'\e'
  ueguard status --json | python3 -c 'import json, sys; assert json.load(sys.stdin)[1]["name"].startswith("=1+1,\"<b>\x1b")'
  promtool check metrics <ueguard.prom
  promtool check rules "$ROOT/etc/alerts.yml"
  # The dashboard's queries, as rules.
  python3 - "$ROOT/etc/grafana.json" >panels.yml <<'END'
import json, sys
queries = [target["expr"] for panel in json.load(open(sys.argv[1]))["panels"] for target in panel["targets"]]
rules = [{"record": f"q{i}", "expr": query.replace("$__interval", "1h")} for i, query in enumerate(queries)]
print(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
END
  has "$(promtool check rules panels.yml)" 'SUCCESS: 16 rules'
  grep -ohE 'ueguard_[a-z_]+' "$ROOT/etc/alerts.yml" panels.yml | while read -r metric; do grep -q "^${metric}[ {]" ueguard.prom; done
}

@test "release works when the engine cannot, and on an array of which some tasks run" {
  start_guarded drain.mode=act
  log_error n1 UE
  eventually drained_are n1
  eventually is_steering
  array=$(submit --ue-avoid --array=1-9%2 --wrap 'sleep 100')
  eventually job_is "${array}_2" RUNNING
  configure store database /proc/none/ueguard.db
  configure drain max_node 2
  eventually logged 'unknown key'
  run -0 ueguard release
  has "$output" 'lifted 1 drain;' 'steering stays on 2 running jobs'
  drained_are ''
  [[ $(squeue -h -t pending -o %f) == '(null)' ]]
}

#!/usr/bin/env bats
# The failures that real slurmdbd has recorded, as sacctmgr and sacct list them.
load accounting

@test "of all that slurmdbd lists, only a node's death is a failure" {
  needs_slurmdbd
  export PATIENCE=180
  start_cluster --no-plugins --slurm SlurmdTimeout=20
  start_slurmdbd
  job=$(submit -w n1 --no-requeue --job-name='a|"b' --wrap 'sleep 600')
  eventually job_is "$job" RUNNING
  scontrol update NodeName=n2 State=DOWN Reason='new BIOS | see "ticket 7'
  scontrol update NodeName=n3 State=DRAIN Reason=maintenance
  kill -KILL "$(<n1.pid)" "$(<n3.pid)"
  eventually shows 'Not responding' sacctmgr -P show event nodes=n1
  eventually shows NODE_FAIL sacct -a -X -P
  sacctmgr -P show event >parsable
  sacctmgr -p show event All_Time format=Reason,NodeName,Start,State >reordered
  sacctmgr show event >columns
  sacct -a -X -D -P -S 1970-01-02 --format=JobID,JobName,User,State,End,NodeList >jobs.txt
  for list in parsable reordered columns; do
    ueguard import --db "$list.db" "$list"
    [ "$(ueguard events --db "$list.db" --csv | tail -n +2 | cut -d, -f2,3,10)" = 'n1,failure,Not responding' ]
  done
  # This Slurm has no FailedNode.
  run -0 ueguard import --db jobs.db jobs.txt
  has "$output" '0 events added' FailedNode
}

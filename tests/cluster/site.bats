#!/usr/bin/env bats
# docs/admin.md, step by step, on a cluster that is set up as a real site's is. Slurm's parts are real;
# the GPUs, the kernel's messages and the older deaths are made up.
# shellcheck disable=SC2016
load accounting

# as_documented START: runs the first line of docs/admin.md that starts so, with this site's names.
as_documented() {
  local line
  line=$(awk -v start="$1" 'index($0, start) == 1 { print; exit }' "$ROOT/docs/admin.md")
  [[ -n $line ]] || { echo "docs/admin.md has no line that starts with $1" >&2 && return 1; }
  line=${line//\/var\/log\/nodes/old-logs} line=${line//cn0417/n2} line=${line//CPU1_DIMM_A2/\'$DIMM\'}
  eval "$line"
}

# The nodes n1 to n4 run on the hosts cn1 to cn4, under two switches. n3 and n4 have GPUs.
write_site_files() {
  local i port
  port=$(sed -n 's/^SlurmctldPort=//p' slurm.conf)
  for i in 1 2 3 4; do
    echo "NodeName=n$i NodeHostname=cn$i NodeAddr=127.0.0.1 Port=$((port + i))$( ((i < 3)) || echo ' Gres=gpu:a100:2')"
  done >nodes
  sed -i -e '/^NodeName=n/{r nodes' -e 'd}' slurm.conf
  printf 'NodeName=n[3-4] Name=gpu Type=a100 File=%s\n' /dev/null /dev/zero >gres.conf
  printf '%s\n' 'SwitchName=left Nodes=n[1-2]' 'SwitchName=right Nodes=n[3-4]' \
    'SwitchName=top Switches=left,right' >topology.conf
  cat >job_submit.lua <<'END'
function slurm_job_submit(job_desc)
  if job_desc.name == "climate" then job_desc.admin_comment = "site ueguard:{defaults,cost=1s}" end
  return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
END
}

all_idle() {
  [[ $(sinfo -h -o %T) == idle ]]
}

# login_submit [SBATCH OPTION...]: from a host that has no slurm.conf.
login_submit() {
  cluster login sbatch --parsable "$@"
}

start_site() {
  start_cluster --no-plugins --configless --prepare "$(declare -f write_site_files); write_site_files" \
    --slurm GresTypes=gpu --slurm TopologyPlugin=topology/tree --slurm JobSubmitPlugins=lua \
    --ueguard '[engine]' --ueguard 'interval = 250ms'
  start_slurmdbd PreemptType=preempt/qos PreemptMode=REQUEUE AccountingStorageTRES=gres/gpu
  eventually sacctmgr -i add account lab
  sacctmgr -i add qos low GraceTime=60
  sacctmgr -i add qos high Preempt=low Priority=10
  sacctmgr -i add user "$(id -un)" Account=lab QOS=normal,low,high
  scontrol reconfigure
  eventually all_idle
}

# A few jobs, one of which loses its node, and the hosts' kernel logs. A backtest repeats the jobs until
# they cover the logs, so those are short.
live_without_ueguard() {
  local job i
  login_submit -N 4 --wrap 'sleep 2'
  login_submit --gres=gpu:2 --wrap 'sleep 2'
  job=$(login_submit -w n1 --no-requeue --wrap 'sleep 600')
  eventually job_is "$job" RUNNING
  cluster fail n1
  eventually shows NODE_FAIL sacct -a -X -P
  cluster revive n1
  eventually queue_is_empty
  mkdir old-logs
  for i in 1 2 3 4; do edac_line "cn$i" CE "$((50 - 10 * i)) minutes ago"; done >old-logs/messages
}

see_what_it_would_have_saved() {
  as_documented 'ueguard import --db trial.db /var'
  as_documented 'sacctmgr -P show event All_Time | ueguard import --db'
  as_documented 'sacct '
  has "$(<jobs.txt)" 'n[1-4]'
  as_documented 'ueguard backtest'
  # The jobs and the death name the node as Slurm does, and the errors name its host.
  has "$(<backtest.html)" 'on the nodes that they name'
  has "$(ueguard events --db trial.db --csv --kind failure)" ',cn1,failure,'
}

observe() {
  local engine i
  as_documented 'ueguard import /var'
  as_documented 'sacctmgr -P show event All_Time | ueguard import -  '
  run as_documented 'ueguard train'
  has "$output" starter
  for i in 1 2 3 4; do echo "$(date -u +%FT%TZ) cn$i kernel: eth0: link up"; done >log/kernel.log
  start_part by-hand ueguard run
  eventually shows '4 of 4 nodes have a live feed' ueguard doctor
  has "$(ueguard explain n2)" 'on CPU nodes'
  has "$(ueguard explain cn3)" 'node n3:' 'on GPU nodes' 'GPU UE'
  read -r _ engine _ <sessions/by-hand
  kill "$engine"
  eventually shows 'engine  not running' ueguard status
}

enable_plugins() {
  sed -i -e 's/^JobSubmitPlugins=lua/&,ueguard/' -e '/^NodeName=n1/i NodeName=DEFAULT Features=ue_any,ue_fair,ue_ok' slurm.conf
  # As Debian's does; the nodes would never get the included file.
  echo 'optional ueguard.so' >included.conf
  echo "include $PWD/included.conf" >plugstack.conf
  cluster restart
  eventually shows 'other hosts are sent only' ueguard doctor
  mv included.conf plugstack.conf
  cluster restart
  scontrol reconfigure
  eventually grep -q '^optional ueguard.so' spool/n2/conf-cache/plugstack.conf
  eventually all_idle
  eventually ueguard doctor
  lacks "$(ueguard doctor)" 'other hosts are sent only'
}

steer_and_drain() {
  local job
  eventually shows preemption cluster_says_of_steering
  printf '#!/bin/sh\necho "$1" >>%s/checked; test -e %s/healthy\n' "$PWD" "$PWD" >check
  chmod +x check
  printf '%s\n' '[steer]' 'waive = preemption' '[drain]' 'mode = act' 'max_nodes = 2' "check = $PWD/check" \
    '[checkpoint]' 'min_interval = 1s' '[policy]' 'time_scale = 600' >>ueguard.conf
  eventually is_steering
  job=$(login_submit --hold -N 2 --switches=1 --gres=gpu:1 --ue-avoid --wrap true)
  has "$(job_field "$job" Feature)" ue_any
  scontrol release "$job"
  eventually job_is "$job" COMPLETED
  [[ $(job_field "$job" NodeList) == 'n[3-4]' ]]
}

cluster_says_of_steering() {
  cluster login sbatch --hold --ue-avoid --job-name=probe --wrap true 2>&1
  scancel --name=probe
}

# rest_submit SCRIPT JSON: through slurmrestd, which with no address serves its standard input.
rest_submit() {
  local body
  body=$(python3 -c 'import json, os, sys
print(json.dumps({"script": sys.argv[1], "job": {"environment": dict(os.environ),
    "current_working_directory": os.getcwd(), **json.loads(sys.argv[2])}}))' "$@")
  printf 'POST /slurm/v0.0.38/job/submit HTTP/1.1\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s' \
    "${#body}" "$body" | SLURMRESTD_SECURITY=disable_user_check,disable_unshare_sysv,disable_unshare_files \
    "$BUILD/restd/usr/sbin/slurmrestd" -a rest_auth/local -s v0.0.38 | sed -n 's/.*"job_id": \([0-9]*\).*/\1/p'
}

a_preempted_job_saves_and_goes_on() {
  local job
  mkdir sum && cd sum || return
  job=$(rest_submit "#!/bin/bash
ueguard protect --continue -- $ROOT/tests/apps/sum" "{\"qos\": \"low\", \"standard_output\": \"$PWD/low.out\", \"open_mode\": \"append\"}")
  eventually test -e waiting
  login_submit --qos=high -N 4 --wrap true
  eventually grep -q 'the job is preempted' low.out
  eventually job_is "$job" PENDING
  touch go
  eventually shows 'Reason=BeginTime' scontrol show job "$job"
  scontrol update "JobId=$job" StartTime=now+1
  eventually job_is "$job" COMPLETED
  has "$(<low.out)" 'from step 30' 'the sum is 73810'
  cd ..
}

a_ue_brings_a_checkpoint_a_drain_and_a_repair() {
  local job
  job=$(login_submit -J climate -w n2 --ue-checkpoint=USR1 --wrap "srun $ROOT/tests/apps/listen heard")
  eventually test -s heard
  has "$(job_field "$job" admin_comment)" 'site ueguard:{checkpoint=USR1,cost=1s'
  log_error cn2 UE
  eventually drained_are n2
  eventually grep -q USR1 heard
  has_decided checkpoint --job "$job"
  # A login node has no store.
  printf '[store]\ndatabase = /nonexistent/ueguard.db\n' >login.conf
  has "$(UEGUARD_CONF=$PWD/login.conf cluster login ueguard explain "$job")" "job $job" USR1
  cancel_jobs
  eventually shows 'ueguard: uncorrected memory error' sacctmgr -P show event nodes=n2

  has "$(as_documented 'ueguard explain')" 'drained after a UE' "$DIMM"
  as_documented 'ueguard replaced'
  as_documented 'scontrol update'
  eventually has_decided resumed --node n2
  eventually all_idle
}

a_gpu_fault_drains_its_node() {
  echo "$(date -u +%FT%TZ) cn3 kernel: NVRM: Xid (PCI:0000:3b:00): 48, pid=4410, name=python3, An uncorrectable double bit error (DBE) has been detected on GPU." >>log/kernel.log
  eventually drained_are n3
  scontrol update NodeName=n3 State=RESUME
  eventually all_idle
}

a_prediction_drains_and_the_check_gives_back() {
  import_deaths
  configure policy time_scale 3600000
  login_submit -N 4 --wrap 'sleep 600'
  keeps_dying n4
  eventually shows 'ueguard: failure risk' node_field n4 Reason
  configure drain max_per_hour 0
  cancel_jobs
  ueguard forget --node n4 --kind failure
  eventually has_decided check-failed --node n4
  has "$(drained_nodes)" n4
  touch healthy
  eventually has_decided undrain --node n4
  lacks "$(drained_nodes)" n4
}

report() {
  as_documented 'ueguard report --since'
  has "$(<quarter.html)" '<html' PCI:0000:3b:00
  # The DIMM has been replaced, and the GPU only reset.
  as_documented 'ueguard report --table replacements'
  has "$(<replace.csv)" cn3,PCI:0000:3b:00
  lacks "$(<replace.csv)" "$DIMM"
  has "$(ueguard report --table causes --csv)" dram,1,1, gpu,1,1,
  has "$(ueguard report --table losses --csv)" dram,n2,cn2, ,climate,
  ueguard report --table savings --csv | grep -E '^idle in drains after a UE,,-[0-9]'
}

@test "a site goes from sacct through a backtest to a checkpoint, a drain, a repair and the report" {
  needs_slurmdbd
  ((EUID == 0)) && unshare --mount true || skip 'configless nodes need root, for mounts of their own'
  export PATIENCE=${PATIENCE:-120}
  start_site
  live_without_ueguard
  see_what_it_would_have_saved
  observe
  enable_plugins
  steer_and_drain
  a_preempted_job_saves_and_goes_on
  a_ue_brings_a_checkpoint_a_drain_and_a_repair
  a_gpu_fault_drains_its_node
  a_prediction_drains_and_the_check_gives_back
  report
}

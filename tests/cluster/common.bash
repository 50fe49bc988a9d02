# Loaded by every cluster test file. A file starts its own cluster in setup_file, or a test in its
# body, with start_cluster; the teardowns here stop it.
# shellcheck source=../cli/common.bash
source "${BASH_SOURCE[0]%/*}/../cli/common.bash"
# bats loads this file again for each test, after setup_file has started the cluster.
if [[ -n ${CLUSTER_ENVIRONMENT-} ]]; then eval "$CLUSTER_ENVIRONMENT"; fi
# The tests of one file share a cluster, so only files run side by side.
export BATS_NO_PARALLELIZE_WITHIN_FILE=true

DIMM='CPU_SrcID#0_MC#0_Chan#1_DIMM#0'

cluster() {
  "$ROOT/tools/cluster" "$@"
}

# start_cluster [OPTION...]: see tools/cluster --help. Its folder, $UEGUARD_CLUSTER, is also the
# working directory of each test.
start_cluster() {
  CLUSTER_ENVIRONMENT=$(cluster start "$@") || return
  export CLUSTER_ENVIRONMENT CLUSTER_OWNER=${BATS_TEST_NAME:-file}
  eval "$CLUSTER_ENVIRONMENT"
  cd "$UEGUARD_CLUSTER" || return
}

stop_cluster() {
  [[ -n ${CLUSTER_ENVIRONMENT-} ]] || return 0
  unset CLUSTER_ENVIRONMENT
  cd / && cluster stop
}

setup() {
  if [[ -n ${CLUSTER_ENVIRONMENT-} ]]; then cd "$UEGUARD_CLUSTER" || return; fi
}

# bats shows what this prints only when the test has failed.
teardown() {
  [[ -n ${CLUSTER_ENVIRONMENT-} ]] || return 0
  tail -n 25 "$UEGUARD_CLUSTER/slurmctld.log"
  if [[ $CLUSTER_OWNER == file ]]; then cancel_jobs; else stop_cluster; fi
}

teardown_file() {
  stop_cluster
}

# eventually COMMAND...: until COMMAND succeeds, for at most $PATIENCE seconds.
eventually() {
  local deadline=$((SECONDS + ${PATIENCE:-40}))
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then
      echo "never came true: $*" >&2
      "$@"
      return
    fi
    sleep 0.1
  done
}

# shows PART COMMAND...: COMMAND prints PART.
shows() {
  has "$("${@:2}")" "$1"
}

# logged PART: slurmctld's log holds PART.
logged() {
  grep -qF -- "$1" "$UEGUARD_CLUSTER/slurmctld.log"
}

# submit [SBATCH OPTION...]: prints the job's id.
submit() {
  sbatch --parsable "$@"
}

# job_field JOB FIELD, node_field NODE FIELD: a field by its name in squeue's or sinfo's --Format.
job_field() {
  squeue -h -t all -j "$1" -O "$2:0" | sed 's/ *$//'
}

node_field() {
  sinfo -h -N -n "$1" -O "$2:1000" | sed 's/ *$//;q'
}

# job_is JOB STATE
job_is() {
  local state
  state=$(job_field "$1" State)
  [[ $state == "$2" ]] || { echo "job $1 is $state" >&2 && return 1; }
}

queue_is_empty() {
  local jobs
  jobs=$(squeue -h) && [[ -z $jobs ]]
}

cancel_jobs() {
  scancel --me
  eventually queue_is_empty
}

# The process id of the engine that slurmctld started last.
engine_pid() {
  sed -n 's/.*ueguard: started the engine, .* as process //p' "$UEGUARD_CLUSTER/slurmctld.log" | tail -n 1
}

# Whether job_submit/ueguard has heard from an engine that lets it steer.
is_steering() {
  local answer
  answer=$(sbatch --hold --ue-avoid --job-name=probe --wrap true 2>&1) || return
  scancel --name=probe
  lacks "$answer" 'not steered'
}

# edac_line NODE CE|UE [DATE [ROW [LABEL]]]: what rsyslog writes for one error.
edac_line() {
  printf '%s %s kernel: EDAC MC0: 1 %s memory read error on %s (channel:1 slot:0 page:0x%x offset:0x0 grain:32 -  PhysicalRankId:0x1 Row:0x%x Column:0x%x Bank:0x1 BankGroup:0x2)\n' \
    "$(date -u -d "${3:-now}" +%FT%TZ)" "$1" "$2" "${5:-$DIMM}" "$RANDOM" "${4:-7}" $((RANDOM % 128 * 8))
}

# log_error NODE CE|UE [...]: appends that line to the node's source.
log_error() {
  edac_line "$@" >>"$UEGUARD_CLUSTER/log/$1.log"
}

# put_at_risk NODE...: the kernel reports a UE on each, and the engine has seen it.
put_at_risk() {
  local node
  for node in "$@"; do edac_line "$node" UE; done >>"$UEGUARD_CLUSTER/log/kernel.log"
  for node in "$@"; do eventually shows ue_risk node_field "$node" features_act; done
}

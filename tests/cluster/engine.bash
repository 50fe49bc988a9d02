# For the tests of the engine: a cluster with settings of their choosing, and what it has decided.
# shellcheck source=common.bash
source "${BASH_SOURCE[0]%/*}/common.bash"

# start_guarded [SECTION.KEY=VALUE | CLUSTER OPTION...]: a cluster whose engine reviews it often.
start_guarded() {
  local options=(--ueguard '[engine]' --ueguard 'interval = 250ms')
  while (($#)); do
    if [[ $1 =~ ^([a-z]+)\.([a-z_]+=.*)$ ]]; then
      options+=(--ueguard "[${BASH_REMATCH[1]}]" --ueguard "${BASH_REMATCH[2]}")
    else
      options+=("$1")
    fi
    shift
  done
  start_cluster "${options[@]}"
  configure metrics file "$UEGUARD_CLUSTER/ueguard.prom"
  eventually test -s ueguard.prom
}

# configure SECTION KEY VALUE: changes one key of the running cluster's ueguard.conf.
configure() {
  local conf=$UEGUARD_CLUSTER/ueguard.conf
  { awk -v section="[$1]" -v key="$2" '/^\[/ { here = $0 == section }
      !(here && $0 ~ "^" key " *=")' "$conf" && printf '[%s]\n%s = %s\n' "$@"; } >"$conf.new"
  mv "$conf.new" "$conf"
}

# decided ACTION [OPTION...]: how many such decisions the store has.
decided() {
  ueguard decisions --csv "${@:2}" | awk -F, -v action="$1" '$2 == action { n++ } END { print n + 0 }'
}

has_decided() {
  (($(decided "$@") > 0))
}

drained_nodes() {
  sinfo -h -N -t drain -o %N | sort -u | xargs
}

drained_are() {
  [[ $(drained_nodes) == "$1" ]] || { echo "drained: $(drained_nodes)" >&2 && return 1; }
}

# reviewed: waits until the engine has judged the cluster anew with all that has been logged, after
# which a test can say that it did nothing. Each review rewrites the metrics file.
reviewed() {
  for _ in 1 2 3 4 5; do
    rm -f "$UEGUARD_CLUSTER/ueguard.prom"
    eventually test -s "$UEGUARD_CLUSTER/ueguard.prom"
  done
}

accepts_jobs() {
  local job
  job=$(submit --ue-checkpoint=USR1 --ue-avoid --wrap true)
  eventually job_is "$job" COMPLETED
}

# counted NODE N: the store has N errors of that node.
counted() {
  local sum
  sum=$(ueguard events --csv --node "$1" | awk -F, 'NR > 1 && $3 != "boot" { n += $4 } END { print n + 0 }')
  ((sum == $2)) || { echo "$1 has $sum errors" >&2 && return 1; }
}

# died NODE MINUTES...: rows for `ueguard import`, of deaths so many minutes ago.
died() {
  local minutes
  for minutes in "${@:2}"; do printf '%(%FT%T%z)T,%s,failure\n' $((EPOCHSECONDS - minutes * 60)) "$1"; done
}

# import_deaths: a made-up half year in which 40 nodes, since removed, each died four times within
# two days. From then on a node's deaths can drain it.
import_deaths() {
  local i
  {
    echo time,node,kind
    for i in {1..40}; do died "old$i" $((i * 6500 + 2400)) $((i * 6500 + 1800)) $((i * 6500 + 1200)) $((i * 6500)); done
  } | ueguard import -
}

# keeps_dying nN: it has died twice in the last day, at other times than the other nodes.
keeps_dying() {
  { echo time,node,kind && died "$1" $((${1#n} * 10 + 700)) $((${1#n} * 10 + 100)); } | ueguard import -
}

# saver.sh: a job that notes each request in NAME.saves, and reports it.
write_saver() {
  cat >saver.sh <<'END'
#!/bin/bash
trap 'date +%s >>"$SLURM_JOB_NAME.saves"; [[ -n ${SILENT-} ]] || ueguard checkpointed' USR1
touch "$SLURM_JOB_NAME.ready"
while :; do sleep 0.1; done
END
}

# start_acting [OPTION...]: the state that a fault must not disturb. After a UE, n4 is drained and
# its job has been asked to checkpoint. The job's cost outlasts the test, so no second request is due.
start_acting() {
  start_guarded drain.mode=act drain.max_nodes=4 drain.max_per_partition=4 drain.breaker=100 \
    policy.time_scale=36000 checkpoint.min_interval=1s "$@"
  write_saver
  ASKED=$(SILENT=1 submit -J asked -w n4 --ue-checkpoint=B:USR1 --ue-cost=50min saver.sh)
  eventually test -e asked.ready
  log_error n4 UE
  eventually drained_are n4
  eventually test -s asked.saves
}

# recovered NODE...: since start_acting, these have had one UE each. Every UE is counted once and has
# drained its node once, the job was asked once, and ueguard still knows the drains as its own.
recovered() {
  local node
  eventually drained_are "${*:+$* }n4"
  accepts_jobs
  reviewed
  for node in "$@" n4; do
    counted "$node" 1
    [[ $(cat "$UEGUARD_CLUSTER"/*.log | grep -c "node $node reason set to: ueguard") == 1 ]]
  done
  job_is "$ASKED" RUNNING
  [[ $(wc -l <asked.saves) == 1 ]]
  ueguard release
  drained_are ''
}

# For the tests of the engine: a cluster with settings of their choosing, and the kernel's lines.
# shellcheck source=common.bash
source "${BASH_SOURCE[0]%/*}/common.bash"

DIMM='CPU_SrcID#0_MC#0_Chan#1_DIMM#0'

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

# edac_line NODE CE|UE [DATE [ROW [LABEL]]]: what rsyslog writes for one error.
edac_line() {
  printf '%s %s kernel: EDAC MC0: 1 %s memory read error on %s (channel:1 slot:0 page:0x%x offset:0x0 grain:32 -  PhysicalRankId:0x1 Row:0x%x Column:0x%x Bank:0x1 BankGroup:0x2)\n' \
    "$(date -u -d "${3:-now}" +%FT%TZ)" "$1" "$2" "${5:-$DIMM}" "$RANDOM" "${4:-7}" $((RANDOM % 128 * 8))
}

# log_error NODE CE|UE [...]: appends that line to the node's source.
log_error() {
  edac_line "$@" >>"$UEGUARD_CLUSTER/log/$1.log"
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

# saver.sh: a job that notes each request in NAME.saves, and reports it.
write_saver() {
  cat >saver.sh <<'END'
#!/bin/bash
trap 'date +%s >>"$SLURM_JOB_NAME.saves"; [[ -n ${SILENT-} ]] || ueguard checkpointed' USR1
touch "$SLURM_JOB_NAME.ready"
while :; do sleep 0.1; done
END
}

#!/usr/bin/env bats
# Drains on a prediction. The history is simulated.
load engine

# fail_dimm NODE [DATE]: corrected errors all over one bank.
fail_dimm() {
  local row
  for row in {1..40}; do edac_line "$1" CE "${2:-now}" $((row * 97)); done >"$1.lines"
  cat "$1.lines" >>"log/$1.log"
}

@test "only the site's own model drains, beside large jobs, and the drain ends when the risk does" {
  # Each second of the job puts 400 node-hours at stake.
  start_guarded drain.mode=act drain.max_nodes=2 policy.time_scale=360000
  job=$(submit -N 4 --wrap 'sleep 300')
  eventually job_is "$job" RUNNING
  fail_dimm n2
  eventually shows 'the starter model never drains' ueguard status
  drained_are ''

  # The engine retrains by itself.
  ueguard simulate --nodes 300 --days 365 --fault-scale 60 --ce-scale 0.05 --node-prefix old --csv |
    ueguard import -
  configure model retrain 2s
  PATIENCE=120 eventually logged 'training is done'
  configure model retrain never
  eventually drained_are n2
  [[ $(node_field n2 Reason) =~ ^'ueguard: UE risk '[0-9.]+"%/day on $DIMM exceeds "[0-9.e-]+%$ ]]
  has "$(ueguard explain n2)" 'drained on a prediction' 'at or above the threshold'
  lacks "$(ueguard decisions --node n2)" starter
  job_is "$job" RUNNING

  # An engine whose store lacks the evidence leaves the drain alone.
  mkdir elsewhere
  cp ueguard.conf with-evidence.conf
  sed 's|/store/|/elsewhere/|; s|/log/|/elsewhere/|' with-evidence.conf >next.conf && mv next.conf ueguard.conf
  eventually test -e elsewhere/ueguard.db
  reviewed
  drained_are n2

  mv with-evidence.conf ueguard.conf
  ueguard replaced n2 "$DIMM"
  eventually drained_are ''
  reviewed
  [[ $(decided drain --node n2) == 1 && $(decided undrain --node n2) == 1 ]]

  # A UE on a node that a prediction drained keeps it drained for the admin.
  fail_dimm n3
  eventually drained_are n3
  log_error n3 UE
  eventually has_decided keep-drained
  ueguard replaced n3 "$DIMM"
  reviewed
  drained_are n3
}

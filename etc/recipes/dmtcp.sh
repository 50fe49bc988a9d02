# shellcheck shell=bash
# dmtcp.sh RECORD COMMAND...: runs COMMAND under DMTCP, or resumes it, and saves it on each request.
# Each save goes to a new folder, RECORD/images.N, so a failure during one leaves the last whole.
record=$(realpath "$1")
shift
shopt -s nullglob
export DMTCP_COORD_HOST=127.0.0.1 DMTCP_COORD_PORT DMTCP_TMPDIR=$record/tmp DMTCP_GZIP=0
generation=$(find "$record" -maxdepth 1 -name 'images.*' | sed 's/.*\.//' | sort -n | tail -n 1)

is_running() {
  kill -0 "$1" 2>/dev/null
}

# An image names the files beside it by their path, so DMTCP always works in RECORD/current.
save() {
  local images unfinished
  [[ $(dmtcp_command --status) == *RUNNING=yes* ]] || return
  rm -rf "$record"/current/* "$record/new" && dmtcp_command --bcheckpoint >/dev/null || return
  # dmtcp_command can return before the images have their final names.
  until images=("$record"/current/*.dmtcp) unfinished=("$record"/current/*.temp) &&
    ((${#images[@]} > 0 && ${#unfinished[@]} == 0)); do
    is_running "$program" || return
    sleep 0.1
  done
  sync "${images[@]}" && mkdir "$record/new" && mv "$record"/current/ckpt_* "$record/new" &&
    mv "$record/new" "$record/images.$((generation + 1))" || return
  rm -rf "$record/images.$((generation++))"
}

rm -rf "$record"/{port,current} && mkdir -p "$record"/{current,tmp} || exit
dmtcp_coordinator --quiet --quiet --coord-port 0 --port-file "$record/port" --ckptdir "$record/current" \
  </dev/null >/dev/null &
coordinator=$!
trap 'kill "$coordinator" 2>/dev/null' EXIT
until [[ -s $record/port ]]; do
  is_running "$coordinator" || exit
  sleep 0.05
done
DMTCP_COORD_PORT=$(<"$record/port")

if [[ -n $generation ]]; then
  cp -al "$record/images.$generation"/* "$record/current" || exit
  dmtcp_restart --join-coordinator --ckptdir "$record/current" "$record"/current/*.dmtcp <&0 &
else
  dmtcp_launch --join-coordinator --ckptdir "$record/current" "$@" <&0 &
fi
program=$!
for signal in HUP TERM USR1; do
  # shellcheck disable=SC2064
  trap "kill -$signal $program" $signal
done

while is_running "$program"; do
  if [[ -e $UEGUARD_REQUEST_FILE ]] && save; then rm -f "$UEGUARD_REQUEST_FILE"; fi
  sleep 0.5
done
wait "$program"

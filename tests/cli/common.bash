# Loaded by every bats file: puts the built ueguard first on PATH, away from any site's settings.
bats_require_minimum_version 1.5.0

ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
BUILD=${UEGUARD_BUILD:-$ROOT/build}
DATA=${UEGUARD_DATA:-$ROOT/../shared/data}
# tools/setup unpacks programs that Debian would start as services.
export ROOT BUILD DATA PATH="$BUILD:$PATH:$BUILD/unpacked/bin:$BUILD/unpacked/usr/bin"
export SLURM_CONF=${SLURM_CONF_UNDER_TEST:-/nonexistent/slurm.conf}
unset UEGUARD_CONF

# Skips the test, visibly, when the public data set is not here.
needs_data() {
  [[ -e $DATA/$1 ]] || skip "public data not found: $DATA/$1"
}

# has TEXT PART...: TEXT holds every PART.
has() {
  local text=$1 part
  for part in "${@:2}"; do
    [[ $text == *"$part"* ]] || { printf 'missing "%s" in:\n%s\n' "$part" "$text" >&2 && return 1; }
  done
}

# lacks TEXT PART...: TEXT holds no PART.
lacks() {
  local text=$1 part
  for part in "${@:2}"; do
    [[ $text != *"$part"* ]] || { printf 'unexpected "%s" in:\n%s\n' "$part" "$text" >&2 && return 1; }
  done
}

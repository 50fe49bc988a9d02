load fault

# Debian's NWChem, as one process and as two ranks.
ENERGY=(--result 'Total SCF energy' --tolerance 1e-6 --arena nwchem)
MPIRUN=(mpirun --oversubscribe --bind-to none --host localhost:2 --mca oob_tcp_if_include lo
  --mca plm isolated)
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1 \
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none \
  OMPI_MCA_osc=sm,pt2pt OPENBLAS_NUM_THREADS=1

is_wanted() {
  [[ ${UEGUARD_FULL-} == 1 && -z ${ASAN_OPTIONS-} ]]
}

make_decks() {
  for atoms in "$@"; do "$ROOT/tests/apps/make-deck" nwchem "$atoms" >"$atoms.nw"; done
}

setup_file() {
  is_wanted || return 0
  mkdir "$BATS_FILE_TMPDIR/study" && cd "$BATS_FILE_TMPDIR/study" || return
  make_decks 12 11
  OMPI_MCA_btl=self OMPI_MCA_osc=pt2pt OMPI_MCA_ess_singleton_isolated=1 on_loopback "$BUILD/ueguard" \
    fault inject "${ENERGY[@]}" --trials 100 --deck 12.nw --deck 11.nw -- nwchem.openmpi >../injected 2>&1
  ueguard fault learn --catch 30%
}

setup() {
  is_wanted || skip 'runs with tools/check --full, and with no sanitizer'
  mkdir "$BATS_TEST_TMPDIR/here" && cd "$BATS_TEST_TMPDIR/here" || return
  STUDY=$BATS_FILE_TMPDIR/study
}

# two_ranks DECK [OPTION...]: under the handler. The options are mpirun's, for rank 1.
two_ranks() {
  on_loopback "$BUILD/ueguard" fault run --model "$STUDY/faults.model" -- \
    "${MPIRUN[@]}" -n 1 nwchem.openmpi "$1" : -n 1 "${@:2}" nwchem.openmpi "$1"
}

@test "one process is forked, and the blocks of its arena are named" {
  has "$(<"$BATS_FILE_TMPDIR/injected")" '12.nw: 100 trials forked'
  has "$(sqlite3 "$STUDY/faults.db" "SELECT structure FROM trial WHERE outcome != 'innocuous'")" int2e
}

@test "two ranks give the energy of one process under the handler" {
  make_decks 12
  run -0 two_ranks 12.nw
  energy=$(sqlite3 "$STUDY/faults.db" "SELECT printf('%.5f', value) FROM result WHERE deck = 1 AND value < -1")
  [[ $(awk '/Total SCF energy/ { printf "%.5f", $NF }' <<<"$output") == "${energy:?}" ]]
  lacks "$output" 'passed nothing'
}

@test "a fault in one of two ranks that the model does not pass ends both, for recovery" {
  # The largest allocation is a table that lasts for the whole run, and is read at its end.
  drill=$(sqlite3 "$STUDY/faults.db" "SELECT structure || '@' || (SELECT max(cpu_seconds) * 0.7 FROM program)
    || 's' FROM trial GROUP BY structure ORDER BY count(*) DESC LIMIT 1")
  make_decks 15
  run -75 two_ranks 15.nw -x "UEGUARD_FAULT_DRILL=$drill"
  has "$output" "needs recovery: in ${drill%@*} of rank 1 on $(uname -n), the input is outside"
  soon nothing_runs_here
}

@test "a campaign strikes each of two ranks" {
  make_decks 5
  run -0 on_loopback "$BUILD/ueguard" fault inject "${ENERGY[@]}" --trials 8 --deck 5.nw -- \
    "${MPIRUN[@]}" -n 2 nwchem.openmpi
  has "$output" '0 trials forked, 8 re-run'
  [[ $(sqlite3 faults.db "SELECT DISTINCT rank FROM trial WHERE outcome != 'missed' ORDER BY 1") == $'0\n1' ]]
  has "$(sqlite3 faults.db 'SELECT outcome FROM trial')" innocuous
}

load common
load ../cli/fault

setup_file() {
  start_cluster --no-plugins --nodes 2
}

setup() {
  eval "$CLUSTER_ENVIRONMENT"
  # Slurm and the shell each have characters of their own.
  local folder="$UEGUARD_CLUSTER/it's 100% $BATS_TEST_NUMBER"
  mkdir "$folder" && cd "$folder" || return
  CAMPAIGN=(--trials 1 --at-calls --deck 1 --deck '2 or so' -- "$SUBJECT" plain)
}

@test "a job array gives the trials that one process does" {
  ueguard fault inject --db local.db "${CAMPAIGN[@]}"
  run -0 ueguard fault inject --slurm --tasks 2 --sbatch=--time=5 "${CAMPAIGN[@]}"
  has "$output" '2 or so'
  diff <(trials_in local.db) <(trials_in faults.db)
  [[ $(echo *) == 'faults.db local.db' ]]
}

@test "Slurm's complaints about slurm.conf are not taken for tasks that still run" {
  { cat "$SLURM_CONF" && echo ControlMachine=localhost; } >"$UEGUARD_CLUSTER/dated.conf"
  export SLURM_CONF=$UEGUARD_CLUSTER/dated.conf
  has "$(squeue 2>&1)" 'Ignoring ControlMachine'
  run -0 timeout 60 "$BUILD/ueguard" fault inject --slurm --tasks 1 "${CAMPAIGN[@]}"
  has "$output" '2 or so'
}

@test "the array of a command that was killed is merged by the next" {
  ueguard fault inject --slurm --tasks 2 --sbatch=--hold "${CAMPAIGN[@]}" 3>&- &
  eventually test -s faults.db.parts/job
  kill -KILL $!
  scontrol release "$(<faults.db.parts/job)"
  run -0 ueguard fault inject "${CAMPAIGN[@]}"
  has "$output" '1: 0 trials forked, 0 re-run, 96 already stored'
}

@test "ranks that srun starts on two nodes are told apart" {
  run -0 ueguard fault inject --fault transient --trials 1 --part 0/4 --deck 1 -- \
    srun -N2 "$SUBJECT" plain
  has "$output" ': 0 trials forked'
  [[ $(outcomes vital) == wrong && $(outcomes idle) == innocuous ]]
  [[ $(sqlite3 faults.db 'SELECT count(DISTINCT rank) FROM trial') == 2 ]]
}

@test "a refused array and a failed task say why" {
  run -1 ueguard fault inject --slurm --sbatch=--partition=absent "${CAMPAIGN[@]}"
  has "$output" 'cannot submit the job array' 'nvalid partition'
  run -1 ueguard fault inject --slurm --sbatch=--test-only "${CAMPAIGN[@]}"
  has "$output" 'no job id'
  run -1 ueguard fault inject --slurm --tasks 1 -- "$SUBJECT" fail 1
  has "$output" 'task 0 of the array did not finish' 'the deck is bad'
}

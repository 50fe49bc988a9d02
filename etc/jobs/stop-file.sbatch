#!/bin/bash
# For a program that saves and exits when a file appears. The job is then requeued, and resumes on
# other nodes, so the program's input must tell it to restart from what it saved.
#   sbatch stop-file.sbatch vasp_std
#   STOP_FILE=EXIT sbatch stop-file.sbatch cp2k.psmp -i run.inp
#SBATCH --ue-checkpoint=B:USR1
#SBATCH --ue-requeue
#SBATCH --ue-cost=5min

# VASP reads the line; CP2K and Quantum ESPRESSO (PREFIX.EXIT) only look for the file.
stop_file=${STOP_FILE:-STOPCAR}
requests=0
trap 'requests=$((requests + 1)); echo "LSTOP = .TRUE." >"$stop_file"' USR1

# A file left by the last run would stop this one at once.
rm -f "$stop_file"

# A trap waits for a command in the foreground, but interrupts "wait", which is then repeated.
srun "$@" &
while true; do
  seen=$requests
  wait $!
  status=$?
  ((requests == seen)) && break
done

if ((requests > 0 && status == 0)); then
  exec ueguard checkpointed --requeue
fi
exit "$status"

#!/bin/bash
# GROMACS saves only when told to stop. The job is then requeued, and resumes on other nodes.
#   sbatch gromacs.sbatch gmx mdrun -deffnm NAME
#SBATCH --ue-checkpoint=TERM
#SBATCH --ue-step=mdrun
#SBATCH --ue-requeue
#SBATCH --ue-cost=2min
set -o pipefail

# -cpi resumes from the checkpoint, if there is one.
messages=mdrun-$SLURM_JOB_ID.out
srun --job-name=mdrun "$@" -cpi 2>&1 | tee "$messages"
status=$?

# mdrun exits with 1 after a clean stop as after an error, which must not be requeued for ever.
if ((status != 0)) && grep -q 'Received the TERM signal' "$messages"; then
  exec ueguard checkpointed --requeue
fi
exit "$status"

#!/bin/bash
# For a program that saves on SIGUSR1 and goes on, and that starts from its last checkpoint.
#   sbatch plain.sbatch PROGRAM [ARGUMENT...]
#SBATCH --ue-checkpoint=USR1
#SBATCH --ue-cost=2min
#SBATCH --ue-avoid
# If a node fails after all, run again and keep the output so far.
#SBATCH --requeue
#SBATCH --open-mode=append

# The signal goes to srun's tasks, and not to this shell.
srun "$@"

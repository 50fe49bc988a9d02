#!/bin/bash
# OpenFOAM writes the current time step on request, and goes on. In the case's folder:
#   sbatch openfoam.sbatch SOLVER [-parallel]
# For a rerun to resume, system/controlDict needs "startFrom latestTime;".
#SBATCH --ue-checkpoint=USR1
#SBATCH --ue-cost=2min
#SBATCH --ue-step=solver
#SBATCH --ue-avoid
#SBATCH --requeue
#SBATCH --open-mode=append

# Debian's package keeps its files here; another installation's own set-up names its folder.
export WM_PROJECT_DIR=${WM_PROJECT_DIR:-/usr/share/openfoam}

srun --job-name=solver "$@" -opt-switch "writeNowSignal=$(kill -l USR1)"

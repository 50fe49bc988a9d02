/* The environment variables by which the plugins and libueguard pass on a job's options. */
#pragma once

/* The terms as a token, from sbatch, salloc or srun to job_submit/ueguard. */
#define UEGUARD_TERMS_VARIABLE "UEGUARD_TERMS"
/* The same in the job's environment, where Slurm puts it even under --export=NONE. For the steps
 * of a heterogeneous job it holds a token for each component. */
#define UEGUARD_JOB_TERMS_VARIABLE "SLURM_SPANK_" UEGUARD_TERMS_VARIABLE
/* For the job's programs: the number of its checkpoint signal, or several with spaces between. */
#define UEGUARD_SIGNAL_VARIABLE "UEGUARD_SIGNAL"

# Requests under proctrack/cgroup, with Slurm's daemons in a guest, which has cgroups to give.
load guest

# takes_requests v1|v2
takes_requests() {
  needs_guest
  [[ -d $BUILD/slurm/usr ]] || skip 'takes the Slurm that tools/setup unpacks'
  local slurm=$BUILD/slurm/usr libraries file options=()
  libraries=$(dirname "$(compgen -G "$slurm/lib/*/slurm-wlm")")
  export LD_LIBRARY_PATH=$libraries:$libraries/slurm-wlm
  for file in "$libraries" "$libraries"/slurm-wlm/{auth_munge,"cgroup_$1"}.so "$slurm"/sbin/{munged,slurmctld*,slurmd*,slurmstepd*} \
    "$slurm"/bin/{sbatch,srun,sinfo,squeue,scancel} "$BUILD"/stage/usr/local/{bin/ueguard,share/ueguard,lib/slurm/*.so} \
    /bin/bash /usr/bin/{env,bash} /usr/share/zoneinfo/{UTC,Etc/UTC} /etc/localtime "$ROOT"/tests/{apps/{listen,sum},guest/cgroup-cluster}; do
    options+=(--add "$file")
  done
  cd "$BATS_TEST_TMPDIR" || return
  run in_guest "${options[@]}" --memory 1024 --out out <<END
export SLURM=$slurm APPS=$ROOT/tests/apps LD_LIBRARY_PATH=$LD_LIBRARY_PATH PATH=\$PATH:$slurm/bin:$BUILD/stage/usr/local/bin
export PATIENCE=${PATIENCE-} PLUGINS=$libraries/slurm-wlm:$BUILD/stage/usr/local/lib/slurm
$ROOT/tests/guest/cgroup-cluster $1
END
  echo "$output"
  tail -n 20 "out/$1"/*.{log,out} || true
  ((status == 0))
  has "$(<"out/$1/cgroups")" /job_1/step_
  has "$(<"out/$1/decided")" checkpoint
  has "$(<"out/$1/heard")" USR1
  has "$(<"out/$1/steps")" sleep listen
  has "$(<"out/$1/protect.out")" 'request 1: saved' 'the sum is 73810'
}

@test "with cgroups of version 1, a request reaches a task through the relay and through protect" {
  takes_requests v1
}

@test "with cgroups of version 2, a request reaches a task through the relay and through protect" {
  takes_requests v2
}

#!/usr/bin/env bats
# What `make install` leaves, and the private cluster's own promises.
# shellcheck disable=SC2016
load common

# make_in FOLDER TARGET [VARIABLE=VALUE...]
make_in() {
  make -s -C "$BUILD" "${@:2}" DESTDIR="$1" >/dev/null
}

# plugin_folder BUILD [VARIABLE=VALUE]
plugin_folder() {
  make -s -C "$1" --no-print-directory --eval 'show: ; @echo $(slurmplugindir)' show "${@:2}"
}

@test "the plugins go to LIBDIR/slurm" {
  ! grep -q '^  \$ .*--with-slurm-plugindir\|^  \$ .*--libdir' "$BUILD/config.log" || skip 'configured otherwise'
  [[ $(plugin_folder "$BUILD" prefix=/opt/ue) == /opt/ue/lib/slurm ]]
}

@test "--with-slurm-plugindir names another folder" {
  [[ ${UEGUARD_FULL-} == 1 ]] || skip 'runs with tools/check --full'
  cd "$BATS_TEST_TMPDIR"
  "$ROOT/configure" --quiet --disable-dependency-tracking --with-slurm-plugindir=/opt/plugins
  [[ $(plugin_folder .) == /opt/plugins ]]
}

@test "the plugin folder holds three plugins, which export only what Slurm looks for" {
  cd "$BUILD/stage-plugins"
  [[ $(echo *) == 'job_submit_ueguard.so node_features_ueguard.so ueguard.so' ]]
  symbols=$(nm -D --defined-only --format=just-symbols ./*.so)
  run -1 grep -vE '^(|plugin_.*|init|fini|job_(submit|modify)|node_features_p_.*|(slurm_)?spank_.*)$' <<<"$symbols"
  lacks "$(readelf -d ./*.so)" sqlite dlib libslurm RUNPATH RPATH
}

@test "an installed tree runs wherever it is put, from the example snippets, and uninstalls" {
  tree=$BATS_TEST_TMPDIR/moved
  make_in "$BATS_TEST_TMPDIR/tree" install
  mv "$BATS_TEST_TMPDIR/tree" "$tree"
  ln -s "$(dirname "$(find "$tree" -name ueguard.so)")" "$BATS_TEST_TMPDIR/stage-plugins"
  ln -s "$BUILD/slurm" "$BATS_TEST_TMPDIR/slurm"
  UEGUARD_BUILD=$BATS_TEST_TMPDIR start_cluster --no-plugins --slurm "$(<"$(find "$tree" -name slurm.conf.snippet)")"
  cp "$(find "$tree" -name plugstack.conf.snippet)" plugstack.conf
  eventually is_steering
  put_at_risk n1
  [[ $(srun --ue-checkpoint=USR1 --ue-avoid printenv SLURMD_NODENAME) == n2 ]]
  for pid in "$(engine_pid)" "$(<slurmctld.pid)"; do
    has "$(<"/proc/$pid/maps")" "$tree/"
    lacks "$(grep -vF "$BUILD/slurm/" "/proc/$pid/maps")" "$ROOT/" "$BUILD/"
  done
  stop_cluster
  make_in "$tree" uninstall
  [[ -z $(find "$tree" ! -type d) ]]
}

@test "the private cluster listens on loopback only" {
  start_cluster
  for file in slurmctld.pid n?.pid; do
    addresses=$(ss -Hltnp | awk -v pid="pid=$(<"$file")," 'index($0, pid) { print $4 }')
    [[ $addresses =~ ^127\.0\.0\.1:[0-9]+$ ]]
  done
}

@test "Ctrl-C leaves nothing of the private cluster, not even a job that ignores signals" {
  cd "$BATS_TEST_TMPDIR"
  cat >script <<'END'
#!/bin/bash
echo "$UEGUARD_CLUSTER" >folder
cat "$UEGUARD_CLUSTER"/*.pid >pids
sbatch --wrap 'srun sh -c "trap \"\" TERM; echo \$\$ \$PPID >>pids; touch running; sleep 600"'
sleep 600
END
  setsid env --default-signal=INT "$ROOT/tools/cluster" run bash script 3>&- &
  eventually test -e running
  kill -INT -- -$!
  wait $! || status=$?
  [[ $status == 130 && ! -e $(<folder) ]]
  run -1 grep -v Z < <(ps -o state= -p "$(xargs <pids)")
}

@test "the private cluster can have 10,000 nodes, and returns its command's status" {
  run -7 cluster run --no-plugins --nodes 10000 --slurmds 0 \
    sh -c 'salloc --no-shell -N 9000 && squeue -h -o "%D %T" && exit 7'
  has "$output" '9000 RUNNING'
}

#!/usr/bin/env bats
# The Debian packages' life on a system with Debian's Slurm and nothing of the source tree, in order.
# It changes the system, so `tools/full installed` runs it in a throwaway one, beside the packages.
load ../cluster/engine

setup() {
  [[ -e /work/system && -e /work/tests/packages ]] || skip 'only for tools/full installed'
  unset SLURM_CONF
  PATH=/usr/sbin:/usr/bin
  cd /tmp || return
}

teardown() {
  tail -n 25 /var/log/slurm/slurmctld.log || true
}

as() {
  setpriv --reuid "$1" --regid "$(id -g "$1")" --clear-groups "${@:2}"
}

write_slurm_conf() {
  cat >/etc/slurm/slurm.conf <<END
ClusterName=packages
SlurmctldHost=localhost
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
SlurmctldLogFile=/var/log/slurm/slurmctld.log
ProctrackType=proctrack/pgid
MailProg=/bin/true
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1
PartitionName=p Nodes=ALL Default=YES
END
}

start_slurm() {
  slurmctld 3>&-
  slurmd -N n1 3>&-
  eventually shows UP scontrol ping
}

has_ended() {
  [[ ! -e /proc/$1 ]]
}

stop_slurm() {
  local pid
  for pid in "$(</run/slurmd.pid)" "$(</run/slurmctld.pid)"; do
    kill "$pid" && eventually has_ended "$pid"
  done
}

slurm_settings() {
  find /etc/slurm -type f -exec cksum {} +
}

@test "installing changes none of Slurm's settings, starts nothing, and makes the store's folder" {
  write_slurm_conf
  before=$(slurm_settings)
  apt-get install -y -qq --no-install-recommends /work/ueguard{,-node}_*.deb
  [[ $(slurm_settings) == "$before" ]]
  lacks "$(dpkg -L ueguard ueguard-node)" /etc/ systemd
  run -1 pgrep 'slurm|ueguard'
  [[ $(stat -c '%U %a' /var/lib/ueguard) == 'slurm 750' ]]
}

@test "with the example snippets and no PluginDir, slurmctld runs the engine as SlurmUser" {
  examples=/usr/share/doc/ueguard/examples
  site=$(</etc/slurm/slurm.conf)
  cat $examples/slurm.conf.snippet - >/etc/slurm/slurm.conf <<<"$site"
  cat $examples/plugstack.conf.snippet >>/etc/slurm/plugstack.conf
  printf '[drain]\nmode = act\nmax_per_partition = 100%%\n[policy]\ntime_scale = 3600\n' >/etc/slurm/ueguard.conf
  printf '[checkpoint]\nmin_interval = 2s\n[engine]\ninterval = 1s\n' >>/etc/slurm/ueguard.conf
  install -d /var/log/ueguard
  service munge start 3>&-
  start_slurm
  eventually shows 'is running' ueguard doctor
  pgrep -u slurm -x ueguard
  run ueguard doctor
  has "$output" 'job_submit_ueguard.so is built for Slurm 22.05' 'the SPANK plugin is enabled'
}

@test "after a UE, an ordinary user's job is asked to checkpoint and the node is drained" {
  write_saver
  job=$(as nobody sbatch --parsable -J mine --ue-checkpoint=B:USR1 saver.sh)
  eventually test -e mine.ready
  edac_line n1 UE >>/var/log/ueguard/n1.log
  eventually test -s mine.saves
  eventually shows 'ueguard:{saved=' job_field "$job" Comment
  eventually drained_are n1
  has "$(ueguard decisions --job "$job")" checkpoint starter
  [[ -z $(find /var/lib/ueguard ! -user slurm) ]]
  scancel "$job"
}

@test "the package is removed neither to suit Slurm's packages, nor while slurm.conf names its plugins" {
  run -100 apt-get remove -y slurm-wlm-basic-plugins
  has "$output" 'ueguard-node : Depends: slurm-wlm-basic-plugins'
  run -100 apt-get remove -y --allow-remove-essential ueguard
  has "$output" JobSubmitPlugins=ueguard 'would not start'
  [[ $(dpkg-query -W -f '${db:Status-Status}' ueguard) == installed ]]
}

@test "after release and a purge, queued jobs run and the store is kept" {
  job=$(as nobody sbatch --parsable -H --ue-avoid --ue-checkpoint=USR1 --wrap 'srun true')
  has "$(job_field "$job" Feature)" ue_ok
  ueguard release
  sed -i '/Plugins=ueguard/d; /Features=ue_any/d' /etc/slurm/slurm.conf
  rm /etc/slurm/plugstack.conf
  stop_slurm
  start_slurm
  apt-get purge -y -qq --allow-remove-essential ueguard ueguard-node
  scontrol release "$job"
  eventually job_is "$job" COMPLETED
  [[ -s /var/lib/ueguard/ueguard.db && ! -e /usr/bin/ueguard && ! -L /usr/bin/ueguard ]]
  stop_slurm
}

@test "the store's folder goes to the SlurmUser of slurm.conf" {
  rm -r /var/lib/ueguard
  sed -i 's/^SlurmUser=.*/#SlurmUser=slurm\nslurmuser = daemon # ours/' /etc/slurm/slurm.conf
  dpkg -i /work/ueguard{,-node}_*.deb
  [[ $(stat -c '%U %a' /var/lib/ueguard) == 'daemon 750' ]]
  apt-get purge -y -qq --allow-remove-essential ueguard ueguard-node
}

@test "the small package alone has no Dlib, model or store, and names the package that other commands need" {
  apt-get install -y -qq --no-install-recommends /work/ueguard-node_*.deb
  [[ ! -e /var/lib/ueguard && ! -e /usr/share/ueguard/starter.model ]]
  lacks "$(ldd /usr/bin/ueguard)" libdlib libhwy
  run -1 grep -c dlib /usr/bin/ueguard
  run -2 ueguard train
  has "$output" 'need the full package, ueguard'
}

@test "with the small package alone, a job is protected and checkpoints, and its owner sees it" {
  write_slurm_conf
  cp /usr/share/doc/ueguard/examples/plugstack.conf.snippet /etc/slurm/plugstack.conf
  start_slurm
  scontrol update NodeName=n1 State=RESUME || true
  has "$(sbatch --help)" --ue-checkpoint
  write_saver
  job=$(as nobody sbatch --parsable -J small --wrap 'exec ueguard protect --signal USR1 -- bash saver.sh')
  eventually test -e small.ready
  eventually as nobody ueguard request "$job"
  eventually test -s small.saves
  eventually shows 'saved=' job_field "$job" Comment
  has "$(as nobody ueguard status)" "$job"
  has "$(as nobody ueguard explain "$job")" "job $job"
  scancel "$job"
  stop_slurm
  apt-get purge -y -qq --allow-remove-essential ueguard-node
}

@test "the last release is upgraded while slurm.conf names its plugins, and its store opens" {
  apt-get install -y -qq --no-install-recommends /work/released/ueguard_*.deb
  printf 'JobSubmitPlugins=ueguard\nNodeFeaturesPlugins=ueguard\n' >>/etc/slurm/slurm.conf
  printf 'time,node,kind,dimm\n1772359200,cn7,ue,A1\n' | ueguard import -
  apt-get install -y -qq --no-install-recommends /work/ueguard{,-node}_*.deb
  [[ -z $(dpkg --verify ueguard ueguard-node) ]]
  [[ $(dpkg-query -W -f '${Version}' ueguard) == "$(dpkg-deb -f /work/ueguard_*.deb Version)" ]]
  has "$(ueguard events --csv)" cn7,ue
}

@test "a host without slurmctld then drops the full package, and keeps the command and its plugins" {
  # Debian's package of it cannot be removed while no controller runs.
  rm /usr/sbin/slurmctld*
  apt-get remove -y -qq --allow-remove-essential ueguard
  [[ $(readlink /usr/bin/ueguard) == ueguard-node ]]
  ueguard protect -- true
  run -100 apt-get remove -y --allow-remove-essential ueguard-node
  has "$output" NodeFeaturesPlugins=ueguard 'would not start'
}

@test "a program builds with libueguard-dev alone, and runs" {
  apt-get install -y -qq --no-install-recommends /work/libueguard*.deb gcc libc6-dev pkgconf
  [[ $(dpkg-query -W -f '${Depends}' libueguard0) =~ ^libc6[^,]*$ ]]
  printf '#include <ueguard.h>\nint main(void) { return ueguard_checkpoint_requested(); }\n' >app.c
  # shellcheck disable=SC2046
  gcc app.c $(pkgconf --cflags --libs ueguard) -o app
  ./app
}

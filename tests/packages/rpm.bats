#!/usr/bin/env bats
# The RPM packages' files and scripts, in order. It changes the system, so `tools/full rpm` runs it in
# a throwaway one. That is a Debian, where rpm knows of no dependency.
load ../cli/common

setup() {
  [[ -e /work/system && -e /work/RPMS ]] || skip 'only for tools/full rpm'
}

@test "on a node, ueguard is the small command, and there is no model" {
  rpm --install --nodeps /work/RPMS/*/ueguard-node-[0-9]*.rpm
  [[ $(readlink /usr/bin/ueguard) == ueguard-node ]]
  has "$(rpm -ql ueguard-node)" slurm/ueguard.so ueguard-preload.so recipes/gromacs.conf
  lacks "$(rpm -ql --requires ueguard-node)" starter.model job_submit_ueguard.so libdlib libhwy
  [[ ! -e /var/lib/ueguard ]]
}

@test "the full package brings the full command and the store's folder, and keeps them through an upgrade" {
  useradd slurm
  rpm --install --nodeps /work/RPMS/*/ueguard-[0-9]*.rpm
  rpm --upgrade --replacepkgs --nodeps /work/RPMS/*/ueguard-{node-,}[0-9]*.rpm
  [[ -x /usr/bin/ueguard && ! -L /usr/bin/ueguard ]]
  [[ $(stat -c '%U %a' /var/lib/ueguard) == 'slurm 750' ]]
}

@test "while slurm.conf names the plugin, the full package leaves a node but not a controller" {
  mkdir -p /etc/slurm
  printf 'JobSubmitPlugins=lua,ueguard\nNodeFeaturesPlugins=ueguard\n' >/etc/slurm/slurm.conf
  ln -s /bin/true /usr/sbin/slurmctld
  run ! rpm --erase --nodeps ueguard
  has "$output" JobSubmitPlugins=lua,ueguard 'would not start'
  rm /usr/sbin/slurmctld
  rpm --erase --nodeps ueguard
  [[ $(readlink /usr/bin/ueguard) == ueguard-node ]]
}

@test "the small package goes once slurm.conf does not name its plugin, and takes the link along" {
  run ! rpm --erase --nodeps ueguard-node
  has "$output" NodeFeaturesPlugins=ueguard 'would not start'
  rm /etc/slurm/slurm.conf
  rpm --erase --nodeps ueguard-node
  [[ ! -L /usr/bin/ueguard ]]
}

# shellcheck shell=sh
# Before removal: slurmctld and slurmd do not start without a plugin that slurm.conf names. $key is
# the setting that names the package's plugin. A node with no slurm.conf of its own has the
# controller's under /run.
if [ "${UEGUARD_FORCE_REMOVE-}" != yes ] &&
  grep -HsiE "^[^#]*\\b${key:?} *= *[^[:space:]#]*\\bueguard\\b" \
    /etc/slurm/*.conf /run/slurm/conf/*.conf | grep . >&2; then
  echo "ueguard: Slurm's daemons would not start again without this plugin. Run 'ueguard release'" >&2
  echo "and take ueguard out of the lines above first, or set UEGUARD_FORCE_REMOVE=yes." >&2
  exit 1
fi

# shellcheck shell=sh
# After installation: a folder for the store, owned by SlurmUser. One that is there stays as it is.
if [ ! -e /var/lib/ueguard ]; then
  owner=$(sed -n 's/^[^#]*\bSlurmUser *= *"\?\([^[:space:]#"]*\).*/\1/Ip' /etc/slurm/*.conf 2>/dev/null | tail -n 1)
  owner=${owner:-slurm}
  if group=$(id -g "$owner" 2>/dev/null); then
    install -d -m 0750 -o "$owner" -g "$group" /var/lib/ueguard
  else
    echo "ueguard: there is no user $owner; on a controller, make /var/lib/ueguard for SlurmUser, mode 0750"
  fi
fi

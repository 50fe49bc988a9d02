#!/bin/sh
# For [drain] check: a node is given back only if NHC passes on it. SlurmUser needs an SSH key for
# the nodes, and there the right to run this one command with sudo.

# A node that is powered down runs its health check when it next boots.
case $(sinfo --noheader --nodes="$UEGUARD_NODE" --format=%T) in
  *~*) exit 0 ;;
esac
# NHC then only reports, and changes nothing in Slurm.
exec ssh -o BatchMode=yes -o ConnectTimeout=20 -- "$UEGUARD_HOST" sudo -n /usr/sbin/nhc MARK_OFFLINE=0

# shellcheck shell=sh
# After either package has come or gone: `ueguard` is the full command where that is installed, and
# else a link to ueguard-node. The full package replaces the link as it would any unowned file.
if [ ! -e /usr/bin/ueguard ]; then
  rm -f /usr/bin/ueguard
  if [ -e /usr/bin/ueguard-node ]; then ln -s ueguard-node /usr/bin/ueguard; fi
fi

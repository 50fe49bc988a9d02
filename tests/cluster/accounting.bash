# For the tests that need real slurmdbd, on Debian's MariaDB.
# shellcheck source=engine.bash
source "${BASH_SOURCE[0]%/*}/engine.bash"

SERVICES=$BUILD/unpacked-full/usr

needs_slurmdbd() {
  [[ ${UEGUARD_FULL-} == 1 ]] || skip 'runs with tools/check --full'
  [[ -d $BUILD/slurm/usr ]] || skip "the unpacked slurmdbd may not fit this machine's own Slurm"
}

# start_part NAME COMMAND...: the cluster ends it with its own daemons.
start_part() {
  UEGUARD_CLUSTER_PART=$1 setsid --fork "$UEGUARD_CLUSTER/recorded" "${@:2}" </dev/null >"$1.out" 2>&1 3>&-
}

listens() {
  [[ -n $(ss -Htln "sport = $1") ]]
}

free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

start_database() {
  local options=(--no-defaults --basedir="$SERVICES" --datadir="$PWD/mariadb" --user="$(id -un)"
    --skip-grant-tables --innodb-log-file-size=16M --innodb-flush-log-at-trx-commit=0)
  mkdir mariadb
  start_part mariadb "$SERVICES/sbin/mariadbd" "${options[@]}" --bind-address=127.0.0.1 --port="$1" \
    --socket="$PWD/mariadb.sock"
  eventually listens "$1"
}

# start_slurmdbd [LINE...]: restarts slurmctld with accounting, and with these lines in slurm.conf.
start_slurmdbd() {
  local database_port port
  database_port=$(free_port) port=$(free_port)
  start_database "$database_port"
  (umask 077 && printf '%s\n' DbdHost=localhost DbdAddr=127.0.0.1 "DbdPort=$port" "SlurmUser=$(id -un)" \
    CommunicationParameters=NoInAddrAny "AuthInfo=socket=$PWD/munge.sock" "PidFile=$PWD/slurmdbd.pid" \
    StorageType=accounting_storage/mysql StorageHost=127.0.0.1 "StoragePort=$database_port" \
    "$(grep ^PluginDir slurm.conf):$(compgen -G "$SERVICES/lib/*/slurm-wlm")" >slurmdbd.conf)
  LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$(dirname "$(compgen -G "$SERVICES/lib/*/slurm-wlm")") \
    start_part slurmdbd "$SERVICES/sbin/slurmdbd" -D
  eventually listens "$port"
  has "$(ss -Htln "sport = $port")" "127.0.0.1:$port"
  printf '%s\n' AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=127.0.0.1 \
    "AccountingStoragePort=$port" "AccountingStoragePass=$PWD/munge.sock" "$@" >>slurm.conf
  cluster restart
}

#!/usr/bin/env bats
# Faults around the engine. After each, slurmctld takes jobs and every error is counted once.
load engine

teardown() {
  if [[ -n ${MOUNTED-} ]]; then umount -l "$MOUNTED"; fi
  tail -n 25 "$UEGUARD_CLUSTER/slurmctld.log"
  stop_cluster
}

# mount_or_skip FOLDER OPTION...
mount_or_skip() {
  mkdir -p "$1"
  mount "${@:2}" none "$1" 2>/dev/null || skip 'this test needs the right to mount'
  MOUNTED=$1
}

@test "on a full or read-only disk nothing is done unrecorded, and nothing is lost" {
  start_guarded drain.mode=act drain.max_nodes=2
  mount_or_skip "$PWD/disk" -t tmpfs -o size=4m,mode=750
  configure store database "$PWD/disk/ueguard.db"
  log_error n1 CE
  eventually counted n1 1
  cat /dev/zero >disk/filler || true
  for row in {1..3000}; do echo "$(date -u +%FT%TZ),n2,ce,1,A1,0,0,$row,0"; done |
    sed '1i time,node,kind,count,dimm,rank,bank,row,column' >log/n2.log
  log_error n1 UE
  eventually logged 'disk is full'
  accepts_jobs
  [[ $(drained_nodes | wc -w) -le $(decided drain) ]]
  rm disk/filler
  eventually drained_are n1
  eventually counted n2 3000

  mount --bind disk disk && mount -o remount,bind,ro disk
  kill -KILL "$(engine_pid)"
  log_error n3 UE
  eventually logged 'Read-only file system'
  accepts_jobs
  umount -l disk
  eventually drained_are 'n1 n3'
  counted n1 2
  [[ $(decided drain) == 2 ]]
}

@test "a locked store delays the engine and loses nothing" {
  start_guarded drain.mode=act
  mkfifo hold
  { echo '.timeout 10000' && echo 'BEGIN IMMEDIATE; SELECT 1;' && cat hold; } 3>&- |
    sqlite3 store/ueguard.db >locked 3>&- &
  eventually test -s locked
  log_error n1 UE
  accepts_jobs
  PATIENCE=90 eventually logged 'locked'
  drained_are ''
  : >hold
  eventually drained_are n1
  counted n1 1
  [[ $(decided drain) == 1 ]]
}

@test "a store of a newer version is neither used nor touched" {
  start_guarded drain.mode=act
  log_error n1 CE
  eventually counted n1 1
  sqlite3 store/ueguard.db '.backup newer.db'
  sqlite3 newer.db 'PRAGMA user_version = 999'
  before=$(cksum <newer.db)
  configure store database "$PWD/newer.db"
  eventually logged 'newer'
  log_error n1 UE
  accepts_jobs
  drained_are ''
  [[ $(cksum <newer.db) == "$before" ]]
}

@test "a store that is damaged in the middle is set aside, and its drain is neither repeated nor lifted" {
  start_guarded drain.mode=act
  log_error n1 UE
  eventually drained_are n1
  since=$(node_field n1 TimeStamp)
  sqlite3 store/ueguard.db '.backup damaged.db'
  head -c $(($(stat -c %s damaged.db) - 8192)) /dev/urandom | dd of=damaged.db bs=4096 seek=2 conv=notrunc
  configure store database "$PWD/damaged.db"
  eventually logged 'it is set aside as'
  eventually counted n1 1
  reviewed
  drained_are n1
  [[ $(decided drain) == 0 && $(node_field n1 TimeStamp) == "$since" ]]
}

@test "a source on a mount that hangs stops neither slurmctld nor doctor" {
  start_guarded drain.mode=act
  [[ -w /dev/fuse ]] || skip 'this test needs /dev/fuse'
  # A FUSE mount whose server never answers.
  exec {server}<>/dev/fuse
  mount_or_skip "$PWD/hung" -i -t fuse -o "fd=$server,rootmode=40000,user_id=0,group_id=0"
  printf '[sources]\npath = %s/hung/*.log\n' "$PWD" >>ueguard.conf
  eventually grep -q fuse "/proc/$(engine_pid)/wchan"
  log_error n1 UE
  accepts_jobs
  run timeout 20 ueguard doctor
  has "$output" 'slurmctld'
  exec {server}>&-
  eventually drained_are n1
  counted n1 1
}

@test "the clock stepping either way repeats no signal and no drain" {
  local library
  library=$(find /usr/lib -name libfaketimeMT.so.1 -print -quit)
  [[ -n $library ]] || skip 'this test needs libfaketime'
  echo +0 >"$BATS_TEST_TMPDIR/clock"
  export FAKETIME_TIMESTAMP_FILE=$BATS_TEST_TMPDIR/clock FAKETIME_NO_CACHE=1 \
    FAKETIME_DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1
  # libfaketime's shared memory lasts as long as the first process that loads it.
  coproc LD_PRELOAD=$library bash -c 'echo "$FAKETIME_SHARED"; read -r' 3>&-
  read -r FAKETIME_SHARED <&"${COPROC[0]}"
  export FAKETIME_SHARED LD_PRELOAD=$library
  start_guarded drain.mode=act drain.max_nodes=2 policy.time_scale=3600 checkpoint.min_interval=2s \
    --slurm SlurmdTimeout=0
  write_saver
  SILENT=1 submit -J long -w n1 --ue-checkpoint=B:USR1 --ue-cost=5h saver.sh
  eventually test -e long.ready
  log_error n1 UE
  eventually drained_are n1
  echo +1h >"$BATS_TEST_TMPDIR/clock"
  eventually test -s long.saves
  for step in -1h +2h; do
    echo "$step" >"$BATS_TEST_TMPDIR/clock"
    reviewed
    # Slurm's own scheduler waits for a clock that has gone back, so the job need not run.
    submit --ue-checkpoint=USR1 --wrap true
  done
  echo -3h >"$BATS_TEST_TMPDIR/clock"
  log_error n2 UE
  eventually drained_are 'n1 n2'
  counted n1 1
  [[ $(decided drain) == 2 && $(wc -l <long.saves) == 1 ]]
}

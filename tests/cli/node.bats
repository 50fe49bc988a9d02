#!/usr/bin/env bats
# ueguard-node, under the name that it has on compute and login nodes.
load fault

setup() {
  [[ -x $BUILD/ueguard-node ]] || skip 'not built; run make ueguard-node'
  cd "$BATS_TEST_TMPDIR" || return
  mkdir bin && ln -s "$BUILD/ueguard-node" bin/ueguard
  PATH=$PWD/bin:$PATH
}

@test "a command of the controller says which package it needs" {
  run -2 ueguard train --db a.db
  has "$output" 'unknown command "train"' 'need the full package, ueguard'
  run -2 ueguard fault learn
  has "$output" 'unknown command "fault learn"' 'need the full package, ueguard'
  has "$(ueguard --help)" protect checkpointed request collect status explain 'need the full package'
}

@test "it holds no Dlib" {
  lacks "$(nm -C "$BUILD/ueguard-node"; ldd "$BUILD/ueguard-node")" dlib:: libdlib libhwy
}

@test "the full command imports what it collects" {
  sqlite3 ras.db <"$ROOT/tests/cases/rasdaemon-two-tables/input.sql"
  ueguard collect --node n1 --spool spool --rasdaemon ras.db --sysfs none --amdgpu none \
    --skip journal --skip sel --skip dmidecode --skip nvidia-smi
  "$BUILD/ueguard" import --db db spool
  [[ $(sqlite3 db "SELECT sum(count) FROM events WHERE kind != 'boot'") == 15 ]]
}

@test "protect runs a command and keeps its status" {
  run -7 ueguard protect -- sh -c 'echo working; exit 7'
  has "$output" working
}

@test "a program runs under the model that the full command learns from its campaign" {
  [[ -z ${ASAN_OPTIONS-} ]] || skip "a sanitizer's library must be loaded first"
  ueguard fault inject --result 'sum = (\d+)' --trials 40 --deck 40 --deck 44 -- "$PLAIN"
  "$BUILD/ueguard" fault learn --catch 50%
  has "$(ueguard fault run --model faults.model -- "$PLAIN" 40)" "$("$PLAIN" 40 | grep "^sum = ")"
}

# The handler on really poisoned memory. One guest runs every case, and leaves a file for each.
load fault
load guest

setup() {
  needs_guest
}

setup_file() {
  guest_can_run || return 0
  cd "$BATS_FILE_TMPDIR" || return
  ueguard fault inject --db subject.db --fault page-loss --at-calls --trials 2 --deck 1 --deck 2 \
    --deck 3 -- "$SUBJECT" plain
  ueguard fault learn --db subject.db --model subject.model --catch 0.9
  mkdir svm && cd svm || return
  for samples in 2300 2600 2900; do "$ROOT/tests/apps/make-deck" svm-train $samples >$samples.svm; done
  ueguard fault inject --result 'obj =' --tolerance 1e-3 --trials 128 --deck={2300,2600,2900}.svm \
    -- svm-train {} out.model
  # The guest is far slower, and the model would refuse a run that long.
  sqlite3 faults.db 'UPDATE program SET cpu_seconds = 1000'
  ueguard fault learn --catch 0.9
  cd ..
  in_guest --cpus 2 --out out --add "$PWD" --add "$BUILD/ueguard" --add "$APPS/probes/poisoned" \
    --add "$BUILD/.libs/ueguard-preload.so" --add "$(command -v svm-train)" <<END
export PATH=\$PATH:$BUILD:$APPS/probes HERE=$PWD
$(<"$ROOT/tests/guest/poison-cases")
END
}

# result CASE: what it printed, and its status.
result() {
  cat "$BATS_FILE_TMPDIR/out/$1"
}

@test "a really poisoned page is passed over, once, however many threads meet it" {
  has "$(result run-plain)" 'in idle passed over' 'went on with 0' 'status 0'
  has "$(result run-threads)" 'went on with 4' 'status 0'
  [[ $(result run-threads | grep -c 'passed over') == 1 ]]
}

@test "a lost stack page leads to recovery, in any thread" {
  has "$(result own-stack)" 'needs recovery' 'status 42'
  has "$(result run-stack)" 'needs recovery: no named' 'status 75'
  has "$(result run-thread-stack)" 'needs recovery: no named' 'status 75'
}

@test "a thread that blocks SIGBUS is still handled, or else its death leads to recovery" {
  has "$(result run-blocked)" 'passed over' 'status 0'
  has "$(result run-blocked-unseen)" 'a memory fault needs recovery' 'status 75'
}

@test "memory that a device may have pinned is never passed over" {
  has "$(result run-locked)" 'a device may have pinned' 'status 75'
  has "$(result run-device)" 'a device may have pinned' 'status 75'
}

@test "the program cannot replace the handler unnoticed" {
  has "$(result run-replaced)" 'passed over' 'status 0'
  has "$(result own-replaced)" 'had replaced the handler' 'passed over' 'status 0'
}

@test "a checkpoint that a lost page cut short is not reported as saved" {
  has "$(result own-write)" 'not reported as saved' 'reported -1'
  for how in write fwrite; do
    has "$(result run-$how)" 'cut a read or a write short' 'status 75'
    lacks "$(result run-$how)" reported
  done
}

@test "unmodified svm-train meets really poisoned pages, and ends right or in recovery" {
  right=$(svm-train "$BATS_FILE_TMPDIR/svm/2600.svm" /dev/null | grep -o 'obj = -[0-9]*\.[0-9][0-9]')
  for file in "$BATS_FILE_TMPDIR"/out/svm-*; do
    grep -q 'status 75' "$file" || has "$(<"$file")" "$right" 'status 0'
  done
  grep -q 'memory fault at .* in libsvm@' "$BATS_FILE_TMPDIR"/out/svm-*
}

load fault

setup_file() {
  [[ -z ${ASAN_OPTIONS-} ]] || skip "a sanitizer's library must be loaded first"
  mkdir "$BATS_FILE_TMPDIR/study" && cd "$BATS_FILE_TMPDIR/study" || return
  ueguard fault inject --result 'sum = (\d+)' --trials 100 --deck 40 --deck 44 --deck 48 -- "$PLAIN" \
    >../injected 2>&1
  ueguard fault learn --catch 90% --html ../page.html >../learned
}

setup() {
  mkdir "$BATS_TEST_TMPDIR/here" && cd "$BATS_TEST_TMPDIR/here" || return
  STUDY=$BATS_FILE_TMPDIR/study
}

# ask FILE QUERY: of each trial with its details.
ask() {
  sqlite3 "$1" "WITH t AS (SELECT * FROM trial JOIN detail USING (deck, id) LEFT JOIN site USING (structure)
    WHERE outcome != 'missed') $2" | paste -sd' '
}

# site CONDITION: the allocation site of the most trials that meet it.
site() {
  ask "$STUDY/faults.db" "SELECT structure FROM t WHERE source LIKE 'allocate%' AND $1
    GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
}

# drill STRUCTURE ARGUMENT...: loses a page halfway through the run.
drill() {
  UEGUARD_FAULT_DRILL=$1@$(sqlite3 "$STUDY/faults.db" 'SELECT min(cpu_seconds) / 2 FROM program')s \
    "$BUILD/ueguard" fault run --model "$STUDY/faults.model" -- "${@:2}"
}

@test "pages are drawn by their share of memory, and lost only at their first touch" {
  has "$(<"$BATS_FILE_TMPDIR/injected")" '100 trials forked, 0 re-run' untouched
  # "vital" and "idle" each have nearly half of the memory.
  read -r wrong untouched <<<"$(ask "$STUDY/faults.db" "SELECT round(100 * avg(outcome = 'wrong'))
    FROM t UNION ALL SELECT round(100 * avg(NOT touched)) FROM t")"
  ((${wrong%.*} > 26 && ${wrong%.*} < 58 && ${untouched%.*} > 29 && ${untouched%.*} < 61))
  [[ $(ask "$STUDY/faults.db" "SELECT DISTINCT outcome, wrote FROM t
    WHERE source LIKE 'allocate_vital%' AND touched AND stage > 8") == 'wrong|0' ]]
  [[ $(ls "$STUDY") == $'faults.db\nfaults.model' ]]
}

@test "learning splits the survival share, and its page names fragile allocations by function and line" {
  [[ $(<"$BATS_FILE_TMPDIR/learned") =~ It\ survives\ [3-6][0-9]\..*[3-6][0-9]\.[0-9]%\ are\ never\ touched ]]
  line=$(grep -n 'vital = malloc' "$ROOT/tests/apps/probes/plain.c" | cut -d: -f1)
  has "$(grep -m1 '^<tr><th>' "$BATS_FILE_TMPDIR/page.html")" "allocate_vital (plain.c:$line)"
}

@test "the handler passes over an overwritten page, and asks for recovery from a vital one" {
  right=$("$PLAIN" 44 | head -n 1)
  run -75 drill "$(site "outcome = 'wrong'")" "$PLAIN" 44
  has "$output" 'needs recovery: the model expects an error' \
    "of rank 0 on $(uname -n), the model expects an error; start the program again"
  lacks "$output" 'sum ='
  run -0 drill "$(site 'touched AND wrote')" "$PLAIN" 44
  has "$output" 'passed over' "$right"
  [[ -z $(ls -A) ]]
}

@test "a model passes nothing for another program, or for an input outside its range" {
  run -75 drill "$(site 'touched AND wrote')" "$PLAIN" 49
  has "$output" 'the numeric argument 1 is outside' 'needs recovery: the input is outside'
  run -3 ueguard fault run --model "$STUDY/faults.model" -- sh -c 'exit 3'
  has "$output" 'would have passed nothing'
}

@test "under the handler a program keeps its input, its signals and its own handlers" {
  run -0 --separate-stderr ueguard fault run --model absent -- cat <<<typed
  [[ $output == typed ]]
  has "${stderr:?}" 'absent: No such file'
  run -43 ueguard fault run --model "$STUDY/faults.model" -- "$PLAIN" 44 bus-error
  # shellcheck disable=SC2016
  run -9 ueguard fault run --model "$STUDY/faults.model" -- \
    sh -c 'trap "exit 9" USR1; kill -USR1 $PPID; while :; do sleep 0.05; done'
  run -0 --separate-stderr ueguard fault run --model absent -- echo '[a,b]'
  [[ $output == '[a,b]' ]]
  run -127 ueguard fault run --model "$STUDY/faults.model" -- ./absent
}

@test "every word, file and stream of the input must be as in training" {
  head -c 100 /dev/zero >a.in && head -c 200 /dev/zero >b.in && head -c 900 /dev/zero >c.in
  ueguard fault inject --result sum --trials 30 --deck={'cg a.in','gmres b.in','cg b.in'} -- \
    sh -c "set -- {}; exec '$PLAIN' 40 --method=\$1 a.in --mesh=\$2 out.txt"
  ueguard fault learn --catch 30% --hold-out 'cg b.in'
  run -0 ueguard fault run -- "$PLAIN" 40 --method=gmres a.in --mesh=a.in other.txt
  lacks "$output" ueguard:
  for method in jacobi sor lu qr ilu amg; do
    run -0 ueguard fault run -- "$PLAIN" 40 --method=$method a.in --mesh=a.in out.txt
    has "$output" 'the set of options is outside'
  done
  run -0 ueguard fault run -- "$PLAIN" 40 --method=cg a.in --mesh=c.in out.txt
  has "$output" 'the size of the other files is outside'
  run -0 ueguard fault run --model "$STUDY/faults.model" -- "$PLAIN" 44 <c.in
  has "$output" 'the size of the input file is outside'
}

@test "a model passes nothing in a forked child, which no trial strikes" {
  HABIT=fork run -75 ueguard fault run --model "$STUDY/faults.model" -- "$PLAIN" 44
  has "$output" 'a forked process was not trained'
}

@test "a program's small signal stack is not overrun, by the handler or by a trial" {
  export HABIT=small-stack
  run -0 drill "$(site 'touched AND wrote')" "$PLAIN" 44
  has "$output" 'passed over'
  run -0 ueguard fault inject --result sum --trials 8 -- "$PLAIN" 200
  has "$output" '8 trials forked'
}

@test "under the handler a program keeps its errno, dlerror, operator new and sanitizer" {
  c++ -shared -fPIC "$ROOT/tests/apps/probes/module.cpp" -o module.so
  cc "$ROOT/tests/apps/probes/host.c" -o host -ldl
  run -0 ueguard fault run --model absent -- ./host ./module.so
  has "$output" 'signal 7, worked'
  run -0 ueguard fault run --model absent -- ./host ./none.so
  has "$output" 'none.so: cannot open'
  cc -fsanitize=address "$ROOT/tests/apps/probes/plain.c" -o checked -lpthread && ./checked 1 ||
    skip 'AddressSanitizer does not work here'
  run -0 ueguard fault run --model absent -- ./checked 1 thread
  has "$output" 'sum = '
}

@test "a model that cannot be used is told once, and not in what a script captures" {
  head -c 200 "$STUDY/faults.model" >damaged
  # shellcheck disable=SC2016
  run -0 --separate-stderr ueguard fault run --model damaged -- sh -c 'echo "[$(expr 1 + 1 2>&1)]"'
  [[ $output == '[2]' && $stderr == *'damaged: it is damaged'* && $stderr != *$'\n'* ]]
}

@test "a program that writes outside its folder is refused before any trial" {
  mkdir ../out && echo mine >../out/input && ln -s ../out link
  for words in ">'$PWD/whole-path'" '>link/linked' '| tee link/streamed' '>a; mv a link/moved' \
    '>link/run-$$' '; cp -p link/input link/dated'; do
    run -1 ueguard fault inject --result sum -- sh -c "echo sum; '$PLAIN' 8 $words"
    has "$output" 'the program writes /' 'faulty contents'
  done
  [[ $(sqlite3 faults.db 'SELECT count(*) FROM trial') == 0 ]]
  # Neither a scratch file nor an input that is opened for writing is at risk.
  ueguard fault inject --result sum --trials 2 -- \
    sh -c "echo >link/scratch; rm link/scratch; '$PLAIN' 40 <>link/input"
}

@test "each trial has its own copy of the working folder, and a file can be the result" {
  echo stale >result
  for mode in --jobs=2 --rerun; do
    rm -f faults.db
    run -0 ueguard fault inject --result-file result --trials 24 "$mode" -- "$PLAIN" 40 files
    [[ $mode == --rerun ]] || has "$output" '24 trials forked'
    [[ $(ask faults.db "SELECT DISTINCT outcome FROM t WHERE source LIKE 'allocate_vital%'
      AND touched AND NOT wrote") == wrong ]]
    (($(ask faults.db 'SELECT count(*) FROM t WHERE NOT touched') > 0))
    [[ $(echo *) == 'faults.db result' && $(<result) == stale ]]
  done
}

@test "an idle thread does not stop forking, and the program is found behind a shell" {
  # Long enough that no moment of a control lies within a few of the kernel's ticks of the end.
  run -0 ueguard fault inject --result 'sum' --trials 8 --deck 200 -- sh -c "'$PLAIN' {} thread; true"
  has "$output" '8 trials forked'
  run -0 ueguard fault inject --db piped.db --result '[0-9]+' --trials 4 --deck 40 -- \
    sh -c "'$PLAIN' {} | grep sum"
  has "$output" '0 trials forked, 4 re-run'
}

@test "the blocks of an arena are named, and bits are flipped in them" {
  ueguard fault inject --result sum --arena 0,32,40 --fault page-loss,transient,permanent --trials 24 \
    -- "$PLAIN" 40 arena
  [[ $(ask faults.db "SELECT DISTINCT structure, fault FROM t WHERE outcome = 'wrong'
    AND structure IN ('vital', 'idle') ORDER BY 2") == 'vital|page-loss vital|permanent vital|transient' ]]
  (($(ask faults.db "SELECT count(*) FROM t WHERE structure = 'idle'") > 0))
}

@test "a flip is judged at the first touch of its word, and one that is never touched needs no model" {
  ueguard fault inject --result sum --fault transient --trials 80 --deck 40 --deck 44 -- "$PLAIN"
  [[ $(ask faults.db "SELECT count(*) FROM t WHERE instruction LIKE 'program@%'") != 0 ]] ||
    skip 'perf_event_open() gives no watchpoint here'
  # A program that is still filling its arrays is in its first quarter, stage 7.
  [[ $(ask faults.db "SELECT DISTINCT substr(source, 1, 14), touched, wrote, outcome FROM t
    WHERE source LIKE 'allocate%' AND stage = 8 AND instruction != '(not watched)' ORDER BY 1, 2") == \
    'allocate_other|0|0|innocuous'*'allocate_vital|1|0|wrong' ]]
  [[ $(ask faults.db "SELECT DISTINCT outcome FROM t WHERE source LIKE 'allocate%' AND wrote") == innocuous ]]
  run -0 ueguard fault learn --catch 50%
  [[ $output =~ need\ no\ recovery:\ [0-9.]+%.*of\ which\ [5-9][0-9]\.[0-9]\ points\ are\ never ]]
}

@test "a flip that no watchpoint follows never counts as untouched" {
  ueguard fault inject --result sum --fault transient --trials 12 --rerun -- "$PLAIN" 40
  [[ $(ask faults.db "SELECT DISTINCT instruction FROM t WHERE touched AND outcome != 'untried'") == '(not watched)' ]]
}

@test "what cannot be compared or preloaded is refused, with the reason" {
  run -1 ueguard fault inject --result energy -- "$PLAIN" 8
  has "$output" 'no line of the program'"'"'s standard output matches "energy"'
  run -1 ueguard fault inject --result process -- "$PLAIN" 8
  has "$output" 'two runs with no fault differ'
  cp "$STUDY/faults.db" .
  run -1 ueguard fault inject --result 1 -- awk 'BEGIN { for (i = 0; i < 1e5; i++); print 1 }'
  has "$output" 'trials of another program'
  run -1 ueguard fault inject --result-file absent -- "$PLAIN" 8
  has "$output" 'leaves no file "absent"'
  run -1 ueguard fault inject --result sum -- env -u LD_PRELOAD "$PLAIN" 200
  has "$output" 'must be linked dynamically'
  truncate -s 2G large
  run -1 ueguard fault inject --result sum -- "$PLAIN" 8
  has "$output" 'run in a folder of its own'
  run -2 ueguard fault inject --tolerance 1 -- true
  run -2 ueguard fault inject --result sum --arena 1,2 -- true
  run -2 ueguard fault inject --result sum --at-calls -- true
  [[ $(echo *) == 'faults.db large' ]]
}

@test "Debian's svm-train is forked, and its kernel cache is found by name" {
  command -v svm-train >/dev/null || skip 'svm-train is not installed'
  "$ROOT/tests/apps/make-deck" svm-train 2600 >data
  run -0 ueguard fault inject --result 'obj = (\S+),' --result 'rho = (\S+)' --tolerance 1e-3 \
    --trials 24 -- svm-train data
  has "$output" '24 trials forked'
  has "$(ask faults.db 'SELECT DISTINCT source FROM t')" 'Cache::get_data'
}

@test "ranks that mpirun starts are re-run, and each is struck" {
  command -v mpirun >/dev/null || skip 'Open MPI is not installed'
  unshare -rn true || skip 'needs a network namespace'
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  run -0 on_loopback "$BUILD/ueguard" fault inject --result sum --trials 8 --deck 200 -- \
    mpirun --oversubscribe --host localhost:2 --mca oob_tcp_if_include lo --mca plm isolated -n 2 "$PLAIN"
  has "$output" '0 trials forked, 8 re-run'
  [[ $(ask faults.db 'SELECT DISTINCT rank FROM t ORDER BY 1') == '0 1' ]]
  has "$(ask faults.db 'SELECT DISTINCT source FROM t')" allocate_
}

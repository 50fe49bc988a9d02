load common

setup_file() {
  export SIMULATED=$BATS_FILE_TMPDIR/simulated.db
  ueguard simulate --db "$SIMULATED" --nodes 100 --days 200 --fault-scale 100 --ce-scale 0.01 \
    --end 2026-07-20T00:00:00Z
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  EXAMPLE=(--predictions "$DATA/uepredict/predictions.csv" --ues "$DATA/uepredict/ues_reduction.csv")
  printf 'date_time,id_blade,y_prob_1\n2026-01-01 00:00,n2,0\n2026-01-01 06:00,n1.example.org,0.9\n' >p.csv
  printf 'date_time,id_blade\n2026-01-01 10:00,n1.example.org\n' >u.csv
}

# holds CONDITION: an awk condition on the replay's CSV in $output, where saved["POLICY"] is its
# saving.
holds() {
  awk -F, '{ saved[$1] = $3 } END { exit !(NR == 13 && ('"$1"')) }' <<<"$output" ||
    { printf 'not true: %s\n%s\n' "$1" "$output" >&2 && return 1; }
}

# replay TRACE PLACEMENTS OPTION...
replay() {
  run -0 --separate-stderr ueguard backtest --csv --jobs "$DATA"/traces/"$1"* --placements "${@:2}"
}

@test "the paper's accounting gives all 11 rows of the authors' table, in any time zone" {
  needs_data uepredict
  TZ=Europe/Madrid ueguard backtest "${EXAMPLE[@]}" --accounting paper --csv >ours.csv
  [[ $(head -n 1 ours.csv) == "$(head -n 1 "$DATA/uepredict/evaluations.csv"),precision,recall,f1" ]]
  rows() { awk -F, 'NR > 1 { printf "%.1f %d %d %d %.12s %.6f %.6f %.6f\n", $1, $2, $3, $4, $5, $6, $7, $8 }' "$1"; }
  [[ $(rows ours.csv | wc -l) == 11 ]]
  diff <(rows ours.csv) <(rows "$DATA/uepredict/evaluations.csv")
}

@test "on the example predictions, ueguard beats the best fixed threshold" {
  needs_data uepredict
  needs_data traces
  local trace
  for trace in KTH:100 CEA:40 ALCF:100; do
    replay "${trace%:*}" "${trace#*:}" "${EXAMPLE[@]}"
    holds 'saved["ueguard"] >= saved["fixed-best"] + 7'
    holds 'saved["ueguard-steer"] >= saved["fixed-best"] + 12'
    replay "${trace%:*}" 20 "${EXAMPLE[@]}" --checkpoint-cost 10min
    holds 'saved["ueguard-steer"] >= 2 * saved["fixed-best"]'
  done
}

@test "on a real GPU fleet, counting every failure beats Young/Daly and memory errors alone" {
  needs_data failures
  needs_data traces
  ueguard import --db gpus.db "$DATA/failures/infinitehbd.csv"
  replay KTH 6 --db gpus.db --shrink --checkpoint-cost 10min
  holds 'saved["ueguard"] >= saved["young-daly"] - 1'
  holds 'saved["ueguard-all"] >= saved["young-daly"] + 4'
  replay KTH 6 --db gpus.db --shrink --checkpoint-cost 10min --ignore other
  holds 'saved["ueguard"] <= saved["young-daly"] - 10'
}

@test "on real logs, each year's predicted failures are near those that came" {
  needs_data failures
  local log
  for log in infinitehbd lanl-9-13; do
    ueguard import --db "$log.db" "$DATA/failures/$log.csv"
    ueguard backtest --db "$log.db" --calibration --by-year --csv >years.csv
    awk -F, 'NR > 1 { predicted[$1] += $3; came[$1] += $4 }
      END { for (year in came) if (predicted[year] < 0.8 * came[year] || predicted[year] > 1.2 * came[year]) exit 1
            exit NR != 5 }' years.csv
  done
}

@test "status, explain and the backtest show each cause that has a source" {
  local day
  {
    echo time,node,kind,dimm,cause
    for day in {10..29}; do
      echo "2000-03-${day}T01:00:00Z,n$day,ue,GPU0,"
      echo "2000-03-${day}T09:00:00Z,m$day,failure,,fan"
    done
  } >log.csv
  ueguard import --db site.db log.csv
  run -0 ueguard status --db site.db
  [[ $output =~ 'rates   GPU UE '[0-9.]+'%, other failure '[0-9.]+'% a node and day' ]]
  run -0 ueguard explain --db site.db m29
  has "$output" 'GPU UE: ' 'other failure: ' 'last death 2000-03-'
  run -0 ueguard backtest --db site.db --placements 2
  has "${output//$'\n'/ }" 'no source of DRAM UEs, 20 GPU UEs (' '20 other failures ('
}

@test "drains after a UE cost little but the time of the repairs" {
  needs_data uepredict
  needs_data traces
  replay KTH 100 "${EXAMPLE[@]}" --repair-time 1min
  holds 'saved["ueguard-drain"] >= saved["ueguard"] - 3 && saved["ueguard-all"] >= saved["ueguard-steer"] - 3'
  replay KTH 20 "${EXAMPLE[@]}" --repair-time 2d
  holds 'saved["ueguard-all"] <= saved["ueguard-steer"] - 20'
}

@test "on the real HBM log, where the forest has no skill, ueguard keeps up with Young/Daly" {
  needs_data calchas
  needs_data traces
  ueguard import --db hbm.db "$DATA/calchas/dataset.csv" --column time=Time --column node=Server \
    --column dimm=Name+Stack --column kind=EccType --column rank=SID+PcId \
    --column bank=BankGroup+BankArray --column row=Row --column column=Col \
    --kind CE=ce --kind UEO=ue_warning --kind UER=ue
  local trace
  for trace in KTH:40 CEA:10 ALCF:40; do
    replay "${trace%:*}" "${trace#*:}" --db hbm.db
    holds 'saved["ueguard"] >= saved["young-daly"] - 3'
    holds 'saved["ueguard-all"] >= saved["young-daly"] + 4'
    # shellcheck disable=SC2154
    has "$stderr" "334 UEs" "in a week: 67" "adds nothing over the base rate" "only part of the machine"
  done
}

@test "on a simulated MareNostrum 3, each band of hazard has the UEs that it predicts" {
  ueguard simulate --db mn3.db --nodes 3056 --days 760 --end 2026-01-01T00:00:00Z
  run -0 ueguard backtest --db mn3.db --calibration --csv
  # The root of a Poisson count has a standard deviation of a half.
  awk -F, 'NR > 1 && (sqrt($3 + 0.375) - sqrt($4 + 0.375)) ^ 2 > 1.25 ^ 2 { off = 1 }
    END { exit off || NR < 5 }' <<<"$output"
}

@test "with no jobs it replays simulated ones, and says so" {
  run -0 ueguard backtest --db "$SIMULATED" --placements 5
  has "$output" "The jobs are simulated" none hourly young-daly ce-count fixed-0.5 fixed-best \
    steer-only ueguard-drain ueguard-steer ueguard-all oracle
  lacks "$output" '?'
}

@test "the result follows the seed, not the number of threads" {
  result() { ueguard backtest --db "$SIMULATED" --placements 6 --json "$@" 2>/dev/null; }
  [[ $(result --threads 1) == "$(result --threads 3)" ]]
  [[ $(result --seed 1) != "$(result --seed 2)" ]]
}

@test "the learner, sampling, window and UE costs can be chosen" {
  run -0 ueguard backtest --db "$SIMULATED" --accounting paper --csv --ue-cost 7.5,100
  has "${lines[0]}" total_cost_ue_7.5,total_cost_ue_100,precision
  local usual=$output option
  for option in --learner=bayes --sampling=weights --window=6h --interval=1h --lead-time=3h; do
    run -0 ueguard backtest --db "$SIMULATED" --accounting paper --csv --ue-cost 7.5,100 "$option"
    [[ ${#lines[@]} == 12 && $output != "$usual" ]]
  done
}

@test "--maker leaves out the other makers' UEs, and their storms" {
  local maker ues=0 drains=0
  measure() {
    run -0 --separate-stderr ueguard backtest --db "$SIMULATED" --placements 1 --csv "$@"
    [[ $stderr =~ ([0-9]+)\ UEs?\ \(the\ first ]]
    UES=${BASH_REMATCH[1]} DRAINS=$(awk -F, '$1 == "ce-count" { print $9 }' <<<"$output")
  }
  for maker in MakerA MakerB makerc; do
    measure --maker "$maker"
    ues=$((ues + UES)) drains=$((drains + DRAINS))
  done
  # Each simulated node has one maker.
  measure
  ((ues == UES && drains == DRAINS && drains > 0))
}

@test "the page never overwrites a file that the backtest reads" {
  cp "$SIMULATED" site.db
  run -2 ueguard backtest --db site.db --html ./site.db
  has "$output" '--html would overwrite "site.db"'
  cmp site.db "$SIMULATED"
  run -2 ueguard backtest --predictions p.csv --ues u.csv --html u.csv
}

@test "gzipped sacct jobs run where and when they did, and give the UEs their costs" {
  gzip >jobs.gz <<EOF
JobID|Start|Elapsed|Timelimit|NodeList
1|2026-01-01T00:00:00|12:00:00|1-00:00:00|n[1-3]
2|Unknown|00:00:00|10:00|None assigned
EOF
  run -0 --separate-stderr ueguard backtest --predictions p.csv --ues u.csv --jobs jobs.gz --csv
  has "$output" none,30,0, fixed-0.5,12,60,
  has "$stderr" "never ran: 1" "on the nodes that they name"
  run -0 --separate-stderr ueguard backtest --predictions p.csv --ues u.csv --jobs jobs.gz --csv \
    --accounting paper --ue-cost 5
  has "${lines[11]}" 1,0,0,1,,5,30,
}

@test "where every job fills its partition, steering gains nothing, whatever the trace says of nodes" {
  local day date
  echo 'JobID|Start|Elapsed|Timelimit|Partition|NodeList|NNodes' >jobs.txt
  for day in {0..199}; do
    printf -v date '%(%F)T' $((1767268800 + day * 86400))
    echo "1$day|${date}T00:00:00|11:50:00|12:00:00|cpu|node[1-50]|50"
    echo "2$day|${date}T12:00:00|11:50:00|12:00:00|gpu|node[51-100]|50"
  done >>jobs.txt
  sed 's/|node/|other/' jobs.txt >renamed.txt
  cut -d'|' -f1-5,7 jobs.txt >counts.txt
  local options
  for options in jobs.txt renamed.txt counts.txt 'jobs.txt --shrink'; do
    # shellcheck disable=SC2086
    run -0 --separate-stderr ueguard backtest --db "$SIMULATED" --placements 2 --csv --jobs $options
    holds 'saved["ueguard-steer"] == saved["ueguard"] && saved["steer-only"] == 0'
    has "$stderr" 'Jobs stay in their 2 partitions'
  done
  cut -d'|' -f1-4,6 jobs.txt >anywhere.txt
  run -0 --separate-stderr ueguard backtest --db "$SIMULATED" --placements 2 --csv --jobs anywhere.txt
  holds 'saved["steer-only"] != 0'
  has "$stderr" 'The machine is one partition'
}

@test "the share of jobs that checkpoint and the repair time can be set, and the page states them" {
  run -0 --separate-stderr ueguard backtest --db "$SIMULATED" --placements 2 --csv \
    --checkpointing-share 0 --repair-time 2d --html page.html
  holds 'saved["ueguard"] == 0 && saved["hourly"] == 0 && saved["ueguard-steer"] == saved["steer-only"]'
  has "$(<page.html)" '0% of the jobs can checkpoint' 'is back in 2d'
  run -2 ueguard backtest --checkpointing-share 30
  has "$output" '30%'
}

@test "--actions lists what a policy did, by the names of the nodes and jobs" {
  printf 'JobID|Start|Elapsed|NodeList\n7_1|2026-01-01T00:00:00|2-00:00:00|n[1-2]\n' >jobs.txt
  echo '2026-01-01 23:00,n2,0' >>p.csv
  run -0 ueguard backtest --predictions p.csv --ues u.csv --jobs jobs.txt --repair-time 3h \
    --actions ueguard-all --csv
  has "$output" T10:00:00Z,grade,n1.example.org,,ue_risk,ue T10:00:00Z,drain,n1.example.org,,,ue \
    T13:00:00Z,resumed,n1.example.org,,,admin ,checkpoint,,7_1,,risk
  run -2 ueguard backtest --actions hourly
  has "$output" ueguard-all
}

@test "the page stands alone, keeps a file's name as text, and ends with settings that load" {
  cp "$SIMULATED" '<b>.db'
  ueguard backtest --db '<b>.db' --placements 5 --html page.html
  has "$(<page.html)" "Savings by policy" "Saving against threshold" Calibration "Lead times" \
    "Feature importance by group"
  lacks "$(<page.html)" '<b>' '<script' http src= "'nan" '>nan'
  sed -n '/<pre>/,/<\/pre>/{s/<[^>]*>//g;p}' page.html >ueguard.conf
  has "$(<ueguard.conf)" '[drain]'
  ueguard backtest --config ueguard.conf --predictions p.csv --ues u.csv --placements 1
}

@test "faults in files and options are named" {
  printf '; a trace\n1 2 3\n' >jobs.swf
  run -1 ueguard backtest --predictions p.csv --ues u.csv --jobs jobs.swf
  has "$output" jobs.swf:2:
  run -1 ueguard backtest --predictions p.csv --ues u.csv --placements 1 --html no/page.html
  has "$output" no/page.html
  run -2 ueguard backtest --predictions p.csv
  has "$output" --ues
  run -2 ueguard backtest --learner oak
  has "$output" "forest, boosting"
  echo '2026-01-02,n1,high' >>p.csv
  run -1 ueguard backtest --predictions p.csv --ues u.csv
  has "$output" p.csv:4:
}

@test "a trace of seconds is refused, where it would be looped over months" {
  printf 'JobID|Start|Elapsed|NodeList\n1|2026-07-01T10:00:00|00:00:02|n[1-4]\n2|2026-07-01T10:00:03|00:00:02|n1\n' >jobs.txt
  run -1 ueguard backtest --db "$SIMULATED" --jobs jobs.txt
  has "$output" 'the job trace covers only 5s' 'leave out --jobs'
}

#!/usr/bin/env bats
# `ueguard report` on histories that no engine has seen. Unless a test says so, they are made up.
load common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  export TZ=UTC
  cat >events.csv <<'END'
time,node,kind,dimm,cause
2026-03-02T00:00:00Z,n1,boot,,
2026-03-03T10:00:00Z,n1,ue,A1,
2026-03-03T10:05:00Z,n1,failure,,Not responding
2026-03-12T08:00:00Z,n1,ue,A1,
2026-03-13T08:00:00Z,n2,ue,GPU0,Xid 48
2026-03-20T08:00:00Z,n3,failure,,Not responding
END
  ueguard import --db s.db events.csv
}

report() {
  ueguard report --db s.db "$@"
}

@test "an imported history gives failures and modules, and says that their cost is not known" {
  run -0 report
  has "$output" 'There were 4 failures.' 'No engine ran' 'cannot tell what the failures cost' \
    '2 uncorrected errors from 2026-03-03T10:00:00Z to 2026-03-12T08:00:00Z' '(Xid 48)' 'no inventory'
  [[ $(report --table causes --csv | xargs) == 'cause,failures,watched,jobs,lost_node_hours dram,2,0,, gpu,1,0,, other,1,0,, outage,0,0,,' ]]
  [[ $(report --table weeks --csv | cut -d, -f1,2 | xargs) == 'week,failures 2026-03-16,1 2026-03-09,2 2026-03-02,1' ]]
  has "$(report --table summary --csv)" ',unknown,4,0,,,,,,,,,,,2'
}

@test "a replaced module leaves the list, and its node stays among those that fail again" {
  ueguard replaced --db s.db n1 A1
  [[ $(report --table replacements --csv | cut -d, -f1-5 | xargs) == 'rank,node,host,slot,type 1,n2,n2,GPU0,GPU' ]]
  has "$(report --table nodes --csv)" n1,n1,2,2,
}

@test "--since and --until take dates and durations, and an empty period is said to be one" {
  has "$(report --since 2026-03-12 --until '2026-03-13 08:00')" 'There was 1 failure.'
  has "$(report --since 1h)" 'nothing from this period' 'It runs from 2026-03-02T00:00:00Z to'
  report --until 2020-01-01 --json --html empty.html | python3 -m json.tool
  run -2 report --since 2026-04-01 --until 2026-03-01
  has "$output" '--since must be before --until'
  run -2 report --since soon
  run -2 report --table dimms
  has "$output" 'is none of summary, savings'
  run -2 report --html s.db
  run -1 ueguard report --db missing.db
  [[ ! -e missing.db ]]
}

@test "a year or a date without dashes is not taken for seconds since 1970" {
  for command in report events forget; do
    for time in 90 2026 20260312; do
      run -2 ueguard "$command" --db s.db --since "$time"
      has "$output" 'write 2026-03-01'
    done
  done
  has "$(report --since 0)" 'There were 4 failures.'
  has "$(report --since "$(date -d 2026-03-14 +%s)")" 'There was 1 failure.'
}

@test "the page names users, so it follows the umask and keeps a file's mode" {
  (umask 077 && report --html page.html)
  [[ $(stat -c %a page.html) == 600 ]]
  chmod 640 page.html
  report --html page.html
  [[ $(stat -c %a page.html) == 640 ]]
}

@test "CSV and JSON have the same tables, and names and labels stay text everywhere" {
  printf 'time,node,kind,dimm\n2026-03-21T00:00:00Z,n9,ue,"=1+1<script>""\033[2J"\n' >odd.csv
  ueguard import --db s.db odd.csv
  printf 'Handle 0x0001, DMI type 17, 40 bytes\nMemory Device\n\tSize: 8 GB\n\tLocator: A1\n\tType: DDR4\n\tManufacturer: <b>@x\n\tSerial Number: +12ab\n\tPart Number: <i>&amp;\n\n' >dmi.txt
  ueguard import --db s.db --node n1 dmi.txt
  report --html page.html >text
  report --csv >all.csv
  report --json >all.json
  lacks "$(cat text all.csv page.html)" $'\e'
  python3 - <<'END'
import csv, json
from html.parser import HTMLParser

rows, tables = list(csv.DictReader(open("all.csv"))), json.load(open("all.json"))
assert tables.pop("notes")[0] == {"kind": "verdict", "text": "There were 5 failures."}
for name, table in tables.items():
    assert len(table) == sum(row["table"] == name for row in rows), name
assert {"'=1+1<script>\"?[2J", "A1"} < {row["slot"] for row in rows}
assert "'+12ab" in {row["serial"] for row in rows}
assert tables["replacements"][0]["serial"] == "+12ab"

tags, texts = set(), set()
parser = HTMLParser()
parser.handle_starttag = lambda tag, attributes: tags.add(tag)
parser.handle_data = texts.add
parser.feed(open("page.html").read())
assert not tags & {"script", "b", "i"}, tags
assert {"=1+1<script>\"?[2J", "<b>@x", "<i>&amp;", "<b>@x <i>&amp;"} < texts
END
}

@test "a store of either format gives a report and is left as it is" {
  cp "$ROOT/tests/fixtures/format-1.db" s1.db
  has "$(ueguard report --db s1.db)" 'No engine ran' 'Failure rates by maker and part' MakerC
  cmp s1.db "$ROOT/tests/fixtures/format-1.db"
  gunzip -c "$ROOT/tests/fixtures/format-2.db.gz" >s2.db
  has "$(ueguard report --db s2.db)" 'No engine ran' MakerC
  gunzip -c "$ROOT/tests/fixtures/format-2-records.db.gz" >s3.db
  has "$(ueguard report --db s3.db --limit 1)" 'Failures ended 21 jobs and cost 276 node-hours.' \
    'kept 1,283 node-hours and took 33, and drained nodes stood idle for 18.' \
    '11,241 node-hours, of which 57% were protected' 'too small to tell' 'And 20 more' \
    'idle in drains on a prediction'
}

@test "the real Titan log's failures are those that the backtest counts" {
  needs_data failures/titan.csv.gz
  zcat "$DATA/failures/titan.csv.gz" | awk -F, 'NR == 1 || ($1 ~ /^2016-0[1-6]/ && $3 != "boot")' >titan.csv
  ueguard import --db titan.db titan.csv
  counted=$(ueguard backtest --db titan.db --calibration --by-year --csv | awk -F, 'NR > 1 { n += $4 } END { print n }')
  ((counted > 500))
  has "$(ueguard report --db titan.db --table summary --csv)" ",unknown,$counted,"
}

#!/usr/bin/env bats
# The whole path on a real error log: the HBM errors of Wu et al., USENIX ATC 2024.
load engine

@test "a real log, moved to this cluster and to now, raises a node's risk and reaches a job" {
  needs_data calchas/dataset.csv
  start_guarded policy.time_scale=36000 checkpoint.min_interval=2s --nodes 50
  ueguard import --db hbm.db "$DATA/calchas/dataset.csv" \
    --column time=Time --column node=Server --column dimm=Name+Stack --column kind=EccType \
    --column rank=SID+PcId --column bank=BankGroup+BankArray --column row=Row --column column=Col \
    --kind CE=ce --kind UEO=ue_warning --kind UER=ue
  ueguard events --db hbm.db --csv >hbm.csv
  [[ $(awk -F, 'NR > 1 { n[$3] += $4; nodes[$2] } END { for (k in nodes) c++; print n["ce"], n["ue_warning"], n["ue"], c }' hbm.csv) == '10470 9587 334 50' ]]

  # The server with the log's last event becomes n1. The last day's events are held back.
  python3 - <<'END'
import csv, time
from datetime import datetime
header, *rows = csv.reader(open("hbm.csv"))
names = {server: f"n{i + 1}" for i, server in enumerate(dict.fromkeys(row[1] for row in reversed(rows)))}
seconds = lambda row: int(datetime.fromisoformat(row[0]).timestamp())
end, now = seconds(rows[-1]), int(time.time())
for name, late in ("history.csv", False), ("last_day.csv", True):
    moved = [[seconds(row) + now - end, names[row[1]], *row[2:]] for row in rows if (seconds(row) > end - 86400) == late]
    csv.writer(open(name, "w")).writerows([header, *moved])
END
  ueguard import history.csv
  has "$(ueguard train)" 'Forest: 100 trees' 'Stored: '
  write_saver
  job=$(submit -J science -w n1 --ue-checkpoint=B:USR1 saver.sh)
  eventually test -e science.ready

  cat last_day.csv >>log/live.log
  eventually counted n1 "$(cat history.csv last_day.csv | awk -F, '$2 == "n1" { n += $4 } END { print n }')"
  eventually shows 'Comment=ueguard:{risk=' scontrol show node n1
  eventually test -s science.saves
  has "$(ueguard decisions --job "$job")" checkpoint n1
  drained_are ''
}

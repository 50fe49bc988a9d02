"""report_peer.py STORE: the report's tables of failures and modules, with pandas on the store's views.

It leaves out the predictions, outages, moved modules and intervals, all of which favours it.
"""

import sqlite3
import sys

import pandas as pd

DAY = 86400


def main() -> None:
    store = sqlite3.connect(sys.argv[1])
    first, last = store.execute("SELECT min(first_event), max(last_event) FROM nodes").fetchone()
    events = pd.read_sql("SELECT epoch, node, slot, kind, count FROM event_details"
                         " WHERE kind IN ('ue', 'ue_warning', 'failure')", store).sort_values("epoch")
    recent = pd.read_sql("SELECT node, slot, epoch / 86400 AS day, sum(count) AS ces FROM event_details"
                         f" WHERE epoch > {last - 30 * DAY} AND kind = 'ce' GROUP BY 1, 2, 3", store)
    dimms = pd.read_sql("SELECT node, dimm AS slot, manufacturer, part, serial FROM dimms", store)
    replaced = pd.read_sql("SELECT node, dimm AS slot, max(epoch) AS replaced FROM replacements GROUP BY 1, 2", store)

    reports = events[events.kind != "ue_warning"]
    failures = reports[~(reports.groupby("node").epoch.diff() < 3600)]
    print(pd.crosstab((failures.epoch + 3 * DAY) // (7 * DAY), failures.kind).to_csv())
    print(failures.node.value_counts().loc[lambda counts: counts > 1].to_csv())

    slot = ["node", "slot"]
    faults = events.merge(replaced, how="left", on=slot)
    faults = faults[~(faults.epoch < faults.replaced.astype(float))].groupby(slot).epoch.agg(["count", "min", "max"])
    storms = recent.groupby(slot).ces.agg(total="sum", most="max").query("most >= 50")
    listed = pd.concat([faults.reset_index(), storms.reset_index()]).merge(dimms, how="left", on=slot)
    print(listed.sort_values("count", ascending=False).to_csv())

    failed = failures.drop_duplicates(slot).merge(dimms, on=slot).part.value_counts()
    print((failed / (dimms.part.value_counts() * (last - first) / DAY / 365.25)).to_csv())


if __name__ == "__main__":
    main()

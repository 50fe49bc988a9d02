"""`ueguard report` against pandas and a limit of 2 s, and what the engine's records cost."""

import os
import sqlite3
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from harness import HERE, Argument, Bench, Usage, measure

RECORDS = ("job_runs", "job_runs_by_stage", "requested_checkpoints", "job_days", "node_states", "watched_hours")


def simulated(bench: Bench, name: str, *options: Argument) -> Path:
    store = bench.scratch / f"{name}.db"
    measure(bench.ueguard, "simulate", "--db", store, "--seed", 23, "--node-prefix", "n", *options)
    return store


def time_report(bench: Bench, name: str, store: Path, against_pandas: bool = True) -> None:
    work = f"Report with its page: {name}"
    ours = []
    theirs: list[Usage] = []
    for _ in range(bench.rounds):
        ours.append(measure(bench.ueguard, "report", "--db", store, "--html", os.devnull))
        # The peer reads every event, which takes long.
        if against_pandas and find_spec("pandas") and len(theirs) < 2:
            theirs.append(measure(sys.executable, HERE / "report_peer.py", store))
    bench.limit(work, [usage.seconds for usage in ours], 2, "s")
    bench.note(f"{min(usage.cpu_seconds for usage in ours):.2f} s of CPU time, {ours[0].peak_mb:.0f} MB")
    if theirs:
        bench.report(f"{work}, in CPU time", "pandas", [usage.cpu_seconds for usage in ours[:len(theirs)]],
                     [usage.cpu_seconds for usage in theirs], 2)
    elif against_pandas:
        bench.missing(work, "pandas", "apt-get install python3-pandas", 2)


def time_records(bench: Bench) -> None:
    nodes = bench.size(10_000, 300)
    store = simulated(bench, "quarter", "--nodes", nodes, "--days", bench.size(91, 20))
    jobs, seconds = measure(bench.build / "quarter", store).output.split()
    with closing(sqlite3.connect(store)) as database:
        (size,) = database.execute(f"SELECT sum(pgsize) FROM dbstat WHERE name IN {RECORDS}").fetchone()
    name = f"a quarter of {nodes:,} nodes and {int(jobs):,} jobs"
    bench.note(f"{name}: {size / 1e6:.0f} MB of records, and {float(seconds) * 1e3:.1f} ms of CPU time "
               "for a review that records a whole hour's jobs")
    time_report(bench, name, store, against_pandas=False)


def run(bench: Bench) -> None:
    titan = bench.data / "failures" / "titan.csv.gz"
    if titan.exists():
        measure(bench.ueguard, "import", "--db", bench.scratch / "titan.db", titan)
        time_report(bench, "the Titan log", bench.scratch / "titan.db")
    else:
        bench.missing("Report on the Titan log", "pandas", f"{titan} is absent", 2)
    nodes = bench.size(3056, 100)
    for name, size, ce_scale in (("errors", nodes, 10), ("nodes", 10 * nodes, 1)):
        store = simulated(bench, name, "--days", 760, "--nodes", size, "--ce-scale", ce_scale)
        time_report(bench, f"a simulated MareNostrum 3 with ten times the {name}", store)
        store.unlink()
    time_records(bench)

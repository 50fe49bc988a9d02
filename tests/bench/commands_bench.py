"""Each command on a small store, on MareNostrum 3's and on ten times that. All are simulated."""

import os
from pathlib import Path

from harness import Argument, Bench, Usage, measure

NO_SLURM = {"SLURM_CONF": "/nonexistent/slurm.conf"}
ANY_SIZE: dict[str, list[Argument]] = {
    "status": ["status"],
    "explain": ["explain", "n7"],
    "doctor": ["doctor"],
    "decisions": ["decisions"],
    "models": ["models"],
    "events --since 1d": ["events", "--since", "1d"],
}
WHOLE_HISTORY: dict[str, list[Argument]] = {
    "events --csv": ["events", "--csv"],
    "dimms": ["dimms"],
    "backtest --accounting paper": ["backtest", "--accounting", "paper"],
    "backtest, a replay of simulated jobs": ["backtest", "--placements", 10],
}


def timed(bench: Bench, store: Path, words: list[Argument]) -> Usage:
    return measure(bench.ueguard, *words, "--db", store, env=NO_SLURM, stdout=Path(os.devnull),
                   statuses=(0, 1) if words[0] == "doctor" else (0,))


def usage_at(bench: Bench, nodes: int, days: int, ce_scale: int) -> dict[str, Usage]:
    store = bench.scratch / f"{nodes}-{days}-{ce_scale}.db"
    usage = {"simulate": timed(bench, store, ["simulate", "--nodes", nodes, "--days", days, "--seed", 23,
                                              "--ce-scale", ce_scale, "--node-prefix", "n"])}
    usage["train"] = timed(bench, store, ["train"])
    for name, words in ANY_SIZE.items():
        usage[name] = min((timed(bench, store, words) for _ in range(bench.rounds)), key=lambda u: u.seconds)
    for name, words in WHOLE_HISTORY.items():
        usage[name] = timed(bench, store, words)
    usage["replaced"] = timed(bench, store, ["replaced", "n7", "CPU1_DIMM_A1"])
    return usage


def run(bench: Bench) -> None:
    nodes = bench.size(3056, 300)
    small, usual, large = (usage_at(bench, *size) for size in ((100, 90, 1), (nodes, 760, 1), (nodes, 760, 10)))
    for name in usual:
        bench.note(f"{name}: " + ", ".join(f"{at[name].seconds:.3g} s and {at[name].peak_mb:.0f} MB"
                                           for at in (small, usual, large)))
        # A day's events, too, are ten times as many.
        constant = name in ANY_SIZE and not name.startswith("events")
        bench.report(f"{name} on ten times the errors", "the same time" if constant else "ten times the time",
                     [large[name].seconds], [usual[name].seconds * (1 if constant else 10)], 1)

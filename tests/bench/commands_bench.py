"""Each command on a small store, on MareNostrum 3's and on ten times that. All are simulated."""

import itertools
import os
from collections import defaultdict
from pathlib import Path

from harness import Argument, Bench, Usage, measure

NO_SLURM = {"SLURM_CONF": "/nonexistent/slurm.conf"}
TRAIN: dict[str, list[Argument]] = {"train": ["train"]}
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
    "replaced": ["replaced", "n7", "CPU1_DIMM_A1"],
}

# Equal times differ by about a tenth from run to run.
NO_SLOWER = 0.9


def timed(bench: Bench, store: Path, words: list[Argument]) -> Usage:
    return measure(bench.ueguard, *words, "--db", store, env=NO_SLURM, stdout=Path(os.devnull),
                   statuses=(0, 1) if words[0] == "doctor" else (0,))


class Site:
    """A simulated store, and what each command took on it."""

    def __init__(self, bench: Bench, nodes: int, days: int, ce_scale: int) -> None:
        self.bench = bench
        self.store = bench.scratch / f"{nodes}-{days}-{ce_scale}.db"
        self.usage: dict[str, list[Usage]] = defaultdict(list)
        self.run("simulate", ["simulate", "--nodes", nodes, "--days", days, "--seed", 23,
                              "--ce-scale", ce_scale, "--node-prefix", "n"])

    def run(self, name: str, words: list[Argument]) -> None:
        self.usage[name].append(timed(self.bench, self.store, words))

    def best(self, name: str) -> Usage:
        return min(self.usage[name], key=lambda usage: usage.seconds)


def run(bench: Bench) -> None:
    nodes = bench.size(3056, 300)
    sites = [Site(bench, *size) for size in ((100, 90, 1), (nodes, 760, 1), (nodes, 760, 10))]
    # The sites take turns, so that a busy spell of the machine slows each.
    for commands, rounds in ((TRAIN, 1), (ANY_SIZE, 3 * bench.rounds), (WHOLE_HISTORY, 1)):
        for (name, words), _, site in itertools.product(commands.items(), range(rounds), sites):
            site.run(name, words)
    _, usual, large = sites
    for name in usual.usage:
        bench.note(f"{name}: " + ", ".join(f"{site.best(name).seconds:.3g} s and "
                                           f"{site.best(name).peak_mb:.0f} MB" for site in sites))
        # A day's events, too, are ten times as many.
        constant = name in ANY_SIZE and not name.startswith("events")
        bench.report(f"{name} on ten times the errors", "the same time" if constant else "ten times the time",
                     [large.best(name).seconds], [usual.best(name).seconds * (1 if constant else 10)],
                     NO_SLOWER)

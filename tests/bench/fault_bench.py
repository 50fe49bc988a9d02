"""Fault campaigns against re-running, learning against scikit-learn, and the cost of the calls."""

import bisect
import csv
import os
import subprocess
import time
from functools import partial
from pathlib import Path

from harness import HERE, ROOT, Argument, Bench, measure

DECKS = {"scf": "scf", "sedov": "sedov", "smo": "svm", "libsvm": "svm"}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def decks_of(application: str) -> list[Path]:
    return sorted((ROOT / "tests/apps/decks" / DECKS[application]).iterdir())


def inject(bench: Bench, application: str, *options: Argument) -> float:
    campaign = bench.scratch / "faults.db"
    campaign.unlink(missing_ok=True)
    decks = [f"--deck={deck}" for deck in decks_of(application)]
    return measure(bench.ueguard, "fault", "inject", "--db", campaign, *decks, *options, "--",
                   bench.build / "tests/apps" / application).seconds


def compare_learning(bench: Bench) -> None:
    inject(bench, "sedov", "--fault", "permanent", "--trials", bench.size(12, 4))
    campaign = bench.scratch / "faults.db"
    said: dict[str, str] = {}

    def ours() -> float:
        # A model that misses its rate on the held-out decks has cost as much, and gives status 1.
        usage = measure(bench.ueguard, "fault", "learn", "--db", campaign, "--threads", 1, "--csv",
                        "--model", bench.scratch / "faults.model", statuses=(0, 1))
        row = next(r for r in csv.DictReader(usage.output.splitlines()) if r["chosen"] == "yes")
        said["ueguard"] = f"{row['learner']} {row['errors_caught']} {row['innocuous_passed']}"
        return usage.seconds

    def theirs() -> float:
        python = bench.peer_python if bench.peer_python.exists() else Path("/usr/bin/python3")
        output = measure(python, "-B", HERE / "fault_peer.py", campaign, env=ONE_THREAD).output
        seconds, version, chosen = output.strip().split(maxsplit=2)
        said[f"scikit-learn {version}"] = chosen
        return float(seconds)

    bench.compare("Learning a fault model: eight learners and six mixes, one thread", ours,
                  {"scikit-learn": theirs}, 2, rounds=3)
    for who, chosen in said.items():
        bench.note(f"{who} chose, caught and passed: {chosen}")


def least_seconds(*command: Argument) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([str(word) for word in command], capture_output=True, check=False)
        return time.perf_counter() - start

    return min(once() for _ in range(40))


def count_calls(program: Path, deck: Path) -> int:
    """A drill for an unknown structure complains at its call, if the run gets so far."""

    def ends_before(call: int) -> bool:
        drill = {**os.environ, "UEGUARD_FAULT_DRILL": f"unknown@{call}"}
        return not subprocess.run([program, deck], env=drill, capture_output=True, check=True).stderr

    return bisect.bisect_left(range(1, 1 << 24), True, key=ends_before)


def limit_calls(bench: Bench) -> None:
    """The cost is too small to see between two runs, so it is the calls times the time of one."""
    step, converging = map(float, measure(bench.build / "bench-fault-calls").output.split())
    for application in DECKS:
        program, deck = bench.build / "tests/apps" / application, decks_of(application)[2]
        # With no deck the program only starts, which would hide the calls.
        seconds = least_seconds(program, deck) - least_seconds(program)
        each = converging if application in ("scf", "smo") else step
        bench.limit(f"Fault calls with no campaign, in {application}",
                    [100 * each * count_calls(program, deck) / seconds], 1, "%")
    bench.note(f"a report of progress takes at most {1e9 * max(step, converging):.1f} ns")


def run(bench: Bench) -> None:
    for application in DECKS:
        campaign = partial(inject, bench, application, "--trials", bench.size(2, 1))
        bench.compare(f"A fault campaign on {application}", campaign,
                      {"re-running each trial": partial(campaign, "--rerun")}, 2, rounds=3)
    compare_learning(bench)
    limit_calls(bench)

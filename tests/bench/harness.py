"""Runs ueguard beside its peers, prints the ratios with their spread, and writes bench.csv.

A benchmark is a module here named NAME_bench.py, with a function `run(bench: Bench) -> None`.
A program that it needs goes in EXTRA_PROGRAMS and in `bench_programs`.
"""

import argparse
import csv
import importlib
import math
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

# Does the work once and returns its cost, which is seconds unless the comparison says otherwise.
Trial = Callable[[], float]
Argument = str | int | float | Path


@dataclass(frozen=True)
class Usage:
    """What one run of a program took."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str


@dataclass(frozen=True)
class Result:
    """One row of the table. With no ratios, it could not be measured and `detail` says why."""

    work: str
    peer: str
    ratios: Sequence[float]
    target: float | None
    detail: str

    @property
    def ratio(self) -> float | None:
        return statistics.median(self.ratios) if self.ratios else None

    def __str__(self) -> str:
        name = f"{self.work}, against {self.peer}"
        if self.ratio is None:
            return f"{name}\n    NOT MEASURED: {self.detail}"
        figure = f"{self.ratio:.2f}x"
        if len(self.ratios) > 1:
            figure += f" ({min(self.ratios):.2f} to {max(self.ratios):.2f})"
        if self.target is not None:
            verdict = "met" if self.ratio >= self.target else "MISSED"
            figure += f", target {self.target:g}x {verdict}"
        return f"{name}\n    {figure}; {self.detail}"


def show_cost(cost: float, unit: str) -> str:
    if unit == "s":
        for name, size in (("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3)):
            if cost < 999.5 * size:
                return f"{cost / size:.3g} {name}"
    return f"{cost:.3g} {unit}" if cost < 999.5 else f"{cost:,.0f} {unit}"


def measure(*command: Argument, stdin: Path | None = None, stdout: Path | None = None,
            env: Mapping[str, str] | None = None, statuses: Sequence[int] = (0,)) -> Usage:
    """Runs a program, which must exit with one of `statuses`. `env` adds to the environment."""
    words = [str(word) for word in command]
    with (open(stdin or os.devnull, "rb") as source,
          open(stdout, "w+b") if stdout else tempfile.TemporaryFile() as sink,
          tempfile.NamedTemporaryFile("r") as report):
        # A child of Python would inherit Python's own peak memory, so GNU time is its parent.
        timed = ["time", "--quiet", "--output", report.name, "--format", "%U %S %M", *words]
        start = time.perf_counter()
        done = subprocess.run(timed, stdin=source, stdout=sink, stderr=subprocess.PIPE,
                              env={**os.environ, **(env or {})}, check=False)
        seconds = time.perf_counter() - start
        if done.returncode not in statuses:
            raise RuntimeError(f"{shlex.join(words)} exited with {done.returncode}:\n"
                               + done.stderr.decode(errors="replace"))
        user, system, peak_kb = map(float, report.read().split())
        sink.seek(0)
        output = "" if stdout else sink.read().decode(errors="replace")
    return Usage(seconds, user + system, peak_kb / 1024, output)


@dataclass
class Bench:
    """What a benchmark is given. `scratch` is an empty folder, removed when the benchmark ends."""

    build: Path
    scratch: Path
    quick: bool
    rounds: int
    results: list[Result] = field(default_factory=list)

    @property
    def ueguard(self) -> Path:
        return self.build / "ueguard"

    @property
    def data(self) -> Path:
        """The public data sets, which may be absent."""
        return Path(os.environ.get("UEGUARD_DATA", ROOT.parent / "shared" / "data"))

    @property
    def peer_python(self) -> Path:
        """The Python that `make bench-peers` installs, which may be absent."""
        return Path(os.environ.get("UEGUARD_PEERS", self.build / "peers")) / "bin" / "python"

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def compare(self, work: str, ours: Trial, peers: Mapping[str, Trial], target: float | None,
                unit: str = "s", rounds: int | None = None) -> None:
        """Runs all in turn, round after round, and reports each peer's cost over ours."""
        trials = [ours, *peers.values()]
        costs: list[list[float]] = [[] for _ in trials]
        for turn in range(min(rounds or self.rounds, self.rounds)):
            # The order rotates, so that none always runs on what another left in the caches.
            for place in range(len(trials)):
                index = (turn + place) % len(trials)
                costs[index].append(trials[index]())
        for peer, theirs in zip(peers, costs[1:]):
            self.report(work, peer, costs[0], theirs, target, unit)

    def report(self, work: str, peer: str, ours: Sequence[float], theirs: Sequence[float],
               target: float | None, unit: str = "s") -> None:
        """Reports costs that were measured in pairs."""
        ratios = [b / a if a > 0 else math.inf for a, b in zip(ours, theirs, strict=True)]
        a, b = (show_cost(statistics.median(costs), unit) for costs in (ours, theirs))
        self._add(Result(work, peer, ratios, target, f"{a} against {b}"))

    def limit(self, work: str, ours: Sequence[float], most: float, unit: str) -> None:
        """Reports costs against a fixed limit."""
        self.report(work, f"a limit of {most:g} {unit}", ours, [most] * len(ours), 1, unit)

    def missing(self, work: str, peer: str, remedy: str, target: float | None = None) -> None:
        """Says that something could not be measured, and what would let it be."""
        self._add(Result(work, peer, [], target, remedy))

    def has_program(self, work: str, program: str, package: str) -> bool:
        """Whether a peer's program is installed. If not, it says so."""
        if shutil.which(program) is None:
            self.missing(work, program, f"install it with: apt-get install {package}")
            return False
        return True

    def note(self, text: str) -> None:
        print(f"  ({text})", flush=True)

    def _add(self, result: Result) -> None:
        self.results.append(result)
        print(f"  {result}".replace("\n", "\n  "), flush=True)


def write_csv(path: Path, results: Sequence[Result]) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["work", "peer", "ratio", "target"])
        for result in results:
            ratio = "" if result.ratio is None else f"{result.ratio:.3f}"
            target = "" if result.target is None else f"{result.target:g}"
            table.writerow([result.work, result.peer, ratio, target])


def parse_arguments() -> argparse.Namespace:
    known = sorted(path.name.removesuffix("_bench.py") for path in HERE.glob("*_bench.py"))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(known)}")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--quick", action="store_true", help="small inputs, to try a benchmark")
    parser.add_argument("--rounds", type=int, help="runs of each side (default: 5, or 2 if quick)")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in known:
            parser.error(f"no benchmark is named {name!r}; there are: {', '.join(known)}")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if shutil.which("time") is None:
        parser.error("GNU time is missing; install it with: apt-get install time")
    arguments.names = arguments.names or known
    return arguments


def main() -> int:
    """Fails if a benchmark breaks. A missed target is reported, and is no failure."""
    arguments = parse_arguments()
    build = arguments.build.resolve()
    rounds = arguments.rounds or (2 if arguments.quick else 5)
    results: list[Result] = []
    broken = []
    print("A ratio is the peer's cost over ueguard's: the median of the rounds, and their range.")
    for name in arguments.names:
        print(f"{name}{' (quick: not the real sizes)' if arguments.quick else ''}", flush=True)
        with tempfile.TemporaryDirectory(prefix="ueguard-bench-") as scratch:
            bench = Bench(build, Path(scratch), arguments.quick, rounds, results)
            try:
                importlib.import_module(f"{name}_bench").run(bench)
            except Exception:
                traceback.print_exc()
                bench.missing(name, "its peers", "the benchmark failed, as shown above")
                broken.append(name)
        write_csv(build / "bench.csv", results)

    met = [r.ratio >= r.target for r in results if r.ratio is not None and r.target is not None]
    unmeasured = sum(result.ratio is None for result in results)
    print(f"{sum(met)} of {len(met)} targets met, {unmeasured} not measured: {build / 'bench.csv'}")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())

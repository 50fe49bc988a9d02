"""The engine beside a real slurmctld with 10,000 nodes and 2,000 jobs. The errors are simulated.

UEGUARD_QUIET_MINUTES sets the length of the quiet spell; 60 is the whole hour.
"""

import math
import os
import re
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import ROOT, Argument, Bench
from private_cluster import Cluster, private_cluster, wait_until

PROBES = 8
PAPER_INTERVAL = 60.0
PROBE = """#!/bin/bash
trap 'echo "$EPOCHREALTIME" >>"$SLURMD_NODENAME.signals"; ueguard checkpointed' USR1
while :; do sleep 1000 & wait; done
"""


class Machine:
    """A private cluster of full size."""

    def __init__(self, daemons: Cluster, nodes: int) -> None:
        self.run = daemons.run
        self.folder = daemons.folder
        self.nodes = nodes

    def fill(self, opted_in: bool) -> None:
        """A job on each five nodes; every second one asks for checkpoints."""
        for index, first in enumerate(range(PROBES + 1, self.nodes, 5)):
            terms = ["--ue-checkpoint=USR1", "--ue-cost=10min"] if opted_in and index % 2 else []
            self.run("salloc", "--no-shell", "--immediate=10", "-w", f"n[{first}-{min(first + 4, self.nodes)}]", *terms)

    def load_history(self) -> None:
        self.run("ueguard", "simulate", "--nodes", self.nodes, "--days", 365, "--seed", 11,
                 "--rates", ROOT / "predictor/risk/starter_rates.csv",
                 "--node-prefix", "n", "--db", self.folder / "store/ueguard.db")
        self.run("ueguard", "train")

    def controller_seconds(self) -> float:
        pid = (self.folder / "slurmctld.pid").read_text().strip()
        fields = Path(f"/proc/{pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def engine_pid(self) -> int:
        return int(re.findall(r"process (\d+)", self.run("ueguard", "status"))[0])

    def restart_engine(self) -> None:
        old = self.engine_pid()
        os.kill(old, signal.SIGTERM)
        wait_until(lambda: re.search(rf"process (?!{old}\b)", self.run("ueguard", "status")) is not None,
                   "a new engine")

    def engine_peak_mb(self) -> float:
        pid = self.engine_pid()
        return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024

    def node_updates(self) -> int:
        return sum(map(int, re.findall(r"REQUEST_UPDATE_NODE .*count:(\d+)", self.run("sdiag"))))

    def log(self, node: str, label: str, rows: range) -> None:
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        with (self.folder / "log" / f"{node}.log").open("a") as file:
            file.write("".join(
                f"{stamp} {node} kernel: EDAC MC0: 1 CE memory read error on {label} (channel:1 "
                f"slot:0 page:{row:#x} offset:0x0 grain:32 syndrome:0x0 -  PhysicalRankId:0x1 "
                f"Row:{row % 65536:#x} Column:{row * 8 % 1024:#x} Bank:0x1 BankGroup:0x2)\n"
                for row in rows))


@contextmanager
def cluster_of(bench: Bench, *options: Argument) -> Iterator[Machine]:
    nodes = bench.size(10_000, 500)
    with private_cluster(bench.build, "--nodes", str(nodes), *map(str, options),
                         "--slurm", "SchedulerParameters=batch_sched_delay=0") as daemons:
        yield Machine(daemons, nodes)


@contextmanager
def meanwhile(step: Callable[[], object]) -> Iterator[None]:
    """Repeats `step` on another thread."""
    done = threading.Event()

    def repeat() -> None:
        while not done.is_set():
            step()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def signal_times(cluster: Machine, node: str) -> list[float]:
    path = cluster.folder / f"{node}.signals"
    return list(map(float, path.read_text().split())) if path.exists() else []


def delays(cluster: Machine, count: int) -> list[float]:
    """From a failing DIMM's lines to the handler of the job on its node, one node after another."""
    measured = []
    for sample in range(count):
        node = f"n{sample % PROBES + 1}"
        before = len(signal_times(cluster, node))
        start = time.time()
        cluster.log(node, "A1", range(sample * 40, sample * 40 + 40))
        while len(times := signal_times(cluster, node)) == before:
            if time.time() > start + 2 * PAPER_INTERVAL:
                raise RuntimeError(cluster.run("ueguard", "explain", node))
            time.sleep(0.005)
        measured.append(times[before] - start)
        # A new module makes the node healthy again. Its own errors must come in a later second.
        time.sleep(1 - time.time() % 1)
        cluster.run("ueguard", "replaced", node, "A1")
    return measured


def storm(cluster: Machine) -> None:
    """A million errors an hour on one DIMM."""
    first = time.time_ns() % 1_000_000
    cluster.log("n100", "B1", range(first, first + 28))
    time.sleep(0.1)


def time_signals(bench: Bench) -> None:
    # Reviews keep their usual minute, so only the errors themselves can bring a signal sooner.
    settings = ["[policy]", "time_scale=300", "[checkpoint]", "min_interval=1s", "[engine]", "interval=1min"]
    options = [word for line in settings for word in ("--ueguard", line)]
    with cluster_of(bench, "--slurmds", PROBES, *options) as cluster:
        cluster.fill(opted_in=True)
        cluster.load_history()
        bench.limit("The engine's peak memory while a year of history is loaded beside it",
                    [cluster.engine_peak_mb()], 200, "MB")
        cluster.restart_engine()
        (cluster.folder / "probe.sh").write_text(PROBE)
        for probe in range(1, PROBES + 1):
            cluster.run("sbatch", "-w", f"n{probe}", "--ue-checkpoint=B:USR1", "--ue-cost=20ms",
                        "--chdir", cluster.folder, cluster.folder / "probe.sh")
        time.sleep(10)
        conditions: dict[str, Callable[[], object]] = {
            "": lambda: time.sleep(0.1),
            ", during a storm": lambda: storm(cluster),
            ", during retraining": lambda: cluster.run("nice", "-n", 10, "ueguard", "train", "--threads", 1),
        }
        for name, step in conditions.items():
            with meanwhile(step):
                measured = sorted(delays(cluster, bench.size(100, 8)))
            worst = measured[math.ceil(0.99 * len(measured)) - 1]
            bench.report(f"From a log line to the signal{name}, 99th percentile",
                         "the paper's 60 s interval", [worst], [PAPER_INTERVAL], 30)
            bench.note(f"median {measured[len(measured) // 2]:.3f} s of {len(measured)}")
        bench.limit("The engine's peak memory from a restart on, storm and retraining included", [cluster.engine_peak_mb()], 200, "MB")


def time_quiet_spell(bench: Bench) -> None:
    minutes = float(os.environ.get("UEGUARD_QUIET_MINUTES", bench.size(12, 1)))
    with ExitStack() as stack:
        guarded = stack.enter_context(cluster_of(bench, "--slurmds", 0))
        polled, idle = (stack.enter_context(cluster_of(bench, "--slurmds", 0, "--no-plugins"))
                        for _ in range(2))
        clusters = [guarded, polled, idle]
        guarded.load_history()
        for cluster in (idle, polled, guarded):
            cluster.fill(opted_in=cluster is guarded)
        # The engine's first tokens for the history are not part of a quiet spell.
        time.sleep(bench.size(70, 5))
        updates = guarded.node_updates()
        before = [cluster.controller_seconds() for cluster in clusters]
        end = time.monotonic() + minutes * 60
        while time.monotonic() < end:
            polled.run("squeue")
            polled.run("sinfo")
            time.sleep(30)
        ours, theirs, base = (c.controller_seconds() - b for c, b in zip(clusters, before))
        tick = 1 / os.sysconf("SC_CLK_TCK")
        bench.report(f"slurmctld's added CPU in a quiet {minutes:g} minutes", "squeue and sinfo every 30 s",
                     [max(ours - base, tick)], [max(theirs - base, tick)], 1)
        bench.note(f"{guarded.node_updates() - updates} node updates; a controller left alone took {base:.2f} s")


def run(bench: Bench) -> None:
    time_signals(bench)
    time_quiet_spell(bench)

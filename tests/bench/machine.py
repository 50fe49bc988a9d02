"""A real slurmctld with 10,000 nodes and 2,000 jobs, for benchmarks. The errors are simulated."""

import os
import re
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT, Argument, Bench
from private_cluster import Cluster, private_cluster, wait_until

# The first nodes are left free for batch jobs.
PROBES = 8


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

"""tools/cluster, for benchmarks."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, Argument

SCRIPT = ROOT / "tools" / "cluster"


@dataclass(frozen=True)
class Cluster:
    """A running private cluster."""

    environment: dict[str, str]

    @property
    def folder(self) -> Path:
        return Path(self.environment["UEGUARD_CLUSTER"])

    def run(self, *command: Argument) -> str:
        """Runs a command against the cluster, and returns all that it printed."""
        done = subprocess.run([str(word) for word in command], env=self.environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{command[0]} exited with {done.returncode}:\n{done.stdout}")
        return done.stdout

    def restart(self) -> None:
        self.run(SCRIPT, "restart")


def wait_until(condition: Callable[[], bool], what: str, seconds: float = 60,
               pause: float = 0.1) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(f"waited {seconds:g} s for {what}")
        time.sleep(pause)


@contextmanager
def private_cluster(build: Path, *options: str) -> Iterator[Cluster]:
    """Starts a cluster with the options of tools/cluster. It ends when its input does."""
    with subprocess.Popen([str(SCRIPT), "run", *options, "sh", "-c", "env -0; echo; exec cat"],
                          env={**os.environ, "UEGUARD_BUILD": str(build)}, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as script:
        assert script.stdout is not None
        listing = ""
        while not listing.endswith("\0\n"):
            if not (line := script.stdout.readline()):
                raise RuntimeError("the private cluster did not start")
            listing += line
        yield Cluster(dict(entry.split("=", 1) for entry in listing.split("\0")[:-1]))

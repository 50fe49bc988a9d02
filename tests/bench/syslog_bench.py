"""Import a cluster's syslog, beside grep counting the same memory errors."""

import random
import time
from functools import partial
from pathlib import Path

from harness import Bench, measure

HOSTS = 3000
LINES_A_SECOND = 50
NOISE = [
    "slurmd[{n}]: Launching batch job {n}7 for UID 5{n}",
    "slurmstepd[{n}]: [{n}7.batch] done with job",
    "systemd[1]: Started session-{n}.scope - Session {n} of User root.",
    "CRON[{n}]: (root) CMD (command -v debian-sa1 > /dev/null && debian-sa1 1 1)",
    "sshd[{n}]: Accepted publickey for root from 10.1.0.7 port {n} ssh2: ED25519 SHA256:Zk3vR8qLw",
    "sshd[{n}]: pam_unix(sshd:session): session opened for user root(uid=0) by (uid=0)",
    "chronyd[{n}]: Selected source 10.1.0.1",
    "kernel: [{n}.402113] Lustre: scratch-OST0012-osc: Connection restored to 10.2.0.18@o2ib",
    "kernel: [{n}.100412] python3[{n}]: segfault at 0 ip 00007f3c11a0 sp 00007ffd3e10 error 4",
    "nhc[{n}]: Node Health Check completed successfully",
]
ERROR = (
    "kernel: [{n}.774001] EDAC MC0: 1 CE memory read error on CPU_SrcID#0_MC#0_Chan#{chan}_DIMM#0 "
    "(channel:{chan} slot:0 page:0x{page:x} offset:0x40 grain:32 syndrome:0x0 -  "
    "err_code:0x0101:0x0091 ProcessorSocketId:0x0 MemoryControllerId:0x0 PhysicalRankId:0x1 "
    "Row:0x{row:x} Column:0x88 Bank:0x1 BankGroup:0x2)"
)
# Every kind of line that the import takes, and only the kind that this log holds.
PATTERNS = {
    "grep -cE": r"EDAC MC[0-9]+: [0-9]+ (CE|UE)|\[Hardware Error\]|Memory failure: |NVRM: Xid"
                r"|Linux version ",
    "grep -cE for EDAC lines alone": r"EDAC MC[0-9]+: [0-9]+ (CE|UE)",
}


def write_log(path: Path, size: int) -> int:
    """Writes about `size` bytes, and returns how many lines are errors: one in a hundred."""
    dice = random.Random(1)
    noise = [f" cn{dice.randrange(HOSTS):04} {dice.choice(NOISE)}\n"
             .format(n=dice.randrange(1000, 99999)) for _ in range(200_000)]
    errors = second = 0
    with path.open("w") as log:
        while log.tell() < size:
            stamp = time.strftime("%b %e %H:%M:%S", time.gmtime(1_772_323_200 + second))
            lines = dice.sample(noise, LINES_A_SECOND)
            if dice.random() < LINES_A_SECOND / 100:
                message = ERROR.format(n=second, chan=dice.randrange(3), page=dice.getrandbits(24),
                                       row=dice.getrandbits(16))
                lines[dice.randrange(len(lines))] = f" cn{dice.randrange(300):04} {message}\n"
                errors += 1
            log.write(stamp + stamp.join(lines))
            second += 1
    return errors


def run(bench: Bench) -> None:
    log = bench.scratch / "syslog"
    size = bench.size(2_000_000_000, 100_000_000)
    errors = write_log(log, size)

    def ours() -> float:
        for old in bench.scratch.glob("store*"):
            old.unlink()
        usage = measure(bench.ueguard, "import", "--db", bench.scratch / "store", "--year", 2026,
                        "--timezone", "UTC", log)
        assert f" {errors} events added" in usage.output, usage.output
        return usage.seconds

    def grep(pattern: str) -> float:
        usage = measure("grep", "-cE", pattern, log, env={"LC_ALL": "C"})
        assert int(usage.output) == errors
        return usage.seconds

    bench.compare(f"Import {size / 1e9:g} GB of syslog, 1% of its lines memory errors", ours,
                  {name: partial(grep, pattern) for name, pattern in PATTERNS.items()}, 0.5)

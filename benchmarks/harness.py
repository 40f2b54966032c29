"""What every benchmark shares: a row of the table, and ways to measure one."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared"
SEED = int(os.environ.get("SEED", 0))  # of the made-up series whose answers are known


@dataclass(frozen=True)
class Timing:
    """One job, timed for tailcast and, where there is one, for its fastest peer."""

    job: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""

    def cells(self) -> dict[str, str]:
        return {
            "Job": self.job,
            "tailcast": duration(self.seconds),
            "Peer": self.peer,
            "Peer's time": duration(self.peer_seconds) if self.peer_seconds else "",
            "Ratio": f"{self.peer_seconds / self.seconds:,.1f}×" if self.peer_seconds else "",
            "Note": self.note,
        }


def duration(seconds: float) -> str:
    """Return a time to three figures."""
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"


def timed(work: Callable[[], object], *, repeats: int = 3) -> float:
    """Return the least of several times, which leaves out compiling and importing."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def timed_command(*arguments: object, repeats: int = 3, **options: object) -> float:
    """Return the time of a whole ``tailcast`` command, from a new process's start to its end."""
    command = [sys.executable, "-m", "tailcast", *map(str, arguments)]
    return timed(
        lambda: subprocess.run(command, check=True, capture_output=True, **options), repeats=repeats
    )


def timed_process(setup: str, work: str) -> tuple[float, float]:
    """Run Python code in a new process. Return the seconds of ``work`` and the peak megabytes."""
    script = (
        f"import re, time\n{setup}\nstart = time.perf_counter()\n{work}\n"
        "peak = re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1]\n"
        "print(time.perf_counter() - start, int(peak) * 1024 / 1e6)"
    )
    done = subprocess.run(
        [sys.executable, "-Wignore", "-c", script], check=True, stdout=subprocess.PIPE
    )
    seconds, megabytes = done.stdout.split()[-2:]
    return float(seconds), float(megabytes)

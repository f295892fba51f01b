"""What benchmarks of servers share: pinned processes, interleaved rounds and a table of medians.

A server has one core. Redis and the load, which starts from this process, share another. Linux only.
"""

import os
import platform
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.support.processes import Process, Redis, Service, find_free_port

PEERS = Path(__file__).parent / "peers"
# High enough that no limiter refuses, though each one counts.
QUOTA = 10**9
SERVER_CORE, LOAD_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))


class Sample(NamedTuple):
    """One round of one contender. An operation is whatever the row counts: a check, a delivery."""

    per_second: float
    p99_ms: float
    cpu_us: float
    """The server's CPU time for each operation."""


class BenchmarkServers:
    """Starts servers on one Redis, and stops them when the benchmark ends."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.directory = Path(stack.enter_context(TemporaryDirectory(prefix="dicehall-bench-")))
        self.redis = stack.enter_context(Redis(self.directory, "--appendfsync", "no"))

    def start_dicehall(self, **settings: object) -> Process:
        """`dicehall serve` as shipped, with its access log and metrics."""
        defaults = {"redis_url": self.redis.url, "redis_allow_data_loss": True, "rate_limit": QUOTA}
        return self._start_pinned(Service(self.directory, **defaults | settings))

    def start_peer(self, *command: str | Path) -> Process:
        """A server that reads PORT, REDIS_URL and QUOTA. `{port}` in the command stands for the port."""
        port = find_free_port()
        env = os.environ | {"PORT": str(port), "REDIS_URL": self.redis.url, "QUOTA": str(QUOTA)}
        words = [str(word).replace("{port}", str(port)) for word in command]
        return self._start_pinned(Process(words, port, self.directory, env | {"NODE_ENV": "production"}))

    def _start_pinned(self, server: Process) -> Process:
        server.command = ["taskset", "--cpu-list", str(SERVER_CORE), *server.command]
        return self._stack.enter_context(server)


@contextmanager
def start_benchmark() -> Iterator[BenchmarkServers]:
    os.sched_setaffinity(0, {LOAD_CORE})
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with ExitStack() as stack:
        yield BenchmarkServers(stack)


def get_cpu_seconds(server: Process) -> float:
    """User and system time so far, of all its threads."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure_medians(contenders: Mapping[str, Callable[[], Sample]], rounds: int) -> dict[str, Sample]:
    """Each takes its turn in every round, so that drift falls on all alike. One more round warms them up."""
    turns = [{name: run() for name, run in contenders.items()} for _ in range(rounds + 1)][1:]
    return {
        name: Sample(*map(median, zip(*(turn[name] for turn in turns), strict=True))) for name in contenders
    }


class ComparisonTable:
    """Collects the samples of several workloads, and prints them as one Markdown table."""

    def __init__(self, unit: str) -> None:
        headers = "Workload", "Server", f"{unit}/s", "p99 ms", "CPU µs each", "Rate ratio", "CPU ratio"
        self._lines = [f"| {' | '.join(headers)} |", "|---|---|--:|--:|--:|--:|--:|"]

    def add_workload(self, title: str, samples: Mapping[str, Sample], *, is_rate_fixed: bool = False) -> None:
        """Each ratio says how many times as fast the first of `samples` is."""
        first = next(iter(samples.values()))
        for name, sample in samples.items():
            cells = [title if sample is first else "", name]
            cells += (
                f"{float(f'{sample.per_second:.3g}'):,.0f}",
                f"{sample.p99_ms:.1f}",
                f"{sample.cpu_us:.1f}",
            )
            cells.append(
                "" if sample is first or is_rate_fixed else f"{first.per_second / sample.per_second:.2f}x"
            )
            cells.append("" if sample is first else f"{sample.cpu_us / first.cpu_us:.2f}x")
            self._lines.append(f"| {' | '.join(cells)} |")
        print(f"Measured: {title}", file=sys.stderr)

    def __str__(self) -> str:
        return "\n".join(self._lines)


def print_comparison(title: str, unit: str, samples: Mapping[str, Sample]) -> None:
    """Print a row for each contender, and how many times faster than it the first one is."""
    table = ComparisonTable(unit.capitalize())
    table.add_workload(title, samples)
    print(table)

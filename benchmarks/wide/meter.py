"""Measures single requests and commands in CPU time, which other work on the machine disturbs least."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import httpx2

from benchmarks.actions import STORES
from benchmarks.harness import BenchmarkServers
from benchmarks.wide.figures import Column, Figures

SCALES = (1, 10)
_PROBE_GAP_SECONDS = 0.01


def get_cpu_ms(pid: int) -> float:
    # The clock that clock_getcpuclockid(3) names. The ticks in /proc are too coarse for one request.
    return time.clock_gettime(~pid << 3 | 2) * 1000


def run_dicehall(*words: object) -> None:
    command = [sys.executable, "-m", "dicehall", *map(str, words)]
    env = os.environ | {"DICEHALL_REDIS_ALLOW_DATA_LOSS": "true"}
    done = subprocess.run(command, capture_output=True, env=env)
    assert done.returncode == 0, done.stderr.decode()


class Meter:
    """Fills one column with the time of Redis, of a server and its odds workers, and of finished commands."""

    def __init__(self, servers: BenchmarkServers, figures: Figures, column: Column) -> None:
        self.servers, self.figures, self.column = servers, figures, column
        self.scale = column[1]
        self.server = None

    @contextmanager
    def run_server(self, **settings: object) -> Iterator[httpx2.Client]:
        self.server = self.servers.start_dicehall(**STORES[self.column[0]] | settings)
        with httpx2.Client(base_url=self.server.url, timeout=120) as http:
            yield http
        self.server.stop()
        self.server = None

    def time_call[T](
        self, row: str, name: str, work: Callable[[], T], counts: Callable[[T], object] = lambda _: True
    ) -> T:
        """Do the work, and keep its time if its outcome `counts`."""
        before = self._get_total_cpu_ms()
        outcome = work()
        spent = self._get_total_cpu_ms() - before
        if counts(outcome):
            self.figures.add_sample(row, self.column, name, spent)
        return outcome

    def time_with_waits(self, row: str, work: Callable[[], object]) -> None:
        """Also keep the most that the server worked while another caller waited for it."""
        pid, waits = self.server.process.pid, [0.0]
        with ThreadPoolExecutor(1) as thread, closing(HTTPConnection("127.0.0.1", self.server.port)) as other:
            working = thread.submit(self.time_call, row, "", work)
            while not working.done():
                before = get_cpu_ms(pid)
                other.request("GET", "/healthz")
                other.getresponse().read()
                waits.append(get_cpu_ms(pid) - before)
                time.sleep(_PROBE_GAP_SECONDS)
            working.result()
        self.figures.add_sample(f"{row}: longest wait of others", self.column, "", max(waits))

    def _get_total_cpu_ms(self) -> float:
        pids = [self.servers.redis.process.pid]
        if self.server:
            pid = self.server.process.pid
            pids += [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]
        finished = resource.getrusage(resource.RUSAGE_CHILDREN)
        return sum(map(get_cpu_ms, pids)) + (finished.ru_utime + finished.ru_stime) * 1000


def create_meters(servers: BenchmarkServers, figures: Figures) -> list[Meter]:
    return [Meter(servers, figures, (store, scale)) for store in STORES for scale in SCALES]

"""HTTP load from wrk, which sends a list of prepared requests over and over."""

import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import orjson

from benchmarks.harness import Sample, get_cpu_seconds
from tests.support.processes import Process

CONNECTIONS = 32
_SCRIPT = Path(__file__).with_suffix(".lua")


class Post(NamedTuple):
    path: str
    body: object
    headers: Mapping[str, str] = {}

    def __bytes__(self) -> bytes:
        body = orjson.dumps(self.body)
        headers = {"Host": "localhost", "Content-Type": "application/json", "Content-Length": len(body)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in {**headers, **self.headers}.items())
        return f"POST {self.path} HTTP/1.1\r\n{lines}\r\n".encode() + body


def prepare_load(
    server: Process, posts: Iterable[Post], seconds: int, operations_each: int = 1
) -> Callable[[], Sample]:
    """One round against `server`, to run any number of times. It fails if any request does."""
    with NamedTemporaryFile(dir=server.directory, delete=False) as prepared:
        prepared.writelines(bytes(post) + b"\0" for post in posts)
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=30s", f"--script={_SCRIPT}"]
    command = ["wrk", *options, f"http://127.0.0.1:{server.port}", "--", prepared.name]

    def measure_sample() -> Sample:
        before = get_cpu_seconds(server)
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        cpu = get_cpu_seconds(server) - before
        requests, failures, duration_us, p99_us = map(float, output.splitlines()[-1].split())
        if failures or not requests:
            raise RuntimeError(f"Requests failed.\n{output}\n{server.log.read_text()[-2000:]}")
        operations = requests * operations_each
        return Sample(operations / duration_us * 1e6, p99_us / 1e3, cpu / operations * 1e6)

    return measure_sample

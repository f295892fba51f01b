"""Real servers on free loopback ports."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

from dicehall.store.protocol import StoreUnavailableError

POLL_INTERVAL_SECONDS = 0.02
HIGH_LIMITS = {"rate_limit": 10**8, "room_create_limit": 10**8, "daily_storage_bytes": 10**12}
REDIS_SERVER = os.environ.get("REDIS_SERVER", "redis-server")


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, timeout_seconds=30):
    """Poll `condition`, and return its first true result."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {timeout_seconds} s"
        time.sleep(POLL_INTERVAL_SECONDS)
    return result


async def wait_until_async(condition, timeout_seconds=60):
    """`wait_until` for an event loop. `condition` may be async, and an unavailable store counts as false."""
    async with asyncio.timeout(timeout_seconds):
        while True:
            with suppress(StoreUnavailableError):
                result = condition()
                if result := await result if asyncio.iscoroutine(result) else result:
                    return result
            await asyncio.sleep(POLL_INTERVAL_SECONDS)


class Process:
    """A server that a test can kill and start again on the same port."""

    def __init__(self, command, port, directory, env=None):
        directory.mkdir(parents=True, exist_ok=True)
        self.command, self.port, self.directory, self.env = command, port, directory, env
        self.log = directory / f"{port}.log"

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.directory, env=self.env, stdout=log, stderr=subprocess.STDOUT
            )
        wait_until(self.is_listening, 60)
        return self

    def is_listening(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1):
            return True
        return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(15)
        self.kill()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Redis(Process):
    def __init__(self, directory, *options):
        port = find_free_port()
        self.url = f"redis://127.0.0.1:{port}"
        persistence = ["--save", "", "--appendonly", "yes", "--appendfsync", "always"]
        command = [REDIS_SERVER, "--bind", "127.0.0.1", "--port", str(port), *persistence, *options]
        super().__init__(command, port, directory)


class Service(Process):
    """`dicehall serve`, with settings given as `rate_limit=5`. Limits default to `HIGH_LIMITS`."""

    def __init__(self, directory, **settings):
        port = find_free_port()
        self.url = f"http://127.0.0.1:{port}"
        settings = {"data_dir": directory / "data"} | HIGH_LIMITS | settings
        env = {name: value for name, value in os.environ.items() if not name.startswith("DICEHALL_")}
        env |= {
            f"DICEHALL_{name.upper()}": str(value) for name, value in settings.items() if value is not None
        }
        super().__init__(
            [sys.executable, "-m", "dicehall", "serve", "--port", str(port)], port, directory, env
        )

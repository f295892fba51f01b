"""The stores on their own: what a commit, a read, a dump and a restore cost as a room grows."""

import asyncio
import io
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from benchmarks.harness import SERVER_CORE, get_cpu_seconds, start_benchmark
from dicehall.store import backup, open_store
from dicehall.store.backend import Backend
from dicehall.store.protocol import Commit, Retention
from tests.support.processes import Process
from tests.support.stores import RecordingListener

CONCURRENCY = 50
EVENT_BYTES = 700

type Job = tuple[str, int, Callable[[], Awaitable[object]]]


async def generate_jobs(store: Backend, events: int) -> AsyncIterator[Job]:
    """Each job's name, how many operations it makes, and the work."""
    room, file = f"room{events}", io.BytesIO()

    async def commit(room: str = room, stamp: str | None = "s") -> None:
        key = os.urandom(16).hex()
        body = b'"%b"' % (key.encode() * (EVENT_BYTES // len(key)))
        await store.commit(
            Commit(
                room=room,
                stamp=stamp,
                new_stamp=None if stamp else "s",
                key=key,
                digest=key,
                id=key[:12],
                body=body,
            )
        )

    async def repeat_operation(
        work: Callable[[], Awaitable[object]], count: int, concurrency: int = 1
    ) -> None:
        async def run_sequentially() -> None:
            for _ in range(count // concurrency):
                await work()

        await asyncio.gather(*(run_sequentially() for _ in range(concurrency)))

    await commit(stamp=None)
    yield f"commit, {CONCURRENCY} at once", events, lambda: repeat_operation(commit, events, CONCURRENCY)
    await store.subscribe(room, RecordingListener())
    yield "... with a listener", 5000, lambda: repeat_operation(commit, 5000, CONCURRENCY)
    await store.unsubscribe(room)
    yield "commit, one at a time", 500, lambda: repeat_operation(commit, 500)
    yield (
        "read 100 events",
        500,
        lambda: repeat_operation(lambda: store.read_entries(room, events // 2, 100), 500),
    )
    yield "dump, per event", events, lambda: backup.dump_rooms(store, [room], file, lambda _step: None)
    file.seek(0)
    yield "restore, per event", events, lambda: backup.restore_rooms(store, [room], file, overwrite=True)

    small = [f"{room}-{n}" for n in range(events // 50)]
    await asyncio.gather(*(commit(room_id, None) for room_id in small))
    file = io.BytesIO()
    yield (
        "dump, per small room",
        len(small),
        lambda: backup.dump_rooms(store, small, file, lambda _step: None),
    )
    file.seek(0)
    yield (
        "restore, per small room",
        len(small),
        lambda: backup.restore_rooms(store, set(small), file, overwrite=True),
    )


async def measure_store(directory: Path, redis: Process, url: str | None) -> None:
    async with open_store(
        url, directory, Retention(log_events=10**9, log_bytes=10**12, allow_data_loss=True)
    ) as store:
        for events in (10_000, 100_000):
            title = f"{'Redis' if url else 'SQLite'}, {events:,} events"
            print(f"\n{title:28}{'per second':>12}{'CPU µs':>10}{'Redis µs':>10}")
            async for name, count, work in generate_jobs(store, events):
                before = time.perf_counter(), time.process_time(), get_cpu_seconds(redis)
                await work()
                after = time.perf_counter(), time.process_time(), get_cpu_seconds(redis)
                wall, own_cpu, redis_cpu = (
                    (end - start) / count for start, end in zip(before, after, strict=True)
                )
                print(f"{name:28}{1 / wall:12,.0f}{own_cpu * 1e6:10.1f}{redis_cpu * 1e6:10.1f}")


if __name__ == "__main__":
    with start_benchmark() as servers:
        os.sched_setaffinity(0, {SERVER_CORE})
        for url in (servers.redis.url, None):
            asyncio.run(measure_store(servers.directory, servers.redis, url))

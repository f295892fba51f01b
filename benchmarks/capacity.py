"""What each thing costs the service and Redis, in CPU time and bytes. docs/capacity.md sizes from these."""

import asyncio
from collections.abc import Awaitable, Sequence
from math import inf
from typing import NamedTuple

import cyclopts
import httpx2
import orjson

from benchmarks.harness import QUOTA, BenchmarkServers, get_cpu_seconds, start_benchmark
from dicehall.settings import Settings
from tests.support.load_clients import create_rooms, run_players
from tests.support.players import SimulatedPlayer
from tests.support.redis_setups import send_command
from tests.support.rooms import MemberClient

ROOM_SIZE = 5
HEARTBEAT = Settings.model_fields["heartbeat_seconds"].default


class Cost(NamedTuple):
    """CPU microseconds at the replica under test, at a second one and in Redis."""

    near: float
    far: float
    redis: float

    def divide_by(self, count: float) -> Cost:
        return Cost(*(value / count for value in self))

    def subtract_cost(self, other: Cost) -> Cost:
        return Cost(*(ours - theirs for ours, theirs in zip(self, other, strict=True)))


class Meter:
    def __init__(self, servers: BenchmarkServers, seconds: int) -> None:
        self.near, self.far = (servers.start_dicehall(sockets_per_address=QUOTA) for _ in range(2))
        self.redis, self.seconds = servers.redis, seconds

    def get_total_cost(self) -> Cost:
        return Cost(*(get_cpu_seconds(server) * 1e6 for server in (self.near, self.far, self.redis)))

    async def measure_during(self, work: Awaitable[None]) -> Cost:
        before = self.get_total_cost()
        await work
        return self.get_total_cost().subtract_cost(before)

    def read_info(self, section: str, field: str) -> int:
        return int(send_command(self.redis, "INFO", section).partition(f"\n{field}:")[2].split()[0])

    def get_memory_usage(self, member: MemberClient, *keys: str) -> int:
        prefix = f"dicehall:{{room:{member.room_id}}}:"
        return sum(
            send_command(self.redis, "MEMORY", "USAGE", prefix + key, "SAMPLES", 0) or 0 for key in keys
        )

    async def measure_idle_sockets(self, members: Sequence[MemberClient]) -> tuple[Cost, Cost]:
        """For each socket, the cost of connecting and closing, and that of an idle second."""
        before = self.get_total_cost()
        async with run_players([SimulatedPlayer(member, [self.near]) for member in members]):
            await asyncio.sleep(2)
            waiting = await self.measure_during(asyncio.sleep(2 * HEARTBEAT))
        await asyncio.sleep(3)
        return self.get_total_cost().subtract_cost(before).subtract_cost(waiting).divide_by(
            len(members)
        ), waiting.divide_by(2 * HEARTBEAT * len(members))

    async def measure_rolls(self, tables: Sequence[Sequence[MemberClient]], *, near: int, far: int) -> Cost:
        """For each roll, with this many more members listening at each replica."""
        rollers = [
            SimulatedPlayer(table[0], [self.near], roll_count=inf, interval_seconds=0.2) for table in tables
        ]
        services = [self.near] * near + [self.far] * far
        listeners = [
            SimulatedPlayer(member, [at])
            for table in tables
            for member, at in zip(table[1:], services, strict=False)
        ]
        async with run_players(listeners + rollers):
            await asyncio.sleep(2)
            before = sum(len(player.replies) for player in rollers)
            cost = await self.measure_during(asyncio.sleep(self.seconds))
            return cost.divide_by(sum(len(player.replies) for player in rollers) - before)


def print_cost_row(what: str, service: float, redis: float) -> None:
    print(f"| {what} | {service:,.1f} | {redis:,.1f} |")


async def measure_costs(meter: Meter, http: httpx2.Client, rooms: int) -> None:
    empty = meter.read_info("memory", "used_memory")
    tables = create_rooms(http, rooms, ROOM_SIZE)
    room_bytes = (meter.read_info("memory", "used_memory") - empty) / rooms

    print("| CPU µs | Service | Redis |")
    visit, alone = await meter.measure_idle_sockets([table[0] for table in tables])
    _, together = await meter.measure_idle_sockets([member for table in tables for member in table])
    # `alone` is a room and a socket, and `together` a fifth of a room and a socket.
    room = alone.subtract_cost(together).divide_by(1 - 1 / ROOM_SIZE)
    print_cost_row("Connecting and leaving", visit.near, visit.redis)
    print_cost_row(
        "An idle socket, each second", alone.subtract_cost(room).near, alone.subtract_cost(room).redis
    )
    print_cost_row("An idle room in one process, each second", room.near, room.redis)

    busy, gm = tables[:200], tables[0][0]
    roll = await meter.measure_rolls(busy, near=0, far=1)
    # Both have a listener at the other replica, without which a roll is not published.
    crowded_roll = await meter.measure_rolls(busy, near=ROOM_SIZE - 2, far=1)
    delivery = crowded_roll.subtract_cost(roll).divide_by(ROOM_SIZE - 2)
    print_cost_row("A roll, with its event and reply to the roller", roll.near, roll.redis)
    print_cost_row("Its delivery to one more socket in that process", delivery.near, 0)
    print_cost_row("Its delivery to a socket in another process", roll.far, 0)

    send_command(meter.redis, "CONFIG", "SET", "auto-aof-rewrite-percentage", 0)
    await asyncio.sleep(2)
    log, keys = meter.get_memory_usage(gm, "log", "segments"), meter.get_memory_usage(gm, "receipts", "uses")
    written, count = meter.read_info("persistence", "aof_current_size"), 2_000
    events = [gm.roll() for _ in range(count)]
    aof_growth = meter.read_info("persistence", "aof_current_size") - written
    print("| Bytes | |")
    print(f"| A new room of {ROOM_SIZE} | {room_bytes:,.0f} |")
    log_growth = meter.get_memory_usage(gm, "log", "segments") - log
    print(f"| A stored roll | {log_growth / count:,.0f} |")
    print(f"| A used key | {(meter.get_memory_usage(gm, 'receipts', 'uses') - keys) / count:,.0f} |")
    print(f"| A roll in the AOF | {aof_growth / count:,.0f} |")
    print(f"| A roll's event as sent | {len(orjson.dumps(events)) / count:,.0f} |")


def main(*, rooms: int = 1_000, seconds: int = 15) -> None:
    with start_benchmark() as servers:
        meter = Meter(servers, seconds)
        with httpx2.Client(base_url=f"http://127.0.0.1:{meter.near.port}") as http:
            asyncio.run(measure_costs(meter, http, rooms))


if __name__ == "__main__":
    cyclopts.run(main)

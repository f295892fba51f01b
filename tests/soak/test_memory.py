"""What a socket costs while it is open, and that it costs nothing afterwards."""

import asyncio
import os
import socket as tcp
import time
from statistics import median

import httpx2
import pytest
from websockets.sync.client import connect

from tests.support.load_clients import create_rooms, run_players
from tests.support.players import SimulatedPlayer
from tests.support.process_metrics import count_open_files, get_resident_kib, get_unsent_bytes
from tests.support.processes import Redis, Service, wait_until, wait_until_async
from tests.support.redis_setups import send_command
from tests.support.rooms import MemberClient, SocketClient

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

ROOM_SIZE = 5
TEMPORARY_ROOM_COUNT = 15


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as server:
        yield server


soak_only = pytest.mark.skipif(not os.environ.get("SOAK"), reason="Memory is measured by `make soak`.")


@soak_only
@pytest.mark.parametrize("per_room", [ROOM_SIZE, 1])
async def test_an_idle_socket_takes_at_most_40_kib(start, redis, per_room):
    count = 10_000
    # Made at another replica, so that the rooms' copies count towards the sockets.
    tables = create_rooms(start(redis_url=redis.url).http, count // per_room, per_room)
    service = start(redis_url=redis.url, sockets_per_address=2 * count)
    async with run_players([SimulatedPlayer(tables[0][0], [service])]):
        before = get_resident_kib(service)
    players = [SimulatedPlayer(member, [service]) for table in tables for member in table]
    async with run_players(players):
        await asyncio.sleep(60)
        kib_per_socket = (get_resident_kib(service) - before) / count
    print(f"\n{count:,} idle sockets, {per_room} a room: {kib_per_socket:.1f} KiB each")
    print(f"The process at rest: {before / 1024:.0f} MiB")
    assert all(player.connection_count == 1 for player in players)
    assert kib_per_socket <= 40


async def test_churn_leaks_no_file_subscription_or_memory(start, redis, size):
    service = start(redis_url=redis.url, log_events=1_000, log_trim=True, seed_rolls=1_000)
    permanent_rooms = create_rooms(service.http, 4, ROOM_SIZE)
    async with run_players([SimulatedPlayer(permanent_rooms[0][0], [service])]):
        await wait_until_async(lambda: send_command(redis, "PUBSUB", "SHARDCHANNELS"))
        file_count = count_open_files(service) - 1
    samples, connections, rolls = [], 0, 0
    started_at, seconds = time.monotonic(), size(short=2, long=600)

    while time.monotonic() - started_at < seconds:
        temporary_rooms = create_rooms(service.http, TEMPORARY_ROOM_COUNT, 1)
        members = [member for table in permanent_rooms + temporary_rooms for member in table]
        players = [
            SimulatedPlayer(
                member, [service], roll_count=5, interval_seconds=0.05, disconnect_probability=0.2
            )
            for member in members
        ]
        async with run_players(players):
            await wait_until_async(lambda players=players: all(player.is_finished for player in players))
        for gm, *_ in temporary_rooms:
            assert gm.call("DELETE").is_success
        connections += sum(player.connection_count for player in players)
        rolls += sum(len(player.replies) for player in players)
        samples.append(get_resident_kib(service))

    fifths = [median(samples[len(samples) * n // 5 :][: max(1, len(samples) // 5)]) for n in range(5)]
    rooms = TEMPORARY_ROOM_COUNT * len(samples)
    print(f"\n{connections:,} connections, {rolls:,} rolls and {rooms:,} rooms in {seconds} s")
    print("MiB in each fifth of the run:", *(f"{kib / 1024:.1f}" for kib in fifths))
    if os.environ.get("SOAK"):
        # Caches fill in the first half.
        assert fifths[-1] - fifths[2] < 2 * 1024
    await wait_until_async(lambda: count_open_files(service) <= file_count)
    await wait_until_async(lambda: not send_command(redis, "PUBSUB", "SHARDCHANNELS"))


def test_peer_that_stops_reading_is_disconnected(start):
    service = start(heartbeat_seconds=1)
    gm = MemberClient.create_room(service.http)
    cursor = gm.get_room()["cursor"]
    # More than the kernel will buffer, so that the rest waits in the process.
    for _ in range(150):
        gm.roll({"type": "dice.roll", "expression": "1000d1000000"})
    file_count = count_open_files(service)
    small_buffer_socket = tcp.socket()
    small_buffer_socket.setsockopt(tcp.SOL_SOCKET, tcp.SO_RCVBUF, 4096)
    small_buffer_socket.connect(("127.0.0.1", service.port))
    port = small_buffer_socket.getsockname()[1]
    with connect(
        gm.socket_url, sock=small_buffer_socket, max_queue=0, ping_interval=None, close_timeout=0
    ) as connection:
        SocketClient(connection).send({"type": "hello", "token": gm.token, "after": cursor})
        wait_until(lambda: get_unsent_bytes(service, port))
        wait_until(
            lambda: count_open_files(service) <= file_count and get_unsent_bytes(service, port) is None, 60
        )
    assert "dicehall_sockets 0.0" in service.http.get("/metrics").text


async def test_low_soft_limit_on_open_files_is_raised(tmp_path):
    service = Service(tmp_path)
    service.command = ["prlimit", "--nofile=64:", *service.command]
    with service, httpx2.Client(base_url=service.url) as http:
        gm = MemberClient.create_room(http)
        async with run_players([SimulatedPlayer(gm, [service]) for _ in range(100)]):
            assert count_open_files(service) > 100

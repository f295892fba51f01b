"""`dicehall dump` and `dicehall restore`."""

import asyncio
import gzip
import io
import os
import pty
import stat
import subprocess
import sys
from contextlib import suppress

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed

from dicehall.errors import ProblemError
from dicehall.store import backup, backup_format, open_store
from dicehall.store.protocol import Conflict, Record, Retention, StoreUnavailableError
from dicehall_schemas.frames import CloseCode
from tests.support.processes import Redis, Service, wait_until_async
from tests.support.rooms import MemberClient, generate_key
from tests.support.stores import StoredRoom

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "dicehall"]


def run_command(*arguments, stdin=b"", status=0):
    done = subprocess.run([*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, check=False)
    assert done.returncode == status, done.stderr.decode()
    assert b"Traceback" not in done.stderr
    return done.stdout, done.stderr.decode()


def create_client(service):
    return httpx2.Client(base_url=service.url, timeout=30)


async def dump_to_memory(store, *rooms, advance=lambda _step: None):
    await backup.dump_rooms(store, rooms, file := io.BytesIO(), advance)
    file.seek(0)
    return file


@pytest.fixture(params=["sqlite", "redis", "cluster"])
async def store(request, tmp_path):
    url = None if request.param == "sqlite" else request.getfixturevalue(request.param).url
    async with open_store(url, tmp_path, Retention(log_events=2500, trim_log=True)) as store:
        yield store


@pytest.fixture(scope="module")
def small_backup(tmp_path_factory):
    """A data directory with the rooms `north` and `south`, and its backup."""
    directory = tmp_path_factory.mktemp("small")

    async def create_backup():
        async with open_store(None, directory, Retention()) as store:
            for name in ("north", "south"):
                await (await StoredRoom.create(store, name)).commit_many(3)
            return (await dump_to_memory(store, "north", "south")).read()

    return directory, asyncio.run(create_backup())


def test_a_room_goes_from_a_running_server_to_redis_and_back(tmp_path):
    file, key = tmp_path / "rooms.jsonl.gz", generate_key()
    with Service(tmp_path / "first") as service, create_client(service) as http:
        gm = MemberClient.create_room(http)
        player = gm.add_member("Mira 🎲")
        first = player.roll(key=key)
        gm.roll(visibility="gm")
        views = gm.get_log(), player.get_log()
        assert run_command("dump", file, "--data-dir", tmp_path / "first/data")[1] == "Backed up 1 room.\n"
        assert (
            "Another Dicehall process"
            in run_command("restore", file, "--data-dir", tmp_path / "first/data", status=1)[1]
        )
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    with Redis(tmp_path / "redis") as redis:
        run_command("restore", file, "--redis-url", redis.url)
        piped, _ = run_command("dump", "-", "--redis-url", redis.url)
        run_command("restore", "-", "--data-dir", tmp_path / "last/data", stdin=piped)
        for service in (Service(tmp_path / "second", redis_url=redis.url), Service(tmp_path / "last")):
            with service, create_client(service) as http:
                gm, player = gm.with_http_client(http), player.with_http_client(http)
                assert (gm.get_log(), player.get_log()) == views
                assert player.get_page(after=first["cursor"])["events"] == views[1][-1:]
                assert player.roll(key=key) == first
                assert player.roll()["proof"]["seed"] == first["proof"]["seed"] + 1


def test_restoring_over_an_active_room_closes_its_sockets(tmp_path, redis_service, redis):
    with create_client(redis_service) as http:
        gm = MemberClient.create_room(http)
        kept = gm.roll()
        run_command("dump", tmp_path / "rooms.gz", "--redis-url", redis.url, "--room", gm.room_id)
        lost = gm.roll()
        with gm.subscribe() as socket:
            run_command("restore", tmp_path / "rooms.gz", "--redis-url", redis.url, "--overwrite")
            with pytest.raises(ConnectionClosed) as closed:
                socket.receive_frame("events")
        assert closed.value.rcvd.code == CloseCode.LOG_LOST
        assert kept in gm.get_log()
        with gm.subscribe(after=lost["cursor"]) as socket:
            assert not socket.welcome["complete"]


def test_data_dir_option_overrides_a_redis_in_the_environment(monkeypatch, redis, small_backup):
    monkeypatch.setenv("DICEHALL_REDIS_URL", redis.url)
    output, _ = run_command("dump", "-", "--data-dir", small_backup[0])
    assert backup.validate_backup(io.BytesIO(output)) == ["north", "south"]


def test_restore_overwrites_only_when_asked(tmp_path, small_backup):
    def run_restore(*options, status=0):
        return run_command(
            "restore", "-", "--data-dir", tmp_path, *options, stdin=small_backup[1], status=status
        )[1]

    assert "does not have 'east'" in run_restore("--room", "east", status=1)
    assert run_restore("--room", " North") == "Restored 1 room.\n"
    assert "already has 'north'." in run_restore(status=1)
    assert run_restore("--skip-existing") == "Restored 1 room.\nSkipped 1 room.\n"
    assert run_restore("--overwrite") == "Restored 2 rooms.\n"


def test_truncated_backup_writes_nothing(tmp_path, small_backup):
    _, error = run_command(
        "restore", "-", "--data-dir", tmp_path / "data", stdin=small_backup[1][:-3], status=1
    )
    assert "cut off" in error
    assert not (tmp_path / "data").exists()


def test_a_dump_that_fails_keeps_the_last_backup(tmp_path, small_backup):
    file = tmp_path / "rooms.gz"
    file.write_text("the last backup")
    assert "--overwrite" in run_command("dump", file, "--data-dir", small_backup[0], status=1)[1]
    assert "no Dicehall data" in run_command("dump", file, "--overwrite", "--data-dir", tmp_path, status=1)[1]
    with Redis(tmp_path / "redis") as stopped:
        pass
    assert (
        "store is down" in run_command("dump", file, "--overwrite", "--redis-url", stopped.url, status=1)[1]
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["redis", "rooms.gz"]
    assert file.read_text() == "the last backup"


def test_a_terminal_shows_progress_and_the_output_stays_clean(small_backup):
    screen, terminal = pty.openpty()
    command = [*COMMAND, "dump", "-", "--data-dir", small_backup[0]]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
        os.close(screen)
        assert backup.validate_backup(io.BytesIO(process.stdout.read())) == ["north", "south"]
    assert b"100%" in shown


def test_every_truncation_and_missing_line_is_refused(small_backup):
    whole = small_backup[1]
    assert backup.validate_backup(io.BytesIO(whole)) == ["north", "south"]
    lines = gzip.decompress(whole).splitlines(keepends=True)
    invalid_backups = [whole[:size] for size in range(len(whole))] + [whole + whole, b"".join(lines)]
    invalid_backups += [gzip.compress(b"".join(lines[:count])) for count in range(len(lines))]
    invalid_backups.append(gzip.compress(b"".join(line for line in lines if b"entries" not in line)))
    for content in invalid_backups:
        with pytest.raises(ProblemError, match=r"cut off or damaged|not a backup"):
            backup.validate_backup(io.BytesIO(content))


def test_a_newer_backup_is_refused():
    with pytest.raises(ProblemError, match="newer release"):
        backup.validate_backup(io.BytesIO(gzip.compress(b'{"dicehall_backup": 99, "more": true}\nanything')))


@pytest.mark.anyio
async def test_a_large_trimmed_room_is_restored_exactly(store):
    records = {("notes", f"ü\x00{n}"): Record(f"v{n}", '"é\\n\u2028"'.encode()) for n in range(120)}
    room = await StoredRoom.create(store, writes=records, key="first")
    await room.commit_many(3000, body=b'{"text":"%b"}\n{}' % (b"x" * 200), draws_dice=True)
    before = await room.read_state(), await room.read_log(), await store.read_used_keys(room.id, 1, 5000)
    file = await dump_to_memory(store, room.id)
    await room.commit(key="later", writes={("notes", "later"): Record("v", b"1")})
    listener = await room.add_listener()

    assert await backup.restore_rooms(store, {room.id}, file, overwrite=False) == 0
    assert await store.get_idempotency_result(room.id, "later")
    file.seek(0)
    assert await backup.restore_rooms(store, {room.id}, file, overwrite=True) == 1
    await wait_until_async(lambda: listener.resync_count == 1)
    state = await room.read_state()
    assert state == before[0]._replace(stamp=state.stamp, restored=True)
    assert (await room.read_log(), await store.read_used_keys(room.id, 1, 5000)) == before[1:]
    assert (await store.read(room.id, groups=["notes"])).records == records

    assert await room.commit() is Conflict.STAMP
    room.stamp = state.stamp
    assert (await room.commit(key="first")).position.seq == 1
    assert await room.commit(draws_dice=True) is Conflict.SEED_SPENT
    await room.commit(rotates_seed=True)
    assert (await room.commit(draws_dice=True)).seq == 3003
    assert len(await room.read_log()) == 2500


@pytest.mark.anyio
async def test_interrupted_restore_leaves_the_room_unchanged(store):
    room = await StoredRoom.create(store)
    file = await dump_to_memory(store, room.id)
    await room.commit()
    before = await room.read_state(), await room.read_log()

    def yield_then_fail():
        yield from next(backup_format.read_rooms(file))[1]
        raise StoreUnavailableError

    with pytest.raises(StoreUnavailableError):
        await store.restore_room(room.id, before[0], yield_then_fail(), overwrite=True)
    assert (await room.read_state(), await room.read_log()) == before
    assert [room_id async for room_id in store.iterate_room_ids() if room.id in room_id] == [room.id]


@pytest.mark.anyio
async def test_dump_of_an_active_room_is_a_consistent_snapshot(store, tmp_path):
    room = await StoredRoom.create(store)
    await room.commit_many(2600)
    await room.commit(id="start", writes={("last", "id"): Record("start", b"1")})

    async def commit_continuously():
        for n in range(10_000):
            await room.commit(id=f"e{n}", writes={("last", "id"): Record(f"e{n}", b"1")})

    async def wait_for_commits(count):
        listener = await room.add_listener()
        await wait_until_async(lambda: len(listener.entries) >= count)

    player = asyncio.create_task(commit_continuously())
    files = []
    for _ in range(5):
        await wait_for_commits(20)
        files.append(await dump_to_memory(store, room.id))
    player.cancel()
    async with open_store(None, tmp_path / "copy", Retention()) as copy:
        for file in files:
            await backup.restore_rooms(copy, {room.id}, file, overwrite=True)
            state, records = await copy.read_all_records(room.id)
            assert records["last", "id"].version == state.head.id
            assert len(await StoredRoom(copy, room.id).read_log()) == state.head.seq - state.first_seq + 1
            assert (await copy.read_used_keys(room.id, state.head.seq, 10))[-1].receipt.position == state.head

"""One Redis, set up wrongly or failing."""

import asyncio
import re
import signal
from contextlib import suppress

import pytest

from dicehall.store import StoreConfigurationError, open_store
from dicehall.store.backend import RoomChunk
from dicehall.store.protocol import (
    Conflict,
    Entry,
    LogState,
    Position,
    Record,
    Retention,
    RoomOwner,
    StoreUnavailableError,
    TokenRequest,
    UnsupportedFormatError,
)
from dicehall.store.redis import applications
from dicehall.store.redis.scripts import ACL_RULES, LUA_DIRECTORY, REQUIRED_COMMANDS
from tests.support.processes import Redis, wait_until_async
from tests.support.redis_setups import TlsRedis, send_command
from tests.support.stores import StoredRoom

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


def open_default_store(url):
    return open_store(url, None, Retention())


async def get_start_error(url):
    with pytest.raises(StoreConfigurationError) as caught:
        async with open_default_store(url):
            pass
    return str(caught.value)


@pytest.fixture
def server(tmp_path):
    with Redis(tmp_path, "--appendonly", "yes") as server:
        yield server


@pytest.fixture
async def room(server):
    async with open_default_store(server.url) as store:
        yield await StoredRoom.create(store)


async def test_processes_share_a_room_but_databases_do_not(server, room):
    async with (
        open_default_store(server.url) as second,
        open_default_store(f"{server.url}/1") as other_database,
    ):
        listener = await room.add_listener(second)
        await StoredRoom.create(other_database, room.id)
        entry = await room.commit()
        await wait_until_async(lambda: listener.entries)
        assert listener.entries == [entry]


async def test_concurrent_commits_to_many_rooms_share_one_script_call(server, room):
    rooms = [await StoredRoom.create(room.store) for _ in range(30)]
    send_command(server, "CONFIG", "RESETSTAT")
    await asyncio.gather(*(room.commit() for room in rooms))
    info = dict(
        line.split(":", 1) for line in send_command(server, "INFO", "everything").splitlines() if ":" in line
    )
    assert info["cmdstat_evalsha"].startswith("calls=1,")


async def test_scripts_reload_after_a_flush(server, room):
    send_command(server, "SCRIPT", "FLUSH")
    assert sorted(entry.seq for entry in await room.commit_many(5)) == [2, 3, 4, 5, 6]


async def test_redis_that_is_down_at_start_is_used_once_it_is_up(tmp_path):
    server = Redis(tmp_path)
    async with open_default_store(server.url) as store:
        for call in (
            store.ping(),
            StoredRoom(store).add_listener(),
            store.acquire_tokens([TokenRequest("b", 1, 1, 1, 0)]),
        ):
            with pytest.raises(StoreUnavailableError):
                await call
        with server:
            assert await wait_until_async(lambda: StoredRoom.create(store))


async def test_room_and_subscription_survive_a_crash(server, room):
    listener = await room.add_listener()
    before = await room.commit()
    server.kill()
    with pytest.raises(StoreUnavailableError):
        await room.commit()
    resync_count = listener.resync_count
    server.start()
    await wait_until_async(lambda: listener.resync_count > resync_count)
    after = await wait_until_async(room.commit)
    assert after.previous_id == before.id
    await wait_until_async(lambda: listener.entries[-1] == after)


async def test_draw_after_a_restart_conflicts_in_every_process_until_the_seed_is_rotated(server, room):
    assert isinstance(await room.commit(draws_dice=True), Entry)
    server.kill()
    server.start()
    await wait_until_async(room.commit)
    async with open_default_store(server.url) as new_store:
        same_room = StoredRoom(new_store, room.id)
        assert (
            await same_room.commit(draws_dice=True)
            is await room.commit(draws_dice=True)
            is Conflict.SEED_UNSAFE
        )
        await same_room.commit(rotates_seed=True)
        assert isinstance(await same_room.commit(draws_dice=True), Entry)
        assert isinstance(await room.commit(draws_dice=True), Entry)


async def test_killed_subscriber_reconnects_and_requests_a_resync(server, room):
    listener = [await one.add_listener() for one in (room, await StoredRoom.create(room.store))]
    assert send_command(server, "CLIENT", "KILL", "TYPE", "pubsub") == 1
    await wait_until_async(lambda: all(one.resync_count for one in listener))
    entry = await room.commit()
    await wait_until_async(lambda: listener[0].entries == [entry])


async def test_leaving_a_room_unsubscribes_in_redis(server, room):
    cancelled = asyncio.create_task(StoredRoom(room.store).add_listener())
    await asyncio.sleep(0)
    cancelled.cancel()
    await room.add_listener()
    await room.store.unsubscribe(room.id)
    await wait_until_async(lambda: send_command(server, "PUBSUB", "SHARDCHANNELS") == [])


async def test_suspended_redis_is_unavailable_until_resumed(server, room):
    listener = await room.add_listener()
    server.process.send_signal(signal.SIGSTOP)
    try:
        for _ in range(2):
            with pytest.raises(StoreUnavailableError):
                await asyncio.wait_for(room.commit(key="once"), 20)
    finally:
        server.process.send_signal(signal.SIGCONT)
    await wait_until_async(lambda: room.commit(key="once"))
    assert len(await room.read_log()) == 2
    await wait_until_async(lambda: listener.resync_count)


async def test_a_full_redis_refuses_whole_commits_and_still_reads_and_deletes(server, room):
    send_command(server, "CONFIG", "SET", "maxmemory", "4mb")
    big = b"1" * 50_000

    async def fill_memory():
        for n in range(200):
            await room.commit(body=big, writes={("notes", str(n)): Record("v", big)})

    with pytest.raises(StoreUnavailableError):
        await fill_memory()
    send_command(server, "CONFIG", "SET", "maxmemory", "1mb")
    with pytest.raises(StoreUnavailableError):
        await room.store.ping()
    with pytest.raises(StoreUnavailableError):
        await StoredRoom.create(room.store)
    snapshot = await room.store.read_all_records(room.id)
    used = await room.store.read_used_keys(room.id, 1, 1000)
    assert len(snapshot.records) + 1 == snapshot.state.head.seq == len(await room.read_log()) == len(used)
    assert (await room.store.trim_log(room.id, 3)).first_seq == 3
    assert await room.store.delete(room.id, room.stamp)
    assert send_command(server, "KEYS", "*") == ["dicehall:format"]


async def test_a_newer_room_is_neither_read_nor_changed(server, room):
    state = f"dicehall:{{room:{room.id}}}:state"
    send_command(server, "HSET", state, "format", 99)
    before = send_command(server, "HGETALL", state)
    store = room.store
    for call in (
        room.commit(),
        room.commit(stamp=None),
        room.read_state(),
        room.read_log(),
        store.delete(room.id, room.stamp),
    ):
        with pytest.raises(UnsupportedFormatError):
            await call
    await store.delete_idle_rooms(-10)
    assert send_command(server, "HGETALL", state) == before


@pytest.mark.parametrize(
    ("command", "expected_text"),
    [
        ("CONFIG SET maxmemory-policy allkeys-lru", "Set maxmemory-policy to noeviction"),
        ("SET dicehall:format 99", "newer release"),
        ("CONFIG SET requirepass secret", "refused the login"),
        ("ACL SETUSER default -xadd", "may not run XADD"),
        ("ACL SETUSER default resetchannels", "may not run SPUBLISH"),
        ("ACL SETUSER default -@scripting", "evalsha"),
    ],
)
async def test_misconfigured_redis_is_refused_with_the_reason(server, command, expected_text):
    send_command(server, *command.split())
    assert expected_text in await get_start_error(server.url)


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:{port}",
        "http://:hunter2@127.0.0.1:{port}",
        "redis://:hunter2/x@127.0.0.1:{port}",
        "redis://:hunter2#x@127.0.0.1:{port}",
        "redis://127.0.0.1:{port}/first",
        "redis://127.0.0.1:{port}?pasword=hunter2",
        "redis+sentinel://127.0.0.1:{port}",
        "rediss://127.0.0.1:{port}?ssl_ca_certs=missing.pem",
    ],
)
async def test_a_bad_url_is_refused_without_showing_its_password(redis, url):
    message = await get_start_error(url.format(port=redis.port))
    assert "Redis URL" in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    "options",
    [
        ("--appendonly", "no", "--appendfsync", "everysec", "--save", "60", "1"),
        ("--appendfsync", "everysec"),
        ("--appendfsync", "no"),
        ("--no-appendfsync-on-rewrite", "yes"),
    ],
)
async def test_redis_that_can_lose_writes_is_refused_until_the_suggested_command_runs(tmp_path, options):
    with Redis(tmp_path, *options) as server:
        message = await get_start_error(server.url)
        assert "DICEHALL_REDIS_ALLOW_DATA_LOSS=true" in message
        assert send_command(server, "KEYS", "*") == []
        async with open_store(server.url, None, Retention(allow_data_loss=True)) as store:
            await StoredRoom.create(store)
        send_command(server, *re.search("`redis-cli (.*?)`", message)[1].split())
        async with open_default_store(server.url) as store:
            await StoredRoom.create(store)


async def test_redis_that_denies_config_get_is_refused(tmp_path):
    with Redis(tmp_path, "--rename-command", "CONFIG", "") as server:
        assert "does not allow CONFIG GET" in await get_start_error(server.url)


async def test_redis_that_restarts_without_fsync_takes_no_write_until_it_syncs(tmp_path):
    with Redis(tmp_path) as server:
        async with open_default_store(server.url) as store:
            room = await StoredRoom.create(store)
            server.stop()
            server.command += ["--appendfsync", "everysec"]
            server.start()

            async def is_readable():
                with suppress(StoreUnavailableError):
                    return await store.read(room.id)

            await wait_until_async(is_readable)
            with pytest.raises(StoreUnavailableError):
                await room.commit()
            send_command(server, "CONFIG", "SET", "appendfsync", "always")
            assert (await room.commit()).seq == 2


@pytest.mark.parametrize("command", ["SPUBLISH", "SSUBSCRIBE"])
async def test_redis_without_sharded_pubsub_is_refused_and_never_written_to(tmp_path, command):
    server = Redis(tmp_path, "--rename-command", command, "")
    async with open_default_store(server.url) as store_opened_earlier:
        with server:
            assert f"does not have {command}" in await get_start_error(server.url)
            with pytest.raises(StoreUnavailableError):
                await StoredRoom.create(store_opened_earlier)
            assert send_command(server, "KEYS", "*") == []


def test_required_commands_include_every_command_of_the_scripts():
    sources = "".join(file.read_text() for file in LUA_DIRECTORY.rglob("*.lua"))
    # Without INFO, the durability check gives its own error.
    used = set(re.findall(r"call\('([A-Z]+)'", sources)) - {"INFO"}
    assert used | {"SCAN", "SSUBSCRIBE", "SUNSUBSCRIBE", "WAIT"} == set(REQUIRED_COMMANDS)


async def test_old_entries_are_compressed_and_read_back_unchanged(server, room):
    entries = [await room.commit(body=b'{"n":%d,"text":"%b"}' % (n, b"x" * 700)) for n in range(199)]
    log_key, segments_key = (f"dicehall:{{room:{room.id}}}:{name}" for name in ("log", "segments"))
    await wait_until_async(lambda: send_command(server, "XLEN", log_key) == 200 - 191)
    assert send_command(server, "XLEN", segments_key) > 0
    assert (await room.read_log())[1:] == entries
    page = await room.store.read_entries(room.id, 195, 100, backwards=True)
    assert page.entries == entries[193:93:-1]
    await room.store.trim_log(room.id, 195)
    assert send_command(server, "XLEN", segments_key) == 0


@pytest.mark.parametrize(("body_size", "segment_count"), [(10, 3), (4096, 10)])
async def test_restore_compresses_all_but_the_head(server, room, body_size, segment_count):
    entries = [Entry(seq, f"{seq:x}", f"{seq - 1:x}", b"x" * body_size) for seq in range(11, 311)]
    state = LogState("stamp", Position(310, entries[-1].id), 11, restored=True)
    assert await room.store.restore_room(room.id, state, [RoomChunk({}, entries, [])], overwrite=True)
    log_key, segments_key = (f"dicehall:{{room:{room.id}}}:{name}" for name in ("log", "segments"))
    assert [send_command(server, "XLEN", key) for key in (log_key, segments_key)] == [1, segment_count]
    assert await room.read_log() == entries
    assert (await room.store.trim_log(room.id, 200)).log_bytes == 111 * body_size


async def test_entry_is_published_only_if_another_process_subscribes(server, room):
    listener = await room.add_listener()
    first = await room.commit()
    send_command(server, "CONFIG", "RESETSTAT")
    second = await room.commit()
    assert "spublish" not in send_command(server, "INFO", "commandstats")
    async with open_default_store(server.url) as other_store:
        other_listener = await room.add_listener(other_store)
        third = await room.commit()
        await wait_until_async(lambda: other_listener.entries == [third] == listener.entries[2:])
    assert listener.entries == [first, second, third]


async def test_delivery_is_found_after_a_crash_between_commit_and_enqueue(server, monkeypatch):
    async def skip_enqueue(*_):
        pass

    monkeypatch.setattr(applications, "TIMER_MILLISECONDS", 100)
    monkeypatch.setattr(applications.RedisApplicationStore, "enqueue_room", skip_enqueue)
    async with open_default_store(server.url) as crashed_store:
        room = await StoredRoom.create(crashed_store, owner=RoomOwner("bot", "channel"))
    async with open_default_store(server.url) as store:
        [lease] = await wait_until_async(lambda: store.applications.claim_deliveries("bot", 10, 60))
    assert lease.room == room.id


async def test_store_works_over_tls_with_a_restricted_user(tmp_path):
    with TlsRedis(tmp_path) as server:
        send_command(server, "ACL", "SETUSER", "dice", "on", ">p@ss/word", *ACL_RULES.split())
        send_command(server, "ACL", "SETUSER", "default", "off")
        url = f"rediss://dice:p%40ss%2Fword@127.0.0.1:{server.tls_port}/2"
        url += f"?ssl_certfile={server.certificate}&ssl_keyfile={server.key}"
        assert "certificate is not trusted" in await get_start_error(url)
        url += f"&ssl_ca_certs={server.certificate}"
        assert "certificate is not trusted" in await get_start_error(f"{url}&ssl_server_name=other.example")
        assert "refused the login" in await get_start_error(url.replace("word", "wrong"))
        async with open_default_store(url) as store:
            room = await StoredRoom.create(store)
            listener = await room.add_listener()
            entries = await room.commit_many(40, writes={("notes", "a"): Record("v", b"1")})
            await wait_until_async(lambda: listener.entries == entries)
            assert await store.update_presence(room.id, "here", ["mira"], 5) == {"mira"}
            assert await store.acquire_tokens([TokenRequest("bucket", 5, 5, 1, 0)]) == [(1, 4)]
            assert [room_id async for room_id in store.iterate_room_ids()] == [room.id]
            assert await store.delete(room.id, room.stamp)


async def test_store_works_over_a_unix_socket(tmp_path_factory):
    directory = tmp_path_factory.mktemp("unix")
    with Redis(directory, "--unixsocket", str(directory / "socket")):
        async with open_default_store(f"unix://{directory}/socket") as store:
            room = await wait_until_async(lambda: StoredRoom.create(store))
            assert isinstance(await room.commit(), Entry)

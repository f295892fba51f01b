"""On a Redis with a replica, nothing shows a commit before the replica has it."""

import asyncio
import signal
from contextlib import contextmanager

import pytest

from dicehall.store import open_store
from dicehall.store.protocol import Entry, Retention, StoreUnavailableError, TokenRequest
from dicehall.store.redis.client import connection
from tests.support.processes import Redis, wait_until_async
from tests.support.redis_setups import NO_SYNC_DELAY, is_synchronized, send_command
from tests.support.stores import StoredRoom

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


@pytest.fixture
async def servers(tmp_path):
    with (
        Redis(tmp_path / "master", "--appendonly", "no", *NO_SYNC_DELAY) as master,
        Redis(tmp_path / "replica", "--replicaof", "127.0.0.1", str(master.port)) as replica,
    ):
        await wait_until_async(lambda: is_synchronized(replica))
        yield master, replica


@pytest.fixture
async def store(servers):
    async with open_store(servers[0].url, None, Retention()) as store:
        await wait_until_async(lambda: StoredRoom.create(store))
        yield store


@contextmanager
def suspend_process(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def read_head_seq(server, room):
    return int(send_command(server, "HGET", f"dicehall:{{room:{room.id}}}:state", "seq"))


async def test_acknowledged_commits_are_on_the_replica_and_published_once_in_order(servers, store):
    room = await StoredRoom.create(store)
    listener = await room.add_listener()
    entries = sorted(await room.commit_many(200))
    assert read_head_seq(servers[1], room) == 201
    await wait_until_async(lambda: listener.entries == entries)
    assert (await room.read_log())[1:] == entries


async def test_unreplicated_commit_is_not_acknowledged_published_read_or_replayed(servers, store):
    master, replica = servers
    room = await StoredRoom.create(store)
    await room.read_state()
    listener = await room.add_listener()
    async with open_store(master.url, None, Retention()) as other_process:
        with suspend_process(replica):
            commit = asyncio.create_task(room.commit(key="once", id="held"))
            await wait_until_async(lambda: read_head_seq(master, room) == 2)
            results = await asyncio.gather(
                commit,
                StoredRoom(other_process, room.id).commit(key="once"),
                other_process.get_idempotency_result(room.id, "once"),
                other_process.read_entries(room.id, 1, 10),
                other_process.read(room.id),
                return_exceptions=True,
            )
            assert {type(result) for result in results} == {StoreUnavailableError}
            assert listener.entries == []
    assert (await wait_until_async(lambda: room.commit(key="once"))).position.id == "held"
    assert [entry.id for entry in (await room.read_log())[1:]] == ["held"]
    await wait_until_async(lambda: [entry.id for entry in listener.entries] == ["held"])


async def test_commit_that_waits_for_the_replica_blocks_no_read_or_rate_limit(servers, store, monkeypatch):
    monkeypatch.setattr(connection, "REPLICATION_TIMEOUT_MILLISECONDS", 0)
    monkeypatch.setattr(connection, "RESPONSE_TIMEOUT_SECONDS", 600)
    master, replica = servers
    room, other_room = await StoredRoom.create(store), await StoredRoom.create(store)
    await other_room.read_state()
    with suspend_process(replica):
        commit = asyncio.create_task(room.commit())
        await wait_until_async(lambda: "blocked_clients:1" in send_command(master, "INFO", "clients"))
        assert (await other_room.read_state()).head.seq == 1
        assert await store.acquire_tokens([TokenRequest("bucket", 5, 5, 1, 0)]) == [(1, 4)]
        assert not commit.done()
    assert (await commit).seq == 2


async def test_without_a_replica_commits_need_an_aof_and_reads_continue(servers, store):
    master, replica = servers
    room = await StoredRoom.create(store)
    await room.read_state()
    replica.kill()
    await wait_until_async(lambda: "connected_slaves:0" in send_command(master, "INFO", "replication"))
    for call in (room.commit, store.ping):
        with pytest.raises(StoreUnavailableError):
            await call()
    assert len(await room.read_log()) == 1
    send_command(master, "CONFIG", "SET", "appendonly", "yes")
    assert isinstance(await room.commit(), Entry)


async def test_master_without_fsync_takes_writes_only_while_it_has_a_replica(servers, store):
    master, replica = servers
    send_command(master, "CONFIG", "SET", "appendonly", "yes", "appendfsync", "everysec")
    room = await StoredRoom.create(store)
    replica.kill()
    await wait_until_async(lambda: "connected_slaves:0" in send_command(master, "INFO", "replication"))
    with pytest.raises(StoreUnavailableError):
        await room.commit()

"""The contract of `ApplicationStore`, on every store."""

import asyncio
import io
import secrets

import pytest

from dicehall.store import backup, open_store
from dicehall.store.protocol import Conflict, Retention, RoomOwner
from tests.support.processes import wait_until_async
from tests.support.stores import StoredRoom

pytestmark = pytest.mark.anyio


@pytest.fixture
def application():
    return f"bot {{{secrets.token_hex(4)}}}"


async def create_room(store, application, external_id="channel"):
    owner = RoomOwner(application, external_id)
    room_id = await store.applications.reserve_room_id(owner, secrets.token_hex(6))
    return await StoredRoom.create(store, room_id, owner=owner)


async def claim_deliveries(store, application, seconds=60):
    return await store.applications.claim_deliveries(application, 100, seconds)


async def test_concurrent_creations_with_one_external_id_make_one_room(store, application):
    owner = RoomOwner(application, "channel")

    async def create_if_absent():
        room = StoredRoom(store, await store.applications.reserve_room_id(owner, secrets.token_hex(6)))
        return room.id, await room.commit(stamp=None, new_stamp="first", owner=owner)

    room_ids, results = zip(*await asyncio.gather(*(create_if_absent() for _ in range(10))), strict=True)
    assert (len(set(room_ids)), results.count(Conflict.STAMP)) == (1, 9)
    assert (await store.read(room_ids[0])).state.owner == owner


async def test_listing_pages_through_only_the_existing_rooms_of_the_application(store, application):
    rooms = {name: await create_room(store, application, name) for name in ("é", "ab", "a", "c", "d")}
    await create_room(store, f"other {application}", "b")
    await store.applications.reserve_room_id(RoomOwner(application, "aa"), "never-created")
    await store.delete(rooms["c"].id, "first")
    pages = [await store.applications.list_rooms(application, after, 2) for after in ("", "ab", "é")]
    assert pages == [[(name, rooms[name].id) for name in page] for page in (("a", "ab"), ("d", "é"), ())]


async def test_deleting_a_room_frees_its_external_id_and_ends_its_deliveries(store, application):
    room = await create_room(store, application)
    [lease] = await claim_deliveries(store, application, seconds=0)
    await store.delete(room.id, room.stamp)
    assert not await store.applications.advance_delivery(lease, 1, 60)
    assert await claim_deliveries(store, application) == []
    assert await store.applications.count_pending_rooms(application) == 0
    assert await store.applications.reserve_room_id(lease.owner, "new") == "new"


async def test_room_is_claimed_only_while_it_has_entries_after_its_cursor(store, application):
    room = await create_room(store, application)
    await StoredRoom.create(store)
    [lease] = await claim_deliveries(store, application)
    assert (lease.room, lease.owner.external_id, lease.delivered_seq) == (room.id, "channel", 0)
    await room.commit()
    assert await claim_deliveries(store, application) == []
    for expected_cursor in (1, 2):
        assert await store.applications.advance_delivery(lease, expected_cursor, 60)
        await store.applications.release_delivery(lease)
        if expected_cursor == 1:
            [lease] = await claim_deliveries(store, application)
            assert lease.delivered_seq == 1
    assert await claim_deliveries(store, application) == []
    assert await store.applications.count_pending_rooms(application) == 0
    assert len(await room.read_log()) == 2
    await room.commit()
    assert await store.applications.count_pending_rooms(application) == 1
    assert [lease.delivered_seq for lease in await claim_deliveries(store, application)] == [2]


async def test_concurrent_claims_lease_each_room_once(store, application):
    rooms = [await create_room(store, application, str(index)) for index in range(20)]
    claims = await asyncio.gather(
        *(store.applications.claim_deliveries(application, 5, 60) for _ in range(6))
    )
    assert sorted(lease.room for claim in claims for lease in claim) == sorted(room.id for room in rooms)


async def test_expired_lease_is_claimed_again_and_its_holder_can_change_nothing(store, application):
    room = await create_room(store, application)
    [expired] = await claim_deliveries(store, application, seconds=0.05)
    await wait_until_async(lambda: claim_deliveries(store, application))
    assert not await store.applications.advance_delivery(expired, 1, 60)
    await store.applications.release_delivery(expired)
    assert await claim_deliveries(store, application) == []
    assert (await room.read_state()).delivered_seq == 0


async def test_retry_delay_counts_failures_and_outlasts_new_commits(store, application):
    room = await create_room(store, application)
    [lease] = await claim_deliveries(store, application)
    await store.applications.release_delivery(lease, 0.01)
    [lease] = await wait_until_async(lambda: claim_deliveries(store, application))
    assert lease.failure_count == 1
    await room.commit()
    await store.applications.advance_delivery(lease, 1, 60)
    await store.applications.release_delivery(lease)
    [lease] = await claim_deliveries(store, application)
    assert lease.failure_count == 0
    await store.applications.release_delivery(lease, 60)
    await room.commit()
    assert await claim_deliveries(store, application) == []


async def test_backup_keeps_the_index_and_the_cursor(store, application, tmp_path):
    room = await create_room(store, application)
    await room.commit_many(2)
    [lease] = await claim_deliveries(store, application)
    await store.applications.advance_delivery(lease, 2, 60)
    await backup.dump_rooms(store, [room.id], file := io.BytesIO(), lambda _step: None)
    await store.delete(room.id, room.stamp)
    async with open_store(None, tmp_path / "copy", Retention()) as other_store:
        for target in (store, other_store):
            file.seek(0)
            await backup.restore_rooms(target, [room.id], file, overwrite=False)
            assert await target.applications.list_rooms(application, "", 10) == [("channel", room.id)]
            assert [lease.delivered_seq for lease in await claim_deliveries(target, application)] == [2]


async def deliver_through(store, application, seq):
    (lease,) = await wait_until_async(lambda: claim_deliveries(store, application))
    assert await store.applications.advance_delivery(lease, seq, 60)
    await store.applications.release_delivery(lease)


@pytest.mark.parametrize("limit", [{"log_events": 3}, {"log_bytes": 6}])
async def test_automatic_trim_keeps_undelivered_entries(open_test_store, application, limit):
    store = await open_test_store(trim_log=True, webhook_applications=frozenset([application]), **limit)
    room, room_without_webhook = [await create_room(store, name) for name in (application, application[1:])]
    assert (await room.commit_many(4)).count(Conflict.LOG_FULL) == 2
    assert (await room.commit(allow_when_full=True)).seq == 4
    assert [entry.seq for entry in await room.read_log()] == [1, 2, 3, 4]
    await deliver_through(store, application, 1)
    assert (await room.commit()).seq == 5
    assert await room.commit() is Conflict.LOG_FULL
    assert [entry.seq for entry in await room.read_log()] == [2, 3, 4, 5]
    await room_without_webhook.commit_many(4)
    assert [entry.seq for entry in await room_without_webhook.read_log()] == [3, 4, 5]


async def test_deletion_and_idle_expiry_keep_undelivered_entries(open_test_store, application):
    store = await open_test_store(idle_seconds=1, webhook_applications=frozenset([application]))
    discarded = await create_room(store, application, "discarded")
    assert not await store.delete(discarded.id, discarded.stamp)
    assert await store.delete(discarded.id, discarded.stamp, discard_undelivered=True)
    room, later_room = await create_room(store, application), await StoredRoom.create(store)

    async def is_deleted(stored_room):
        return await store.read(stored_room.id) is None

    await wait_until_async(lambda: is_deleted(later_room))
    assert not await is_deleted(room)
    await deliver_through(store, application, 1)
    await wait_until_async(lambda: is_deleted(room))

"""What every store does alike."""

import asyncio
import secrets

import pytest

from dicehall.store.protocol import (
    Conflict,
    Entry,
    IdempotencyResult,
    LogState,
    Position,
    Record,
    TokenRequest,
)
from tests.support.processes import wait_until_async
from tests.support.stores import StoredRoom

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

MIRA, ODO = ("characters", "mira"), ("characters", "odo")
ONE, TWO = Record("v1", b'{"luck":1}'), Record("v2", b'{"luck":2}')
SPECIAL_STRINGS = [
    "",
    " ",
    "a:b",
    "}{",
    "{a}",
    "*",
    "\x00",
    "a\x00b",
    "\r\n",
    "ÿ",
    "🎲",
    "%41",
    "A",
    "'; --",
    "\U0010ffff",
]


@pytest.fixture
async def room(store):
    return await StoredRoom.create(store, id="e1", writes={MIRA: ONE})


async def test_commits_form_a_chain(room):
    assert await room.commit(id="e2", body=b'{"n":2}') == Entry(2, "e2", "e1", b'{"n":2}')
    assert await room.read_log() == [Entry(1, "e1", "", b"{}"), Entry(2, "e2", "e1", b'{"n":2}')]
    assert await room.read_state() == LogState("first", Position(2, "e2"), 1, False, 9)


async def test_missing_room_gives_none_or_no_room(store):
    await store.ping()
    assert await StoredRoom(store, "nowhere").commit() is Conflict.NO_ROOM
    assert await store.read("nowhere") is None
    assert await store.read_entries("nowhere", 1, 10) is None
    assert await store.get_idempotency_result("nowhere", "key") is None
    assert not await store.delete("nowhere", "first")


async def test_commit_with_a_stale_stamp_conflicts(room):
    assert await room.commit(stamp=None, new_stamp="again") is Conflict.STAMP
    await room.commit(new_stamp="second")
    assert await room.commit() is Conflict.STAMP
    assert (await room.commit(stamp="second")).seq == 3


async def test_a_used_key_results_with_its_receipt(store, room):
    await room.commit(key="k", digest="d", id="e2")
    receipt = IdempotencyResult("d", Position(2, "e2"))
    assert await room.commit(key="k", digest="other", writes={ODO: ONE}) == receipt
    assert await store.get_idempotency_result(room.id, "k") == receipt
    assert (await store.read(room.id, [ODO])).records == {}


async def test_checks_run_in_order_and_a_conflict_writes_nothing(open_test_store):
    store = await open_test_store(seed_rolls=1)
    room = await StoredRoom.create(
        store, key="used", digest="d", id="e1", writes={MIRA: ONE}, draws_dice=True
    )
    before = await store.read_all_records(room.id)
    violations = {
        "stamp": "old",
        "key": "used",
        "expected_versions": {MIRA: "v0"},
        "capacity": {"characters": 1},
        "draws_dice": True,
    }
    results = [
        Conflict.STAMP,
        IdempotencyResult("d", Position(1, "e1")),
        Conflict.VERSION,
        Conflict.FULL,
        Conflict.SEED_SPENT,
    ]
    for violation, result in zip(list(violations), results, strict=True):
        assert (
            await room.commit(**{"key": "fresh"} | violations, writes={ODO: ONE}, new_stamp="new") == result
        )
        del violations[violation]
    assert await store.read_all_records(room.id) == before
    assert (await room.commit(key="fresh")).seq == 2


async def test_conflicting_creation_leaves_no_room(store):
    room = StoredRoom(store)
    assert await room.commit(stamp=None, new_stamp="s", expected_versions={MIRA: "v1"}) is Conflict.VERSION
    assert await store.read(room.id) is None


@pytest.mark.parametrize("expected", [{MIRA: None}, {MIRA: "v"}, {MIRA: "v11"}, {MIRA: "v1", ODO: "v1"}])
async def test_a_wrong_version_conflicts(room, expected):
    assert await room.commit(expected_versions=expected) is Conflict.VERSION


async def test_records_are_written_read_and_deleted(store, room):
    journey = ("journeys", "north")
    await room.commit(expected_versions={MIRA: "v1", ODO: None}, writes={MIRA: TWO, ODO: ONE, journey: ONE})
    assert (await store.read(room.id, groups=["characters"])).records == {MIRA: TWO, ODO: ONE}
    await room.commit(writes={MIRA: None, ("characters", "never"): None})
    assert (await store.read(room.id, [MIRA, journey], ["characters"])).records == {ODO: ONE, journey: ONE}


async def test_capacity_counts_what_the_group_would_hold(room):
    one = {"characters": 1}
    assert await room.commit(writes={ODO: ONE}, capacity=one) is Conflict.FULL
    assert (await room.commit(writes={MIRA: TWO, ("journeys", "x"): ONE}, capacity=one)).seq == 2
    assert (await room.commit(writes={ODO: ONE, MIRA: None}, capacity=one)).seq == 3


async def test_ids_keys_groups_and_names_hold_any_text(store):
    suffix = secrets.token_hex(4)
    records = {
        (group, name): Record(group + name, b'"\xc3\xbf"')
        for group in SPECIAL_STRINGS
        for name in SPECIAL_STRINGS
    }
    rooms = [await StoredRoom.create(store, text + suffix, writes=records) for text in SPECIAL_STRINGS]
    assert {room.id for room in rooms} <= {room_id async for room_id in store.iterate_room_ids()}
    for room, text in zip(rooms, SPECIAL_STRINGS, strict=True):
        group = {key: record for key, record in records.items() if key[0] == text}
        assert (await store.read(room.id, groups=[text])).records == group
        entry = await rooms[0].commit(key=text, digest=text, expected_versions={(text, text): text + text})
        assert await store.get_idempotency_result(rooms[0].id, text) == IdempotencyResult(
            text, Position(entry.seq, entry.id)
        )


async def test_one_of_many_racing_commits_wins(room):
    by_version = await room.commit_many(50, expected_versions={MIRA: "v1"}, writes={MIRA: TWO})
    assert by_version.count(Conflict.VERSION) == 49
    by_key = await room.commit_many(50, key="same")
    assert sorted(type(result).__name__ for result in by_key) == ["Entry"] + ["IdempotencyResult"] * 49


async def test_cancelled_or_invalid_commit_affects_no_other(room):
    listener = await room.add_listener()
    commits = [
        asyncio.create_task(room.commit(id=f"c{n}", key="\ud800" if n == 7 else f"k{n}")) for n in range(10)
    ]
    await asyncio.sleep(0)
    commits[3].cancel()
    results = await asyncio.gather(*commits, return_exceptions=True)
    assert [result.id for result in results if isinstance(result, Entry)] == [
        f"c{n}" for n in (0, 1, 2, 4, 5, 6, 8, 9)
    ]
    log = await room.read_log()
    await wait_until_async(lambda: listener.entries == log[1:])


@pytest.mark.parametrize(
    ("start", "limit", "backwards", "seqs"),
    [
        (-5, 2, False, [21, 22]),
        (30, 50, False, range(30, 80)),
        (99, 50, False, [99, 100]),
        (101, 5, False, []),
        (10**30, 5, False, []),
        (30, 0, False, []),
        (10**30, 2, True, [100, 99]),
        (70, 1000, True, range(70, 20, -1)),
        (20, 5, True, []),
        (-1, 5, True, []),
    ],
)
async def test_page_of_a_trimmed_log_has_only_retained_entries(
    open_test_store, start, limit, backwards, seqs
):
    room = await StoredRoom.create(await open_test_store(trim_log=True, log_events=80))
    await room.commit_many(99)
    page = await room.store.read_entries(room.id, start, limit, backwards=backwards)
    assert [entry.seq for entry in page.entries] == list(seqs)
    assert (page.state.first_seq, page.state.head.seq) == (21, 100)


async def test_a_page_ends_at_about_a_mebibyte(store, room):
    await room.commit_many(6, body=b"1" * 400_000)
    assert [entry.seq for entry in (await store.read_entries(room.id, 2, 1000)).entries] == [2, 3, 4]


async def test_the_log_is_trimmed_by_size_but_keeps_its_head(open_test_store):
    room = await StoredRoom.create(await open_test_store(trim_log=True, log_bytes=100))
    await room.commit_many(9, body=b"1" * 25)
    assert [entry.seq for entry in await room.read_log()] == [7, 8, 9, 10]
    await room.commit(body=b"1" * 500)
    assert [entry.seq for entry in await room.read_log()] == [11]
    await room.commit_many(2)
    assert [entry.seq for entry in await room.read_log()] == [12, 13]


@pytest.mark.parametrize("limit", [{"log_events": 3}, {"log_bytes": 6}])
async def test_full_log_rejects_commits_until_it_is_trimmed(open_test_store, limit):
    room = await StoredRoom.create(await open_test_store(**limit), key="first")
    assert (await room.commit_many(4)).count(Conflict.LOG_FULL) == 2
    assert (await room.commit(key="first")).position.seq == 1
    assert (await room.commit(allow_when_full=True)).seq == 4
    assert (await room.commit(rotates_seed=True)).seq == 5
    assert len(await room.read_log()) == 5
    await room.store.trim_log(room.id, 4)
    assert (await room.commit()).seq == 6
    assert await room.commit() is Conflict.LOG_FULL


async def test_trim_drops_exactly_the_entries_before_a_seq_and_keeps_the_head(store, room):
    await asyncio.gather(*(room.commit(body=b"1" * (n % 50)) for n in range(2500)))
    entries = await room.read_log()
    for before_seq, first_seq in [(0, 1), (2210, 2210), (5, 2210), (10**6, 2501)]:
        state = await store.trim_log(room.id, before_seq)
        assert await room.read_log() == entries[first_seq - 1 :]
        assert state.log_bytes == sum(len(entry.body) for entry in entries[first_seq - 1 :])
    assert await store.trim_log("nowhere", 5) is None


async def test_draws_past_the_seed_limit_conflict_until_rotation(open_test_store):
    room = await StoredRoom.create(await open_test_store(seed_rolls=3))
    for _ in range(2):
        assert (await room.commit_many(4, draws_dice=True)).count(Conflict.SEED_SPENT) == 1
        assert isinstance(await room.commit(), Entry)
        await room.commit(rotates_seed=True)


async def test_keys_expire_except_those_that_drew_on_the_current_seed(open_test_store):
    store = await open_test_store(key_seconds=1, log_events=5, trim_log=True)
    room = await StoredRoom.create(store)

    async def get_used_keys():
        await room.commit_many(32)
        return [
            key for key in ("old seed", "plain", "drew") if await store.get_idempotency_result(room.id, key)
        ]

    async def keys_equal(expected):
        return await get_used_keys() == expected

    await room.commit(key="old seed", draws_dice=True)
    await room.commit(rotates_seed=True)
    await room.commit(key="drew", draws_dice=True)
    await room.commit(key="plain")
    await wait_until_async(lambda: keys_equal(["drew"]))
    await room.commit(rotates_seed=True)
    assert await get_used_keys() == []


async def test_listener_receives_each_commit_in_order_until_unsubscribed(store, room):
    listener = await room.add_listener()
    entries = sorted(await room.commit_many(300))
    await wait_until_async(lambda: listener.entries == entries)
    await store.unsubscribe(room.id)
    again = await room.add_listener()
    last = await room.commit()
    await wait_until_async(lambda: again.entries == [last])
    assert (listener.entries, listener.resync_count, again.resync_count) == (entries, 0, 0)


async def test_delete_removes_everything_and_requests_a_resync(store, room):
    await room.commit(key="k")
    listener = await room.add_listener()
    assert not await store.delete(room.id, "wrong")
    assert await store.delete(room.id, room.stamp)
    await wait_until_async(lambda: listener.resync_count == 1)
    assert await store.read(room.id) is None
    await StoredRoom.create(store, room.id, key="k")
    assert (await store.read_all_records(room.id)).records == {}
    assert len(await room.read_log()) == 1


async def test_idle_rooms_are_deleted(open_test_store):
    store = await open_test_store(idle_seconds=1)
    idle, busy = await StoredRoom.create(store), await StoredRoom.create(store)
    listener = await idle.add_listener()

    async def is_deleted():
        assert isinstance(await busy.commit(), Entry)
        return listener.resync_count

    await wait_until_async(is_deleted)
    assert await store.read(idle.id) is None


async def test_presence_merges_replicas_and_expires(store, room):
    listener = await room.add_listener()
    assert await store.update_presence(room.id, "a", ["mira", "odo"], 60) == {"mira", "odo"}
    assert await store.update_presence(room.id, "a", ["odo", "mira"], 60) == {"mira", "odo"}
    assert await store.update_presence(room.id, "b", ["odo", "gm"], 0.2) == {"mira", "odo", "gm"}

    async def has_expired():
        return await store.update_presence(room.id, "c", [], 60) == {"mira", "odo"}

    await wait_until_async(has_expired)
    assert await store.update_presence(room.id, "a", [], 60) == set()
    await wait_until_async(lambda: listener.resync_count == 3)


async def test_a_bucket_gives_its_quota_and_small_leases(store):
    bucket = secrets.token_hex(4)
    assert await store.acquire_tokens([TokenRequest(bucket, 1000, 60, 1, 10)]) == [(11, 989)]
    assert await store.acquire_tokens([TokenRequest(bucket, 1000, 60, 89, 100)]) == [(89 + 45, 855)]
    assert await store.acquire_tokens([TokenRequest(bucket, 1000, 60, 856, 0)]) == [(0, 855)]
    assert await store.acquire_tokens([TokenRequest(bucket, 1000, 60, 855, 100)]) == [(855, 0)]
    assert await store.acquire_tokens([TokenRequest(bucket, 10, 60, 1, 0)]) == [(0, 0)]


async def test_one_call_takes_from_each_bucket_in_order(store):
    first, second = secrets.token_hex(4), secrets.token_hex(4)
    requests = [(first, 10, 60, 4, 0), (second, 1000, 60, 1, 7), (first, 10, 60, 7, 0), (first, 10, 60, 6, 0)]
    results = await store.acquire_tokens([TokenRequest(*request) for request in requests])
    assert results == [(4, 6), (8, 992), (0, 6), (6, 0)]


async def test_bucket_expires_after_its_window(store):
    bucket = secrets.token_hex(4)
    assert await store.acquire_tokens([TokenRequest(bucket, 10**12, 1, 10**12, 0)]) == [(10**12, 0)]

    async def has_refilled():
        return await store.acquire_tokens([TokenRequest(bucket, 10**12, 1, 1, 0)]) == [(1, 10**12 - 1)]

    await wait_until_async(has_refilled)


async def test_a_commit_conflicts_unless_the_log_holds_its_expected_position(room):
    await room.commit(id="e2")
    for position in (Position(1, "lost"), Position(2, "lost"), Position(3, "e2")):
        assert await room.commit(expected_position=position) is Conflict.VERSION
    assert await room.commit(expected_position=Position(1, "e1"), expects_head=True) is Conflict.VERSION
    assert (await room.commit(expected_position=Position(2, "e2"), expects_head=True)).seq == 3
    assert (await room.commit(expected_position=Position(1, "e1"))).seq == 4

"""Sends the commits of one event loop iteration as one script call, or one for each slot in a cluster."""

import asyncio
from typing import Any, NamedTuple

from dicehall.store.background_tasks import BackgroundTasks
from dicehall.store.protocol import (
    Commit,
    Conflict,
    Entry,
    IdempotencyResult,
    Retention,
    StoreUnavailableError,
    UnsupportedFormatError,
)
from dicehall.store.redis import scripts
from dicehall.store.redis.client.connection import Argument
from dicehall.store.redis.key_layout import (
    SEPARATOR,
    RoomKeys,
    pack_key,
    pack_names,
    pack_record,
    unpack_receipt,
)
from dicehall.store.redis.room_scripts import RoomScriptRunner
from dicehall.store.redis.subscriptions import Subscriptions

# A script blocks Redis, and the process is idle until its first batch returns.
MAX_BATCH_SIZE = 32

type Outcome = tuple[Entry | IdempotencyResult | Conflict | None, str]
"""A commit's result and an application's name, or "".

With an entry, the application's delivery queue needs the room. With None, it needs a timer first.
"""


class PendingCommit(NamedTuple):
    commit: Commit
    room_keys: RoomKeys
    arguments: list[Argument]
    outcome: asyncio.Future[Outcome]


class CommitBatcher:
    def __init__(self, rooms: RoomScriptRunner, subscriptions: Subscriptions, retention: Retention) -> None:
        self._rooms = rooms
        self._subscriptions = subscriptions
        self._is_cluster = rooms.router.url.mode == "cluster"
        self._limits = (
            retention.log_events,
            retention.log_bytes,
            retention.seed_rolls,
            retention.key_seconds,
            int(retention.trim_log),
            pack_names(retention.webhook_applications),
        )
        self._open_batches: dict[int, list[PendingCommit]] = {}
        self._tasks = BackgroundTasks()
        self._loop = asyncio.get_running_loop()

    def submit_commit(self, commit: Commit, *, is_watched: bool = False) -> asyncio.Future[Outcome]:
        room_keys = self._rooms.get_keys(commit.room)
        is_subscribed = room_keys.channel in self._subscriptions.active_channels
        arguments = _encode_commit(commit, room_keys.channel, "s" * is_subscribed + "w" * is_watched)
        # A cluster rejects a script whose keys span slots, even on one node.
        slot = room_keys.slot if self._is_cluster else 0
        batch = self._open_batches.get(slot)
        if batch is None or len(batch) == MAX_BATCH_SIZE:
            batch = self._open_batches[slot] = []
            self._tasks.start(self._send_batch(slot, batch))
        outcome: asyncio.Future[Outcome] = self._loop.create_future()
        batch.append(PendingCommit(commit, room_keys, arguments, outcome))
        return outcome

    async def close(self) -> None:
        await self._tasks.cancel()

    async def _send_batch(self, slot: int, batch: list[PendingCommit]) -> None:
        if self._open_batches.get(slot) is batch:
            del self._open_batches[slot]
        keys: list[bytes] = []
        arguments: list[Argument] = [*self._limits]
        for pending in batch:
            keys += pending.room_keys.keys
            arguments += pending.arguments
        try:
            epoch, replies = await self._rooms.router.run_durably(scripts.COMMIT, slot, keys, arguments)
            replicated_seqs: dict[RoomKeys, int] = {}
            local_entries: list[tuple[bytes, Entry]] = []
            for pending, reply in zip(batch, replies, strict=True):
                self._resolve_commit(pending, reply, replicated_seqs, local_entries)
            # The callers resume first, so that a socket's reply can share the frame of its event.
            for channel, entry in local_entries:
                self._subscriptions.notify_listener(channel, entry)
            if replicated_seqs:
                await self._rooms.confirm_entries(epoch, replicated_seqs)
        except StoreUnavailableError:
            # The script may have run, and left its entries for this process to publish.
            for pending in batch:
                self._subscriptions.notify_listener(pending.room_keys.channel, None)
        finally:
            for pending in batch:
                if not pending.outcome.done():
                    pending.outcome.set_exception(StoreUnavailableError())

    def _resolve_commit(
        self,
        pending: PendingCommit,
        reply: Any,
        replicated_seqs: dict[RoomKeys, int],
        local_entries: list[tuple[bytes, Entry]],
    ) -> None:
        outcome: Outcome
        if isinstance(reply, bytes):
            seq, previous_id, publication, application = reply.split(SEPARATOR)
            entry = Entry(int(seq), pending.commit.id, previous_id.decode(), pending.commit.body)
            outcome = entry, application.decode()
            if publication == b"local":
                local_entries.append((pending.room_keys.channel, entry))
            elif publication == b"deferred":
                replicated_seqs[pending.room_keys] = entry.seq
        elif reply[0] == b"RECEIPT":
            outcome = unpack_receipt(reply[1]), ""
        elif reply[0] == b"UNWATCHED":
            outcome = None, reply[1].decode()
        elif reply[0] == b"NEWERFORMAT":
            if not pending.outcome.done():
                pending.outcome.set_exception(UnsupportedFormatError())
            return
        else:
            outcome = Conflict[reply[0].decode()], ""
        if not pending.outcome.done():
            pending.outcome.set_result(outcome)


def _encode_commit(commit: Commit, channel: bytes, flags: str) -> list[Argument]:
    """Build the arguments of `parse_commit`. Text is encoded here, so an error fails no other commit."""
    has_records = bool(commit.expected_versions or commit.writes or commit.capacity)
    flags += "c" * (commit.stamp is None) + "d" * commit.draws_dice + "t" * commit.rotates_seed
    flags += "f" * commit.allow_when_full + "r" * has_records + "o" * (commit.owner is not None)
    if commit.expected_position:
        flags += "p" + "h" * commit.expects_head
    arguments: list[Argument] = [
        channel,
        (commit.stamp or "").encode(),
        (commit.new_stamp or "").encode(),
        commit.key.encode(),
        commit.digest.encode(),
        commit.id.encode(),
        commit.body,
        flags,
    ]
    if has_records:
        arguments.append(len(commit.expected_versions))
        for key, version in commit.expected_versions.items():
            arguments += pack_key(key), b"" if version is None else version.encode() + SEPARATOR
        arguments.append(len(commit.writes))
        for key, record in commit.writes.items():
            arguments += pack_key(key), pack_record(record) if record else b""
        arguments.append(len(commit.capacity))
        for group, max_count in commit.capacity.items():
            arguments += group.encode(), max_count
    if commit.expected_position:
        arguments += commit.expected_position.seq, commit.expected_position.id.encode()
    if commit.owner:
        arguments += commit.owner.application.encode(), commit.owner.external_id.encode()
    return arguments

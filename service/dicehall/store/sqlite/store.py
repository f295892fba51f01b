"""The store protocol on SQLite. Publishing, presence and rate limits need not leave the process."""

import asyncio
import secrets
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import batched
from pathlib import Path

from dicehall.store.backend import MAX_TRIM_COUNT, PROBE_BYTES, IdempotencyRecord, RoomChunk
from dicehall.store.background_tasks import BackgroundTasks
from dicehall.store.protocol import (
    Commit,
    Conflict,
    Entry,
    IdempotencyResult,
    Key,
    Listener,
    LogState,
    Page,
    Record,
    Retention,
    Snapshot,
    StoreUnavailableError,
    TokenRequest,
)
from dicehall.store.rate_limit_buckets import Buckets
from dicehall.store.sqlite import files
from dicehall.store.sqlite.applications import SqliteApplicationStore
from dicehall.store.sqlite.commit import apply_commit
from dicehall.store.sqlite.database import Database
from dicehall.store.sqlite.presence import Presence
from dicehall.store.sqlite.rows import RoomRows, reserve_room_id
from dicehall.store.write_probe import WriteProbe

PROBE_QUERY = f"REPLACE INTO probe VALUES (1, randomblob({PROBE_BYTES}))"
# Idempotency keys are random, so each commit of a restore rewrites most of their index.
RESTORE_CHUNKS_PER_COMMIT = 16


class SqliteStore:
    def __init__(self, database: Database, resources: ExitStack, retention: Retention) -> None:
        self._database = database
        self.applications = SqliteApplicationStore(database)
        self._resources = resources
        self._retention = retention
        # The file may have been reswapped by an older copy while it was closed.
        self._epoch = secrets.token_hex(8)
        self._probe = WriteProbe(lambda: database.write(lambda db: db.execute(PROBE_QUERY).rowcount))
        self._listeners: dict[str, Listener] = {}
        self._buckets = Buckets()
        self._presence = Presence()
        self._tasks = BackgroundTasks()

    @classmethod
    async def open(cls, directory: Path, retention: Retention, *, is_maintenance: bool) -> SqliteStore:
        with ExitStack() as stack:
            database = Database(
                *await asyncio.to_thread(
                    files.open_connections, directory, stack, is_maintenance=is_maintenance
                )
            )
            store = cls(database, stack.pop_all(), retention)
        if not is_maintenance:
            # A removal or a restore that was interrupted leaves rows behind.
            query = "SELECT * FROM rooms WHERE id IS NULL"
            for rows in await database.write(lambda db: [RoomRows(db, *row) for row in db.execute(query)]):
                store._tasks.start(store._purge_rows(rows))
        return store

    async def commit(self, commit: Commit) -> Entry | IdempotencyResult | Conflict:
        def publish_entry(outcome: Entry | IdempotencyResult | Conflict) -> None:
            if isinstance(outcome, Entry) and (listener := self._listeners.get(commit.room)):
                listener.handle_published_entry(outcome)

        return await self._database.write(
            lambda db: apply_commit(db, commit, self._retention, self._epoch), publish_entry
        )

    async def read(
        self, room: str, keys: Collection[Key] = (), groups: Collection[str] = ()
    ) -> Snapshot | None:
        def read_snapshot(rows: RoomRows) -> Snapshot:
            records: dict[Key, Record] = {}
            for key in keys:
                records |= rows.read_records("grp = ? AND name = ?", *key)
            for group in groups:
                records |= rows.read_records("grp = ?", group)
            return Snapshot(rows.state, records)

        return self._read_room(room, read_snapshot)

    async def read_entries(
        self, room: str, start: int, limit: int, *, backwards: bool = False
    ) -> Page | None:
        # A caller that pages through a long log must not hold the event loop throughout.
        await asyncio.sleep(0)
        return self._read_room(
            room, lambda rows: Page(rows.state, rows.read_entries(start, limit, backwards=backwards))
        )

    async def get_idempotency_result(self, room: str, key: str) -> IdempotencyResult | None:
        return self._read_room(room, lambda rows: rows.read_receipt(key))

    async def trim_log(self, room: str, before_seq: int) -> LogState | None:
        def trim_batch(db: sqlite3.Connection) -> LogState | None:
            if (rows := RoomRows.find_room(db, room)) is None:
                return None
            rows.delete_entries(
                max(min(before_seq, rows.seq, rows.first_seq + MAX_TRIM_COUNT), rows.first_seq)
            )
            rows.save_state()
            return rows.state

        while True:
            state = await self._database.write(trim_batch)
            if state is None or state.first_seq >= min(before_seq, state.head.seq):
                return state

    async def delete(self, room: str, stamp: str, *, discard_undelivered: bool = False) -> bool:
        return await self._delete_room(
            room, lambda rows: rows.stamp == stamp, discard_undelivered=discard_undelivered
        )

    async def subscribe(self, room: str, listener: Listener) -> None:
        self._listeners[room] = listener

    async def unsubscribe(self, room: str) -> None:
        self._listeners.pop(room, None)

    async def update_presence(
        self, room: str, replica: str, members: Collection[str], seconds: float
    ) -> set[str]:
        online, changed = self._presence.update_members(room, replica, members, seconds)
        if changed:
            asyncio.get_running_loop().call_soon(self._request_resync, room)
        return online

    async def acquire_tokens(self, requests: Sequence[TokenRequest]) -> list[tuple[int, int]]:
        return [self._buckets.acquire_tokens(*request) for request in requests]

    async def ping(self) -> None:
        await self._probe.check_writable()

    async def close(self) -> None:
        await self._database.close()
        await self._tasks.cancel()
        await asyncio.to_thread(self._resources.close)

    async def iterate_room_ids(self) -> AsyncIterator[str]:
        for room in self._find_room_ids("true"):
            yield room

    async def read_all_records(self, room: str) -> Snapshot | None:
        return self._read_room(room, lambda rows: Snapshot(rows.state, rows.read_records()))

    async def read_used_keys(self, room: str, start: int, limit: int) -> list[IdempotencyRecord]:
        return self._read_room(room, lambda rows: rows.read_used_keys(start, limit)) or []

    async def restore_room(
        self, room: str, state: LogState, chunks: Iterable[RoomChunk], *, overwrite: bool
    ) -> bool:
        rows = await self._database.write(lambda db: RoomRows.create_room(db, None))
        rows.stamp, rows.first_seq, rows.restored = state.stamp, state.first_seq, state.restored
        rows.touched, rows.delivered_seq = int(time.time()), state.delivered_seq
        rows.application, rows.external_id = state.owner or (None, None)

        def write_chunks(batch: Iterable[RoomChunk], _db: sqlite3.Connection) -> None:
            for chunk in batch:
                rows.write_records(chunk.records)
                rows.append_entries(chunk.entries)
                rows.insert_used_keys(chunk.used_keys)
            rows.save_state()

        for batch in batched(chunks, RESTORE_CHUNKS_PER_COMMIT, strict=False):
            await self._database.write(partial(write_chunks, batch))
        swapped = await self._replace_room(
            room, rows, lambda old: overwrite or old is None, overwrite=overwrite
        )
        if not swapped:
            await self._purge_rows(rows)
        return swapped

    async def delete_idle_rooms(self, seconds: int) -> None:
        cutoff = int(time.time()) - seconds
        for room in self._find_room_ids("touched < ?", cutoff):
            await self._delete_room(room, lambda rows: rows.touched < cutoff)

    async def _delete_room(
        self, room: str, condition: Callable[[RoomRows], bool], *, discard_undelivered: bool = False
    ) -> bool:
        def can_delete(rows: RoomRows | None) -> bool:
            if rows is None or not condition(rows):
                return False
            return discard_undelivered or not rows.awaits_delivery(rows.seq, self._retention)

        return await self._replace_room(room, None, can_delete)

    def _read_room[T](self, room: str, read: Callable[[RoomRows], T]) -> T | None:
        return self._database.read(lambda db: read(rows) if (rows := RoomRows.find_room(db, room)) else None)

    def _find_room_ids(self, where: str, *values: int) -> list[str]:
        query = f"SELECT id FROM rooms WHERE id IS NOT NULL AND {where}"
        return self._database.read(lambda db: [room for (room,) in db.execute(query, values)])

    async def _replace_room(
        self,
        room: str,
        new: RoomRows | None,
        precondition: Callable[[RoomRows | None], bool],
        *,
        overwrite: bool = False,
    ) -> bool:
        def swap_rows(db: sqlite3.Connection) -> tuple[bool, RoomRows | None]:
            if not precondition(old := RoomRows.find_room(db, room)):
                return False, None
            if old:
                old.unbind_external_id()
                old.dequeue_delivery()
                old.set_room_id(None)
            if new:
                new.set_room_id(room)
                new.enqueue_delivery()
                if owner := new.state.owner:
                    reserve_room_id(db, owner, room, replace=overwrite)
            return True, old

        def finish_swap(outcome: tuple[bool, RoomRows | None]) -> None:
            swapped, old = outcome
            if old:
                self._tasks.start(self._purge_rows(old))
            if swapped:
                self._request_resync(room)

        swapped, _ = await self._database.write(swap_rows, finish_swap)
        return swapped

    async def _purge_rows(self, rows: RoomRows) -> None:
        with suppress(StoreUnavailableError):  # The next start deletes the rest.
            while await self._database.write(lambda _db: rows.purge_batch()):
                pass

    def _request_resync(self, room: str) -> None:
        if listener := self._listeners.get(room):
            listener.request_resync()

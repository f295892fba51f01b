"""The store protocol on Redis."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import suppress
from itertools import batched
from typing import Any
from urllib.parse import quote

import orjson
from redis.crc import key_slot

from dicehall.store.backend import PROBE_BYTES, IdempotencyRecord, RoomChunk, get_idle_check_interval
from dicehall.store.protocol import (
    FORMAT_VERSION,
    Commit,
    Conflict,
    Entry,
    IdempotencyResult,
    Key,
    Listener,
    LogState,
    Page,
    Retention,
    Snapshot,
    StoreConfigurationError,
    StoreUnavailableError,
    TokenRequest,
    UnsupportedFormatError,
)
from dicehall.store.redis import key_layout, scripts
from dicehall.store.redis.applications import RedisApplicationStore
from dicehall.store.redis.client.connection import Argument
from dicehall.store.redis.client.connection_cache import raise_if_misconfigured
from dicehall.store.redis.client.router import CommandRouter, Script
from dicehall.store.redis.client.url import RedisUrl
from dicehall.store.redis.commit_batcher import CommitBatcher
from dicehall.store.redis.log_compression import COMPRESSION_INTERVAL, LogCompressor, unpack_page
from dicehall.store.redis.restore import restore_room
from dicehall.store.redis.room_scripts import RoomScriptRunner
from dicehall.store.redis.subscriptions import Subscriptions
from dicehall.store.write_probe import WriteProbe


class RedisStore:
    def __init__(self, url: RedisUrl, retention: Retention) -> None:
        self._router = CommandRouter(url, allow_data_loss=retention.allow_data_loss)
        self._webhook_applications = retention.webhook_applications
        self._rooms = RoomScriptRunner(self._router)
        self._subscriptions = Subscriptions(self._router)
        self._batcher = CommitBatcher(self._rooms, self._subscriptions, retention)
        self._compressor = LogCompressor(self._rooms)
        self._probe = WriteProbe(self._probe_masters)
        self.applications = RedisApplicationStore(self._rooms)

    @classmethod
    async def open(cls, url: str, retention: Retention, *, is_maintenance: bool) -> RedisStore:
        store = cls(RedisUrl.parse(url), retention)
        try:
            if await store._router.start():
                await store._check_configuration(is_maintenance=is_maintenance)
        except BaseException:
            await store.close()
            raise
        return store

    async def _check_configuration(self, *, is_maintenance: bool) -> None:
        try:
            await self._probe_masters()
        except StoreUnavailableError as error:
            raise_if_misconfigured(error.__cause__)
        # Maintenance records no format, so that an older release can still start after a dump.
        arguments: tuple[Argument, ...] = (
            0 if is_maintenance else FORMAT_VERSION,
            self._get_channel(""),
            *scripts.REQUIRED_COMMANDS,
        )
        try:
            version, denied = await self._run_on_key(scripts.START, key_layout.FORMAT_KEY, *arguments)
        except StoreUnavailableError as error:
            raise_if_misconfigured(error.__cause__)
            return
        if denied:
            raise StoreConfigurationError(
                f"The Redis user may not run {b', '.join(denied).decode()} on Dicehall's keys and channels. "
                f"Give it the ACL rules {scripts.ACL_RULES}"
            )
        if version > FORMAT_VERSION:
            raise StoreConfigurationError(
                f"A newer release of Dicehall uses this Redis (format {version}; this one reads "
                f"{FORMAT_VERSION}). Upgrade to open it."
            )

    async def commit(self, commit: Commit) -> Entry | IdempotencyResult | Conflict:
        result, application = await self._batcher.submit_commit(commit)
        while result is None:
            await self.applications.watch_room(application, commit.room)
            result, application = await self._batcher.submit_commit(commit, is_watched=True)
        if isinstance(result, Entry):
            if result.seq % COMPRESSION_INTERVAL == 0:
                self._compressor.schedule_compression(commit.room, result.seq - 1)
            if commit.owner:
                # The deletion of an earlier room with this id may have removed the reservation.
                await self.applications.reserve_room_id(commit.owner, commit.room)
            if application:
                await self.applications.enqueue_room(application, commit.room)
        return result

    async def read(
        self, room: str, keys: Collection[Key] = (), groups: Collection[str] = ()
    ) -> Snapshot | None:
        names = map(key_layout.pack_key, keys)
        return _unpack_snapshot(
            await self._rooms.run_read_script(scripts.READ, room, len(keys), *names, *groups)
        )

    async def read_entries(
        self, room: str, start: int, limit: int, *, backwards: bool = False
    ) -> Page | None:
        if not (
            reply := await self._rooms.run_read_script(
                scripts.READ_ENTRIES, room, start, limit, int(backwards)
            )
        ):
            return None
        state, items, count = key_layout.unpack_state(reply[0]), reply[1], reply[2]
        start, step = (min(start, state.head.seq), -1) if backwards else (max(start, state.first_seq), 1)
        return Page(state, unpack_page(items, range(start, start + step * count, step)))

    async def get_idempotency_result(self, room: str, key: str) -> IdempotencyResult | None:
        reply = await self._rooms.run_read_script(scripts.READ_RECEIPT, room, key)
        return key_layout.unpack_receipt(reply) if reply else None

    async def trim_log(self, room: str, before_seq: int) -> LogState | None:
        while reply := await self._rooms.run_durably(scripts.TRIM, room, before_seq):
            state = key_layout.unpack_state(reply)
            if state.first_seq >= min(before_seq, state.head.seq):
                return state
        return None

    async def delete(self, room: str, stamp: str, *, discard_undelivered: bool = False) -> bool:
        return await self._delete_room(room, "stamp", stamp, discard_undelivered=discard_undelivered)

    async def subscribe(self, room: str, listener: Listener) -> None:
        await self._subscriptions.add_listener(self._get_channel(room), listener)

    async def unsubscribe(self, room: str) -> None:
        self._subscriptions.remove_listener(self._get_channel(room))

    async def update_presence(
        self, room: str, replica: str, members: Collection[str], seconds: float
    ) -> set[str]:
        room_keys = self._rooms.get_keys(room)
        arguments = (room_keys.channel, replica, orjson.dumps(sorted(set(members))), round(seconds * 1000))
        reports = await self._run_on_key(scripts.PRESENCE, room_keys.prefix + b"presence", *arguments)
        return {member for report in reports for member in orjson.loads(report)}

    async def acquire_tokens(self, requests: Sequence[TokenRequest]) -> list[tuple[int, int]]:
        # A cluster rejects a script whose keys span slots.
        if len(requests) > 1 and self._router.url.mode == "cluster":
            results = await asyncio.gather(*(self.acquire_tokens([request]) for request in requests))
            return [result for [result] in results]
        keys = [f"dicehall:limit:{quote(request.bucket, safe=':')}".encode() for request in requests]
        arguments = [number for request in requests for number in request[1:]]
        reply = await self._router.run_script(scripts.ACQUIRE_TOKENS, key_slot(keys[0]), keys, arguments)
        return list(zip(reply[::2], reply[1::2], strict=True))

    async def ping(self) -> None:
        await self._probe.check_writable()

    async def _probe_masters(self) -> None:
        # Redis counts a command's arguments towards `maxmemory`.
        await self._router.run_on_each_master(scripts.PROBE, [bytes(PROBE_BYTES)])

    async def close(self) -> None:
        await self._compressor.close()
        await self._batcher.close()
        await self._subscriptions.close()
        await self._router.close()

    async def iterate_room_ids(self) -> AsyncIterator[str]:
        seen_keys: set[bytes] = set()
        async for key in self._router.scan_keys(key_layout.STATE_KEY_PATTERN):
            if key not in seen_keys:
                seen_keys.add(key)
                yield key_layout.parse_room_id(key)

    async def read_all_records(self, room: str) -> Snapshot | None:
        return _unpack_snapshot(await self._rooms.run_read_script(scripts.READ, room))

    async def read_used_keys(self, room: str, start: int, limit: int) -> list[IdempotencyRecord]:
        reply = await self._rooms.run_read_script(scripts.READ_USED_KEYS, room, start, limit)
        return [
            IdempotencyRecord(key.decode(), key_layout.unpack_receipt(receipt), int(used_at), drew == b"1")
            for key, receipt, used_at, drew in reply or ()
        ]

    async def restore_room(
        self, room: str, state: LogState, chunks: Iterable[RoomChunk], *, overwrite: bool
    ) -> bool:
        # Bound first: a binding without a room is harmless, and a room without one cannot be found.
        if state.owner and overwrite:
            await self.applications.bind_room(state.owner, room)
        elif state.owner:
            await self.applications.reserve_room_id(state.owner, room)
        if not await restore_room(self._rooms, room, state, chunks, overwrite=overwrite):
            return False
        if state.owner:
            await self.applications.watch_room(state.owner.application, room)
            await self.applications.enqueue_room(state.owner.application, room)
        return True

    async def delete_idle_rooms(self, seconds: int) -> None:
        # Keys with a TTL could be evicted, so one service process in each interval scans the rooms instead.
        acquired = 1
        with suppress(StoreUnavailableError):  # A full Redis rejects the write, and needs the deletions.
            request = TokenRequest("idle-rooms", 1, get_idle_check_interval(seconds), 1, 0)
            [(acquired, _)] = await self.acquire_tokens([request])
        if acquired:
            async for room in self.iterate_room_ids():
                with suppress(UnsupportedFormatError):
                    await self._delete_room(room, "idle", seconds)

    async def _delete_room(self, room: str, *condition: Argument, discard_undelivered: bool = False) -> bool:
        applications = key_layout.pack_names(() if discard_undelivered else self._webhook_applications)
        reply = await self._rooms.run_durably(
            scripts.DELETE, room, self._get_channel(room), *condition, applications
        )
        if reply and (owner := key_layout.unpack_state(reply).owner):
            await self.applications.unbind_room(owner, room)
        return bool(reply)

    def _get_channel(self, room: str) -> bytes:
        return self._rooms.get_keys(room).channel

    async def _run_on_key(self, script: Script, key: bytes, *arguments: Argument) -> Any:
        return await self._router.run_script(script, key_slot(key), (key,), arguments)


def _unpack_snapshot(reply: Any) -> Snapshot | None:
    if reply is None:
        return None
    pairs = batched(reply[1], 2, strict=True)
    records = {key_layout.unpack_key(name): key_layout.unpack_record(record) for name, record in pairs}
    return Snapshot(key_layout.unpack_state(reply[0]), records)

"""One room's events, presence and heartbeats, for its sockets in this process.

Published entries are the fast path. After a gap, and periodically, the feed reads the log instead.
"""

import asyncio
import time
from contextlib import suppress

import orjson

from dicehall.errors import ProblemError
from dicehall.rooms.core.event_log import continues_from, follows_position, read_page
from dicehall.rooms.core.service import RoomService
from dicehall.rooms.realtime.subscriber import EventBatch, Subscriber, split_into_batches
from dicehall.store.protocol import Entry, Position, StoreUnavailableError
from dicehall_schemas.frames import CloseCode
from dicehall_schemas.rooms import MAX_PAGE

_PING = b'{"type":"ping"}'
_PRESENCE_INTERVAL_SECONDS = 1.0
_RETRY_SECONDS = 1.0
_CHECKS_PER_HEARTBEAT = 3
_MAX_MISSED_HEARTBEATS = 3
_SOCKETS_PER_ITERATION = 20
_MAX_FLUSH_DELAY_PER_SOCKET_SECONDS = 0.0001


class Feed:
    def __init__(
        self, rooms: RoomService, room_id: str, head: Position, replica: str, heartbeat: float
    ) -> None:
        self.head = head
        self.subscribers: set[Subscriber] = set()
        self._rooms = rooms
        self._store = rooms.store
        self._room_id = room_id
        self._replica = replica
        self._heartbeat = heartbeat
        self._pending: list[Entry] = []
        self._flushing = False
        self._flush_timer: asyncio.TimerHandle | None = None
        self._running_command_count = 0
        self._resync_requested = asyncio.Event()
        self._ping_at = time.monotonic() + heartbeat
        self._presence_at = 0.0

    def handle_published_entry(self, entry: Entry) -> None:
        if entry.seq > self.head.seq and not self.accept_entry(entry):
            self.request_resync()

    def request_resync(self) -> None:
        self._resync_requested.set()

    def close_all(self, code: CloseCode) -> None:
        for subscriber in self.subscribers:
            subscriber.send_queue.close(code)

    async def run(self) -> None:
        """Serve until the last subscriber has gone."""
        while self.subscribers:
            await self._serve_subscribers()
            # A subscriber may be added during these calls, hence the loop.
            with suppress(ProblemError):
                await self._store.unsubscribe(self._room_id)
            with suppress(ProblemError):
                await self._store.update_presence(self._room_id, self._replica, (), self._presence_lifetime)

    async def _serve_subscribers(self) -> None:
        subscribed = False
        while self.subscribers:
            self._resync_requested.clear()
            timeout = self._heartbeat / _CHECKS_PER_HEARTBEAT
            try:
                subscribed = subscribed or await self._subscribe_to_store()
                if not subscribed:
                    timeout = min(timeout, _RETRY_SECONDS)
                # A lost last message causes no gap in seq, so the head of an idle room is read too.
                await self._catch_up()
                timeout = min(timeout, await self._publish_presence())
            except StoreUnavailableError:
                timeout = min(timeout, _RETRY_SECONDS)
            except ProblemError as error:
                self.close_all(CloseCode.NO_ROOM if error.status == 404 else CloseCode.UNAVAILABLE)
            with suppress(TimeoutError):
                async with asyncio.timeout(min(timeout, self._send_heartbeat())):
                    await self._resync_requested.wait()

    async def _subscribe_to_store(self) -> bool:
        with suppress(StoreUnavailableError):
            await self._store.subscribe(self._room_id, self)
            return True
        return False

    def accept_entry(self, entry: Entry) -> bool:
        """Queue `entry` for delivery and return True, if it follows `head`."""
        if not follows_position(entry, self.head):
            return False
        self.head = Position(entry.seq, entry.id)
        if not self._flushing:
            self._flushing = True
            # Entries that arrive in the same loop iteration share a frame, and a single one is not delayed.
            asyncio.get_running_loop().call_soon(self._schedule_flush)
        self._pending.append(entry)
        return True

    def start_command(self) -> None:
        """Expect an entry from a command of a socket. The caller must call `finish_command`."""
        self._running_command_count += 1

    def finish_command(self) -> None:
        self._running_command_count -= 1
        if self._flush_timer and not self._running_command_count:
            self._flush_timer.cancel()
            self._flush_timer = None
            asyncio.get_running_loop().call_soon(self._flush_entries)

    def _schedule_flush(self) -> None:
        """With many subscribers a broadcast is costly, so delay it to batch the running commands' entries."""
        if self._running_command_count and len(self.subscribers) > _SOCKETS_PER_ITERATION:
            delay = len(self.subscribers) * _MAX_FLUSH_DELAY_PER_SOCKET_SECONDS
            self._flush_timer = asyncio.get_running_loop().call_later(delay, self._flush_entries)
        else:
            self._flush_entries()

    def _flush_entries(self) -> None:
        self._flush_timer = None
        pending, self._pending = self._pending, []
        self._deliver_batches(list(split_into_batches(pending)), list(self.subscribers))

    def _deliver_batches(self, batches: list[EventBatch], subscribers: list[Subscriber]) -> None:
        """Serve a few sockets per event loop iteration, since zuvloop writes only when one ends."""
        if remaining := subscribers[_SOCKETS_PER_ITERATION:]:
            asyncio.get_running_loop().call_soon(self._deliver_batches, batches, remaining)
        elif self._pending:
            asyncio.get_running_loop().call_soon(self._schedule_flush)
        else:
            self._flushing = False
        for subscriber in subscribers[:_SOCKETS_PER_ITERATION]:
            for batch in batches:
                subscriber.deliver_batch(batch)

    async def _catch_up(self) -> None:
        while True:
            position = self.head
            known_seq = max(
                (subscriber.known_seq for subscriber in self.subscribers if not subscriber.send_queue.closed),
                default=0,
            )
            page = await read_page(self._store, self._room_id, position.seq + 1, MAX_PAGE)
            if not continues_from(page, position) or page.state.head.seq < known_seq:
                self.close_all(CloseCode.LOG_LOST)
                if page.state.first_seq <= position.seq + 1:
                    await self._rooms.seed_rotation.handle_log_rollback(
                        await self._rooms.cache.fetch_room(self._room_id)
                    )
                self.head, self._pending = page.state.head, []
                continue
            for entry in page.entries:
                self.accept_entry(entry)
            if self.head.seq >= page.state.head.seq:
                return

    @property
    def _presence_lifetime(self) -> float:
        return max(self._heartbeat, _CHECKS_PER_HEARTBEAT * _PRESENCE_INTERVAL_SECONDS)

    async def _publish_presence(self) -> float:
        """Send the online members if they changed. Return the seconds until the next call."""
        if (wait := self._presence_at - time.monotonic()) > 0:
            return wait
        local_ids = {
            subscriber.member.id for subscriber in self.subscribers if not subscriber.send_queue.closed
        }
        online = await self._store.update_presence(
            self._room_id, self._replica, local_ids, self._presence_lifetime
        )
        self._presence_at = time.monotonic() + _PRESENCE_INTERVAL_SECONDS
        frame = orjson.dumps({"type": "presence", "online": sorted(online)})
        for subscriber in self.subscribers:
            if subscriber.presence != frame and subscriber.member.id in local_ids:
                subscriber.presence = frame
                subscriber.send_queue.push_frame(frame)
        return self._heartbeat

    def _send_heartbeat(self) -> float:
        """If a ping is due, send it and close unresponsive sockets. Return the seconds to the next."""
        now = time.monotonic()
        if now >= self._ping_at:
            self._ping_at = now + self._heartbeat
            for subscriber in self.subscribers:
                if now - subscriber.last_activity_time > _MAX_MISSED_HEARTBEATS * self._heartbeat:
                    subscriber.send_queue.close(CloseCode.SILENT)
                subscriber.send_queue.push_frame(_PING)
        return self._ping_at - now

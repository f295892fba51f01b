"""Joins sockets to their rooms' feeds: the welcome, the replay, then live events, with no gap or repeat."""

import asyncio
import logging

import orjson

from dicehall.rooms.core.event_log import can_resume_from, iterate_pages, parse_cursor
from dicehall.rooms.core.removed_messages import redact_removed_messages
from dicehall.rooms.core.service import RoomService
from dicehall.rooms.core.tokens import generate_nonce
from dicehall.rooms.queries.room import get_room_view
from dicehall.rooms.realtime.feed import Feed
from dicehall.rooms.realtime.send_queue import SendQueue, SocketClosedError
from dicehall.rooms.realtime.subscriber import Subscriber, split_into_batches
from dicehall.rooms.records.cached_room import Principal
from dicehall.rooms.views.event_views import format_cursor
from dicehall.store.protocol import Position
from dicehall_schemas.frames import CloseCode

_log = logging.getLogger(__name__)


class Hub:
    def __init__(self, rooms: RoomService, heartbeat_seconds: float) -> None:
        self._rooms = rooms
        self._heartbeat = heartbeat_seconds
        self._replica = generate_nonce()
        self._feeds: dict[str, Feed] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def attach_socket(
        self, principal: Principal, after: str | None, send_queue: SendQueue
    ) -> Subscriber:
        """Send the welcome, replay from `after`, and subscribe. The caller must call `detach_subscriber`."""
        room_id = principal.room.id
        resume = None if after is None else parse_cursor(after)
        if resume and not await can_resume_from(self._rooms.store, room_id, resume):
            resume = None
        principal, snapshot, room = await get_room_view(self._rooms, principal)
        head = snapshot.state.head

        # From here the send_queue buffers the events after `live`. Earlier ones are read from the log.
        feed = self._feeds.get(room_id) or self._open_feed(room_id, head)
        live = feed.head if feed.head.seq > head.seq else head
        subscriber = Subscriber(principal, send_queue, live)
        feed.subscribers.add(subscriber)
        feed.request_resync()
        try:
            welcome = {"type": "welcome", "room": room, "seq": head.seq, "cursor": format_cursor(head)}
            welcome["complete"] = after is None or resume is not None
            await send_queue.write_frame(orjson.dumps(welcome))
            await self._send_log(room_id, subscriber, resume or head, head, replayed=True)
            await self._send_log(room_id, subscriber, head, live, replayed=False)
        except BaseException:
            self.detach_subscriber(room_id, subscriber)
            raise
        send_queue.resume_sending()
        return subscriber

    def detach_subscriber(self, room_id: str, subscriber: Subscriber) -> None:
        if feed := self._feeds.get(room_id):
            feed.subscribers.discard(subscriber)
            feed.request_resync()

    def get_feed(self, room_id: str) -> Feed:
        """Return the feed of a room that has an attached socket."""
        return self._feeds[room_id]

    async def close(self) -> None:
        """Wait up to 2 seconds for the feeds to mark their members offline."""
        if self._tasks:
            _, pending = await asyncio.wait(self._tasks, timeout=2)
            for task in pending:
                task.cancel()

    async def _send_log(
        self, room_id: str, subscriber: Subscriber, start: Position, end: Position, *, replayed: bool
    ) -> None:
        send_queue = subscriber.send_queue
        async for page in iterate_pages(self._rooms.store, room_id, start.seq + 1, end.seq):
            entries = await redact_removed_messages(self._rooms.store, room_id, page.entries)
            for batch in split_into_batches(entries, replayed=replayed):
                frame, close = batch.get_frame_and_close_code(subscriber)
                if batch.start == start:
                    await send_queue.write_frame(frame)
                else:
                    close = CloseCode.LOG_LOST
                if close:
                    send_queue.close(close)
                    raise SocketClosedError
                start = batch.end
                subscriber.record_activity()
        if start != end:
            send_queue.close(CloseCode.LOG_LOST)
            raise SocketClosedError

    def _open_feed(self, room_id: str, head: Position) -> Feed:
        feed = self._feeds[room_id] = Feed(self._rooms, room_id, head, self._replica, self._heartbeat)

        async def run_feed() -> None:
            try:
                await feed.run()
            except Exception:
                _log.exception("A room's feed failed")
                feed.close_all(CloseCode.UNAVAILABLE)
            finally:
                del self._feeds[room_id]

        task = asyncio.create_task(run_feed())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return feed

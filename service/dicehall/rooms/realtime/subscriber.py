"""One member's socket in a room, and the runs of events that it is sent."""

import time
from collections.abc import Iterable, Iterator

import orjson

from dicehall.rooms.core.event_log import split_by_size
from dicehall.rooms.core.tokens import get_device_id
from dicehall.rooms.realtime.send_queue import SendQueue
from dicehall.rooms.records.cached_room import Principal, Viewer
from dicehall.rooms.views.event_views import StoredEvent
from dicehall.store.protocol import Entry, Position
from dicehall_schemas.frames import CloseCode

# Well under the 1 MiB at which common clients drop a connection.
_MAX_FRAME_BYTES = 256 * 1024
# Copying a longer frame to add a reply costs more than sending the reply as a frame of its own.
_MAX_INLINE_REPLY_FRAME_LENGTH = 16 * 1024


class EventBatch:
    """Consecutive events, serialised once for each audience that asks."""

    __slots__ = ("_frames", "_private_events", "close_codes", "end", "events", "replayed", "start")

    def __init__(self, events: list[StoredEvent], *, replayed: bool = False) -> None:
        first, last = events[0].entry, events[-1].entry
        self.events = events
        self.replayed = replayed
        self.start = Position(first.seq - 1, first.previous_id)
        self.end = Position(last.seq, last.id)
        self.close_codes: dict[str, tuple[int, CloseCode]] = {}
        """By member id or device id: after how many events its sockets close, and with which code."""
        for count, event in enumerate(() if replayed else events, 1):
            for target_id, code in event.notes.get("close", {}).items():
                self.close_codes.setdefault(target_id, (count, CloseCode(code)))
        self._private_events = [event for event in events if not event.is_same_for_all]
        self._frames: dict[tuple[int, ...], bytes] = {}

    def contains_event(self, event: Entry | Position) -> bool:
        index = event.seq - self.start.seq - 1
        return 0 <= index < len(self.events) and self.events[index].entry.id == event.id

    def get_frame(self, viewer: Viewer) -> bytes:
        views = (
            tuple(event.get_view_index(viewer) for event in self._private_events)
            if self._private_events
            else ()
        )
        if (frame := self._frames.get(views)) is None:
            events = b",".join([event.serialize_for(viewer) for event in self.events])
            replayed = b"true" if self.replayed else b"false"
            frame = self._frames[views] = b'{"type":"events","events":[%b],"replayed":%b}' % (
                events,
                replayed,
            )
        return frame

    def get_frame_and_close_code(self, subscriber: Subscriber) -> tuple[bytes, CloseCode | None]:
        """If an event closes the subscriber's socket, the frame ends with that event."""
        member = subscriber.member
        if self.close_codes and (ids := self.close_codes.keys() & (member.id, subscriber.device_id)):
            event_count, code = min(self.close_codes[target_id] for target_id in ids)
            return EventBatch(self.events[:event_count]).get_frame(member), code
        return self.get_frame(member), None


def split_into_batches(entries: Iterable[Entry], *, replayed: bool = False) -> Iterator[EventBatch]:
    for run in split_by_size(entries, _MAX_FRAME_BYTES):
        yield EventBatch(list(map(StoredEvent, run)), replayed=replayed)


class Subscriber:
    __slots__ = (
        "_replies",
        "accepts_inline_replies",
        "device_id",
        "last_activity_time",
        "member",
        "position",
        "presence",
        "send_queue",
    )

    def __init__(self, principal: Principal, send_queue: SendQueue, position: Position) -> None:
        self.member = principal.member
        self.device_id = get_device_id(principal.token_hash)
        self.send_queue = send_queue
        self.position = position
        """The last event that is in its send_queue or will be replayed to it."""
        self.presence = b""
        """The last presence frame that it was sent."""
        self.accepts_inline_replies = False
        self._replies: list[tuple[Entry, str]] = []
        """The entry and the id of each command whose event has not been delivered."""
        self.record_activity()

    @property
    def known_seq(self) -> int:
        """The latest event that it received or committed, which the feed may not have received yet."""
        return max(entry.seq for entry, _ in self._replies) if self._replies else self.position.seq

    def record_activity(self) -> None:
        self.last_activity_time = time.monotonic()

    def queue_reply(self, entry: Entry, command_id: str) -> None:
        """A reply waits for its event, so that the client's cursor will show if a failover loses it."""
        if entry.seq <= self.position.seq:
            self.send_queue.push_frame(orjson.dumps({"type": "reply", "id": command_id, "seq": entry.seq}))
        else:
            self._replies.append((entry, command_id))

    def deliver_batch(self, batch: EventBatch) -> None:
        if batch.start != self.position:
            # Its snapshot was read from the store, which can be ahead of the feed.
            if batch.end.seq < self.position.seq:
                return
            if not batch.contains_event(self.position):
                self.send_queue.close(CloseCode.LOG_LOST)
                return
            if not (unseen := batch.events[self.position.seq - batch.start.seq :]):
                return
            batch = EventBatch(unseen)
        self.position = batch.end
        frame, close = batch.get_frame_and_close_code(self)
        if self._replies and self.accepts_inline_replies and not close:
            frame = self._add_inline_replies(frame, batch)
        self.send_queue.push_frame(frame)
        if close:
            self.send_queue.close(close)
        if self._replies:
            self._release_replies(batch)

    def _add_inline_replies(self, frame: bytes, batch: EventBatch) -> bytes:
        """Return `frame` with the waiting replies, if `batch` has all their events."""
        if len(frame) > _MAX_INLINE_REPLY_FRAME_LENGTH:
            return frame
        replies = []
        for entry, command_id in self._replies:
            if not batch.contains_event(entry):
                return frame
            replies.append({"id": command_id, "seq": entry.seq})
        self._replies = []
        return b'%b,"replies":%b}' % (frame[:-1], orjson.dumps(replies))

    def _release_replies(self, batch: EventBatch) -> None:
        replies, self._replies = self._replies, []
        for entry, command_id in replies:
            if entry.seq <= batch.end.seq and not batch.contains_event(entry):
                self.send_queue.close(CloseCode.LOG_LOST)
            self.queue_reply(entry, command_id)

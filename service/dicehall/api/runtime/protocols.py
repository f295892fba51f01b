"""uvicorn's protocols, with the limits on a connection that uvicorn lacks."""

import asyncio
from typing import Any, ClassVar, override

from uvicorn.protocols.http.auto import AutoHTTPProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import OPEN

from dicehall.api.request_context import TRY_SEND_EXTENSION

MAX_CONTROL_FRAMES_PER_MINUTE = 600
MAX_QUEUED_FRAMES = 4096
_CHECKS_PER_TIMEOUT = 10
_PARSE_SLICE_BYTES = 8 * 1024
_MIN_FRAGMENT_BYTES = 100

# The class is chosen at import time, from the parsers that are installed.
_HttpProtocol: Any = AutoHTTPProtocol


class HttpProtocol(_HttpProtocol):  # type: ignore[misc]
    """Closes a connection whose request, body included, has not arrived within `request_timeout` seconds.

    uvicorn has a timeout only between requests, and any byte cancels it. One periodic timer for each
    connection costs less than a timer for each request.
    """

    def __init__(self, *, request_timeout: float, **options: Any) -> None:
        super().__init__(**options)
        self._check_interval = request_timeout / _CHECKS_PER_TIMEOUT
        self._incomplete_check_count = 0
        self._timer = self.loop.call_later(self._check_interval, self._check_request_progress)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._incomplete_check_count = 0
        super().on_response_complete()

    def _check_request_progress(self) -> None:
        # uvicorn removes the protocol from `connections` when the connection becomes a WebSocket.
        if self not in self.connections:
            # The timer refers to this protocol, and that cycle would keep both in memory.
            del self._timer
            return
        self._incomplete_check_count = self._incomplete_check_count + 1 if self._is_receiving_request() else 0
        if self._incomplete_check_count > _CHECKS_PER_TIMEOUT:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(self._check_interval, self._check_request_progress)

    def _is_receiving_request(self) -> bool:
        cycle = self.cycle
        if cycle and cycle.more_body:
            return True
        # The first byte of the next request cancels the keep-alive timer.
        return self.timeout_keep_alive_task is None and (cycle is None or cycle.response_complete)


class WebSocketProtocol(WebSocketsSansIOProtocol):
    """Drops a connection that floods with frames which the application cannot charge in time, or at all."""

    _control_frame_count = 0
    _window_end = 0.0
    # The most recent payload and its frame. A broadcast sends one payload to many sockets.
    _last_frame: ClassVar[list[bytes]] = [b"", b""]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._extensions: dict[str, Any] = {}

    @override
    def handle_connect(self, event: Request) -> None:
        super().handle_connect(event)
        if not self.close_sent:
            self._extensions = self.scope["extensions"]
            self._extensions[TRY_SEND_EXTENSION] = {"try_send_text": self._try_send_text}

    @override
    async def send(self, message: Any) -> None:
        await super().send(message)
        if message["type"] == "websocket.accept":
            # The headers of the handshake take a tenth of an idle socket's memory.
            self.request.headers.clear()
            del self.response

    def _try_send_text(self, payload: bytes) -> bool:
        """Send UTF-8 `payload` and return True, unless the socket is closing or its buffer is full."""
        if self.conn.state is not OPEN or self.disconnected or not self.writable.is_set():
            return False
        if payload is not (last_frame := self._last_frame)[0]:
            last_frame[:] = payload, Frame(Opcode.TEXT, payload).serialize(mask=False)
        self.transport.write(last_frame[1])
        return True

    @override
    def connection_lost(self, exc: Exception | None) -> None:
        """Break the reference cycles, which in the oldest generation only a full collection would free."""
        super().connection_lost(exc)
        self.transport.set_protocol(asyncio.Protocol())
        self.conn.parser.close()
        self._extensions.clear()
        self.conn.parser_exc = self.conn.handshake_exc = None

    @override
    def data_received(self, data: bytes) -> None:
        # One read can hold 40,000 empty frames, so the limits are checked as it is parsed.
        for start in range(0, len(data), _PARSE_SLICE_BYTES):
            super().data_received(data[start : start + _PARSE_SLICE_BYTES])
            if (
                self._control_frame_count > MAX_CONTROL_FRAMES_PER_MINUTE
                or self.queue.qsize() > MAX_QUEUED_FRAMES
            ):
                self.transport.abort()
            if self.transport.is_closing():
                return

    @override
    def handle_ping(self) -> None:
        self._count_control_frame()
        super().handle_ping()

    @override
    def handle_pong(self, event: Frame) -> None:
        self._count_control_frame()
        super().handle_pong(event)

    @override
    def handle_cont(self, event: Frame) -> None:
        if not event.fin and len(event.data) < _MIN_FRAGMENT_BYTES:
            self._count_control_frame()
        super().handle_cont(event)

    @override
    def send_receive_event_to_app(self) -> None:
        # uvicorn discards these without queueing them.
        if self.close_sent:
            self._count_control_frame()
        # uvicorn pauses reading after each message unless `read_paused` is set, which costs system calls.
        # Pausing at the second unread message gives the same backpressure.
        is_first_unread = not self.read_paused and self.queue.empty()
        self.read_paused |= is_first_unread
        super().send_receive_event_to_app()
        if is_first_unread:
            self.read_paused = False

    def _count_control_frame(self) -> None:
        if (now := asyncio.get_running_loop().time()) >= self._window_end:
            self._control_frame_count, self._window_end = 0, now + 60
        self._control_frame_count += 1

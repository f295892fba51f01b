"""One socket's outgoing frames. `push_frame` never blocks, so a stalled client delays no other."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

from dicehall_schemas.frames import CloseCode

MAX_BACKLOG_BYTES = 2 * 1024 * 1024


class SocketClosedError(Exception):
    """The socket is closed or closing."""


class SendQueue:
    """It starts paused: frames that are pushed wait until `resume_sending`, behind those of `write_frame`.

    A frame is UTF-8 text. `try_send`, if the server has it, sends one only if that needs no wait.
    """

    __slots__ = (
        "_backlog",
        "_close",
        "_is_paused",
        "_on_close",
        "_queue",
        "_send",
        "_try_send",
        "_writer",
        "closed",
    )

    def __init__(
        self,
        send: Callable[[bytes], Awaitable[None]],
        try_send: Callable[[bytes], bool] | None,
        close: Callable[[CloseCode], Awaitable[None]],
        on_close: Callable[[], None],
    ) -> None:
        self._send = send
        self._try_send = try_send
        self._close = close
        self._on_close = on_close
        self._queue: deque[bytes | CloseCode] = deque()
        self._backlog = 0
        self._is_paused = True
        self._writer: asyncio.Task[None] | None = None
        self.closed = False

    async def write_frame(self, frame: bytes) -> None:
        """Send with backpressure, bypassing the queue."""
        if self.closed:
            raise SocketClosedError
        await self._send(frame)

    def resume_sending(self) -> None:
        self._is_paused = False
        if self._queue:
            self._start_writer()

    def push_frame(self, frame: bytes) -> None:
        if self.closed:
            return
        is_idle = not self._is_paused and (self._writer is None or self._writer.done())
        if is_idle and self._try_send and self._try_send(frame):
            return
        if self._backlog > MAX_BACKLOG_BYTES:
            self._queue.clear()
            self.close(CloseCode.TOO_SLOW)
            return
        self._queue.append(frame)
        self._backlog += len(frame)
        self._start_writer()

    def close(self, code: CloseCode) -> None:
        if self.closed:
            return
        self.closed = True
        if self._is_paused:
            # Sent now, these would leave a gap after the interrupted replay.
            self._queue.clear()
        self._queue.append(code)
        self._on_close()
        self.resume_sending()

    async def wait_until_drained(self) -> None:
        if self._writer:
            await self._writer

    def discard_frames(self) -> None:
        self.closed = True
        self._queue.clear()
        if self._writer:
            self._writer.cancel()
            self._writer = None

    def _start_writer(self) -> None:
        if not self._is_paused and (self._writer is None or self._writer.done()):
            # An eager task runs to its end right here unless the socket's buffer is full.
            self._writer = asyncio.Task(
                self._drain_queue(), loop=asyncio.get_running_loop(), eager_start=True
            )

    async def _drain_queue(self) -> None:
        try:
            while self._queue:
                frame = self._queue.popleft()
                if isinstance(frame, bytes):
                    self._backlog -= len(frame)
                    await self._send(frame)
                else:
                    await self._close(frame)
        except OSError, RuntimeError:
            # The peer has gone, or uvicorn closed the socket itself. The receive loop is notified too.
            self.closed = True
            self._queue.clear()

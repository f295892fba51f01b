"""Sends HTTP responses, and bounds the memory held for clients that do not read them."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Message

from dicehall.api.problems import create_problem_response
from dicehall.api.request_context import RequestContext
from dicehall.errors import ProblemError

# The server's `send` waits while its transport buffers more than this, so it never holds a whole large body.
CHUNK_BYTES = 64 * 1024
MAX_UNSENT_BYTES_PER_ADDRESS = 32 * 1024 * 1024
MAX_UNSENT_BYTES_PER_PROCESS = 128 * 1024 * 1024


class UnsentBytesTracker:
    """The large bodies that this process is sending, by client address."""

    def __init__(self) -> None:
        self.bytes_by_address: Counter[str] = Counter()
        self._transfers: dict[asyncio.Timeout, tuple[str, int]] = {}

    @contextmanager
    def track_transfer(self, timeout: asyncio.Timeout, address: str, byte_count: int) -> Iterator[None]:
        """Count `byte_count` for `address`. Over the process's limit, expire the `timeout` of another."""
        while self._transfers and self.bytes_by_address.total() + byte_count > MAX_UNSENT_BYTES_PER_PROCESS:
            self._abort_transfer()
        self._transfers[timeout] = address, byte_count
        self.bytes_by_address[address] += byte_count
        try:
            yield
        finally:
            self._remove_transfer(timeout)

    def _abort_transfer(self) -> None:
        """Abort the oldest transfer of the address with the most unsent bytes."""
        [(largest_address, _)] = self.bytes_by_address.most_common(1)
        timeout = next(key for key, (address, _) in self._transfers.items() if address == largest_address)
        self._remove_transfer(timeout)
        timeout.reschedule(0)

    def _remove_transfer(self, timeout: asyncio.Timeout) -> None:
        if transfer := self._transfers.pop(timeout, None):
            address, byte_count = transfer
            self.bytes_by_address -= Counter({address: byte_count})


_unsent_bytes = UnsentBytesTracker()


class ResponseSender:
    """The ASGI `send` of one request. It delays the response's start until the size of its body is known."""

    __slots__ = ("_context", "_start_message")

    def __init__(self, context: RequestContext) -> None:
        self._context = context
        self._start_message: Message | None = None

    async def send_response(self, response: Response) -> None:
        """Send `response`, unless the client disconnects or a limit on unread replies ends it."""
        with suppress(ClientDisconnect):
            await response(self._context.scope, self._context.receive, self.send_message)

    async def send_message(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._start_message = message
            return
        context, is_large = self._context, len(message.get("body", b"")) > CHUNK_BYTES
        if start := self._start_message:
            self._start_message = None
            # The reply to a commit is never replaced: the client must learn that it succeeded.
            if context.quota.usage and context.quota.usage.uncharged_bytes:
                await context.quota.charge_stored_bytes()
            elif is_large or message.get("more_body"):
                await self._enforce_address_limit()
            await context.send(context.build_response_start(start["status"], start.get("headers", [])))
        await (self._send_in_chunks(message) if is_large else context.send(message))

    async def _enforce_address_limit(self) -> None:
        context = self._context
        if _unsent_bytes.bytes_by_address[context.quota.address.id] >= MAX_UNSENT_BYTES_PER_ADDRESS:
            detail = (
                f"This address has not read {MAX_UNSENT_BYTES_PER_ADDRESS // 2**20} MiB of earlier replies. "
                "Read them or close their connections, then try again."
            )
            await self.send_response(
                create_problem_response(ProblemError("too-many-unread-replies", detail, 429))
            )
            raise ClientDisconnect

    async def _send_in_chunks(self, message: Message) -> None:
        body, context = message["body"], self._context
        try:
            async with asyncio.timeout(None) as timeout:
                with _unsent_bytes.track_transfer(timeout, context.quota.address.id, len(body)):
                    for start in range(0, len(body), CHUNK_BYTES):
                        end = start + CHUNK_BYTES
                        has_more = end < len(body) or message.get("more_body", False)
                        await context.send({**message, "body": body[start:end], "more_body": has_more})
        except TimeoutError:
            # The server closes the connection of an application that returns before its response ends.
            raise ClientDisconnect from None

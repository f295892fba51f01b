"""A room's WebSocket: the hello handshake, then commands in and events out."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any

import orjson
from fastapi import APIRouter
from starlette.types import Message

from dicehall.api.dependencies import Context, InputParser
from dicehall.api.models import ApiModels
from dicehall.api.problems import convert_to_problem_error
from dicehall.api.request_context import TRY_SEND_EXTENSION, RequestContext
from dicehall.api.routes.room_dependencies import (
    ROOM_PATH,
    RoomCaller,
    authenticate_application,
    charge_replay,
    get_member_header,
    meter_storage,
)
from dicehall.api.socket_commands import SOCKET_COMMANDS, get_client_frame_type
from dicehall.errors import ProblemError
from dicehall.rooms.core.tokens import hash_secret
from dicehall.rooms.realtime.feed import Feed
from dicehall.rooms.realtime.send_queue import SendQueue, SocketClosedError
from dicehall.rooms.realtime.subscriber import Subscriber
from dicehall.rooms.records.cached_room import Principal
from dicehall.validation.validator import RequestValidator
from dicehall_schemas.frames import CloseCode, HelloFrame

# A socket is closed when this many frames in a row are over the rate limit.
MAX_RATE_LIMITED_FRAMES = 50
# The time that a stalled reader has to accept its close frame.
_CLOSE_TIMEOUT_SECONDS = 30
_MAX_PONG_LENGTH = 32
_HANDSHAKE_CLOSE_CODES = {401: CloseCode.BAD_TOKEN, 404: CloseCode.NO_ROOM, 429: CloseCode.RATE_LIMITED}

_logger = logging.getLogger(__name__)

type Authenticate = Callable[[], Awaitable[Principal]]


def create_socket_router(models: ApiModels) -> APIRouter:
    router = APIRouter(prefix=ROOM_PATH)
    frame_parser = InputParser(get_client_frame_type(models))

    @router.websocket("/socket")
    async def open_socket(context: Context, room_id: str) -> None:
        context.run_socket = SocketHandler(context, room_id, frame_parser.validator).run

    return router


class SocketHandler:
    def __init__(self, context: RequestContext, room_id: str, frame_validator: RequestValidator[Any]) -> None:
        self._context = context
        self._room_id = room_id
        self._frame_validator = frame_validator
        self._quota = context.quota
        self._settings = context.services.settings
        self._rooms = context.services.rooms
        self._hub = context.services.hub
        self._close_timeout = asyncio.timeout(None)
        try_send = context.scope.get("extensions", {}).get(TRY_SEND_EXTENSION, {}).get("try_send_text")
        self._send_queue = SendQueue(self._send_text, try_send, self._send_close, self._start_close_timeout)
        self._rate_limited_count = 0
        self._next_free_pong_time = 0.0

    async def run(self) -> None:
        try:
            await self._context.receive()
            # `TimeoutError` is an `OSError`, as is the server's error for a client that has gone.
            with suppress(OSError):
                await self._context.send({"type": "websocket.accept"})
                async with self._close_timeout:
                    with suppress(SocketClosedError):
                        await self._process_frames()
                    await self._send_queue.wait_until_drained()
        finally:
            self._send_queue.discard_frames()
            # The queue refers to this handler, and that cycle would keep the connection in memory.
            del self._send_queue

    async def _process_frames(self) -> None:
        """Handle one frame at a time, so that a socket's commands reach the log in the order sent."""
        authenticate, subscriber = await self._perform_handshake()
        feed = self._hub.get_feed(self._room_id)
        meter_storage(self._quota)
        self._quota.is_socket = True
        try:
            while True:
                text = await self._receive_frame()
                subscriber.record_activity()
                if len(text) > _MAX_PONG_LENGTH or not self._is_heartbeat_reply(text):
                    await self._handle_frame(authenticate, feed, subscriber, text)
        finally:
            self._hub.detach_subscriber(self._room_id, subscriber)

    async def _perform_handshake(self) -> tuple[Authenticate, Subscriber]:
        try:
            # The middleware charged for this frame when the socket opened.
            async with asyncio.timeout(self._settings.hello_seconds):
                hello = self._frame_validator.validate_json(await self._receive_frame())
            if not isinstance(hello, HelloFrame):
                raise ProblemError("no-hello", "The first frame must have the `type` `hello`.", 400)
            authenticate = self._create_authenticator(hello)
            principal = await authenticate()
            if not principal.application:
                self._quota.member_id = principal.member.id
            await self._quota.charge_requests()
            await charge_replay(RoomCaller(self._rooms, principal, self._context), hello.after)
            subscriber = await self._hub.attach_socket(principal, hello.after, self._send_queue)
            subscriber.accepts_inline_replies = hello.inline_replies
            return authenticate, subscriber
        except TimeoutError:
            self._send_queue.close(CloseCode.SILENT)
        except ProblemError as error:
            await self._reject_handshake(error)
        raise SocketClosedError

    def _create_authenticator(self, hello: HelloFrame) -> Authenticate:
        external_id = hello.member or get_member_header(self._context)
        if self._quota.identify_application(hello.token) or external_id is not None:
            return partial(authenticate_application, self._context, self._room_id, external_id)
        return partial(self._rooms.authenticate_hash, self._room_id, hash_secret(hello.token))

    async def _reject_handshake(self, error: ProblemError) -> None:
        if error.status not in (429, 503):
            try:
                await self._quota.charge_failed_authentication()
            except ProblemError as limit_error:
                error = limit_error
        await self._send_queue.write_frame(_serialize_error_frame(None, error))
        default_code = CloseCode.UNAVAILABLE if error.status >= 500 else CloseCode.BAD_HELLO
        code = _HANDSHAKE_CLOSE_CODES.get(error.status, default_code)
        self._send_queue.close(CloseCode.REMOVED if error.code == "no-such-member" else code)

    def _is_heartbeat_reply(self, text: str | bytes) -> bool:
        """Return whether `text` is a pong at about the rate of the server's pings, which is not charged."""
        if monotonic() < self._next_free_pong_time or _decode_json(text) != {"type": "pong"}:
            return False
        self._next_free_pong_time = monotonic() + self._settings.heartbeat_seconds / 4
        return True

    async def _handle_frame(
        self, authenticate: Authenticate, feed: Feed, subscriber: Subscriber, text: str | bytes
    ) -> None:
        try:
            self._rate_limited_count += 1
            await self._quota.charge_requests()
            self._rate_limited_count = 0
            frame = self._frame_validator.validate_json(text)
            if (command := SOCKET_COMMANDS.get(frame.type)) is None:
                self._handle_control_frame(frame.type)
                return
            self._quota.require_storage_quota()
            feed.start_command()
            try:
                # Yielding groups the validation of concurrent frames, which improves CPU cache locality.
                await asyncio.sleep(0)
                entry = (await command.handler(self._rooms, await authenticate(), frame, frame.id)).entry
            finally:
                feed.finish_command()
        except Exception as error:
            if not isinstance(error, ProblemError):
                _logger.exception("A socket command failed.")
            self._send_queue.push_frame(
                _serialize_error_frame(_find_command_id(text), convert_to_problem_error(error))
            )
            if self._rate_limited_count >= MAX_RATE_LIMITED_FRAMES:
                self._send_queue.close(CloseCode.RATE_LIMITED)
                raise SocketClosedError from None
            # `receive` does not suspend while frames are queued, and a refused frame may not have either.
            await asyncio.sleep(0)
        else:
            subscriber.queue_reply(entry, frame.id)
            # This does not wait for pub/sub. Commits complete in groups, so more events share a frame.
            feed.accept_entry(entry)
            await self._quota.charge_stored_bytes()

    def _handle_control_frame(self, frame_type: str) -> None:
        if frame_type == "hello":
            raise ProblemError("second-hello", "This socket has already sent its `hello` frame.", 400)
        if frame_type == "ping":
            self._send_queue.push_frame(b'{"type":"pong"}')

    async def _receive_frame(self) -> str | bytes:
        message: Message = await self._context.receive()
        if message["type"] != "websocket.receive":
            self._send_queue.discard_frames()
        if self._send_queue.closed:
            raise SocketClosedError
        text: str | bytes = message.get("text") or message.get("bytes") or ""
        return text

    def _send_text(self, payload: bytes) -> Awaitable[None]:
        return self._context.send({"type": "websocket.send", "text": payload.decode()})

    def _send_close(self, code: CloseCode) -> Awaitable[None]:
        reason = code.name.lower().replace("_", " ")
        return self._context.send({"type": "websocket.close", "code": code.value, "reason": reason})

    def _start_close_timeout(self) -> None:
        self._close_timeout.reschedule(asyncio.get_running_loop().time() + _CLOSE_TIMEOUT_SECONDS)


def _serialize_error_frame(command_id: str | None, error: ProblemError) -> bytes:
    return orjson.dumps({"type": "error", "id": command_id, "problem": error.to_problem()})


def _find_command_id(text: str | bytes) -> str | None:
    """Return the `id` of a frame that may be invalid in any other way."""
    match _decode_json(text):
        case {"id": str(command_id)}:
            return command_id
    return None


def _decode_json(text: str | bytes) -> object:
    """Decode `text` without validation, which is far cheaper. Return None if it is not JSON."""
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    return None

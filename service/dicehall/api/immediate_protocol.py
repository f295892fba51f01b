"""The HTTP protocol of `dicehall serve` where zttp is installed. It lets checks bypass ASGI."""

from functools import partial
from math import inf
from typing import Any, override

from starlette.types import ASGIApp
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware
from zttp import NEED_DATA, Data, EndOfMessage, Event, HeaderBlock, RemoteProtocolError, Request

from dicehall.api.immediate_responder import ImmediateResponder
from dicehall.api.rate_limit.policy import Bucket
from dicehall.api.request_context import RequestState
from dicehall.api.runtime.protocols import HttpProtocol

_MAX_BODY_BYTES = 16 * 1024


class ImmediateHttpProtocol(HttpProtocol):
    """Offers a check's request to the `ImmediateResponder`. uvicorn handles every other request."""

    app: Any
    timeout_keep_alive_task: Any

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._proxy = self.app if isinstance(self.app, ProxyHeadersMiddleware) else None
        self._responder: ImmediateResponder = (self.app.app if self._proxy else self.app).immediate_responder
        # The parser's events of a check that waits for its body or for its rate limit.
        self._held_events: list[Any] = []
        self._is_idle = False

    @override
    def handle_events(self, event: Event) -> None:
        self._is_idle = False
        connection, events = self.conn, self._held_events
        if not events:
            if not (
                type(event) is Request
                and event.target in self._responder.routes
                and event.method == b"POST"
                and not (event.end_stream or event.expect_continue or connection.upgrade())
            ):
                super().handle_events(event)
                return
            events.append(event)
            event = connection.next_event()
        if event is NEED_DATA:
            return
        events += event, connection.next_event()
        is_whole = type(event) is Data and type(events[2]) is EndOfMessage
        if not (is_whole and (started := self._start_request(events[0].headers, events[1].data))):
            self._release_events(self.app)
            return
        request, bucket = started
        if bucket.try_consume_lease(1):
            self._send_response(request)
        elif refill := bucket.policy.start_refill(bucket, 1):
            refill.task.add_done_callback(partial(self._resume_request, request, bucket))
        else:
            self._release_events(self.app)

    @override
    def shutdown(self) -> None:
        # After a protocol error the transport is closing, and the parser would raise that error again.
        if self._held_events and not self.transport.is_closing():
            self._release_events(self.app)
        super().shutdown()

    def _start_request(self, headers: HeaderBlock, body: bytes) -> tuple[RequestState, Bucket] | None:
        # uvicorn waits for a client that does not read, and ends a connection that must not be kept alive.
        if self.flow.write_paused or self.deadline != inf or self.conn.should_close():
            return None
        if len(body) > _MAX_BODY_BYTES or not self.client:
            return None
        host, proxy = self.client[0], self._proxy
        if values := headers.getall(b"x-forwarded-for"):
            if proxy and host in proxy.trusted_hosts:
                forwarded_for = b", ".join(values).decode("latin-1")
                host = proxy.trusted_hosts.get_trusted_client_address(forwarded_for)[0] or host
            else:
                self._responder.proxy_warning.check_forwarded_for(host, values)
        return self._responder.start_request(headers, host)

    def _resume_request(self, request: RequestState, bucket: Bucket, _refill: object) -> None:
        if not self._held_events or self.transport.is_closing():
            return
        try:
            if bucket.try_consume_lease(1):
                self._send_response(request)
            else:
                self._release_events(self.app)
        except RemoteProtocolError:
            self.handle_remote_protocol_error()

    def _send_response(self, request: RequestState) -> None:
        connection, (head, data, _) = self.conn, self._held_events
        response = self._responder.build_response(head.target, request, data.data)
        if not isinstance(response, tuple):
            self._release_events(response)
            return
        self._held_events.clear()
        connection.send_response(request.status, self.server_state.default_headers + response[0])
        connection.send_data(response[1])
        connection.end_message()
        self.transport.write(connection.data_to_send())
        connection.start_next_cycle()
        self._incomplete_check_count = 0
        self._is_idle = (event := connection.next_event()) is NEED_DATA
        if not self._is_idle:
            # Answering pipelined requests here would block the event loop for all of them.
            super().handle_events(event)

    def _release_events(self, app: ASGIApp) -> None:
        """Have uvicorn run `app` on the held events, and on any others that the parser has."""
        events, self._held_events = self._held_events, []
        # uvicorn would otherwise read these right after the first held event.
        events += iter(self.conn.next_event, NEED_DATA)
        original_app, self.app = self.app, app
        try:
            for event in events:
                super().handle_events(event)
        finally:
            self.app = original_app

    @override
    def _check_request_progress(self) -> None:
        # Starting the keep-alive timer here saves starting and cancelling one for each request.
        if self._is_idle and self.timeout_keep_alive_task is None and self in self.connections:
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )
        super()._check_request_progress()

    @override
    def _is_receiving_request(self) -> bool:
        return len(self._held_events) <= 1 and super()._is_receiving_request()

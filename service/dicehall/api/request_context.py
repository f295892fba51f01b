"""The state of one HTTP request or socket."""

from collections.abc import Awaitable, Callable
from time import monotonic, time
from typing import Protocol

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from dicehall.api.rate_limit.quota import CallerQuota
from dicehall.api.services import Services
from dicehall.errors import ProblemError

MAX_BODY_BYTES = 256 * 1024
SCOPE_KEY = "dicehall.context"
# The ASGI extension with which the WebSocket protocol of `dicehall serve` sends a frame without awaiting.
TRY_SEND_EXTENSION = "dicehall.websocket.try_send"

_CORS_HEADERS = (
    (b"access-control-allow-origin", b"*"),
    (
        b"access-control-expose-headers",
        b"RateLimit, RateLimit-Policy, Retry-After, ETag, Location, Content-Disposition, X-Request-Id",
    ),
)

type Headers = list[tuple[bytes, bytes]]


class HeaderLookup(Protocol):
    def get(self, lowercase_name: bytes, /) -> bytes | None: ...


class RequestState:
    """What the rate limits, the response's headers and the access log need of any request."""

    __slots__ = (
        "has_origin",
        "method",
        "monotonic_start_time",
        "operation_id",
        "quota",
        "request_id",
        "start_time",
        "status",
    )

    def __init__(self, services: Services, method: str, headers: HeaderLookup, host: str) -> None:
        self.request_id = next(services.request_ids)
        self.start_time = time()
        self.monotonic_start_time = monotonic()
        self.method = method
        self.has_origin = headers.get(b"origin") is not None
        self.status = 0
        """The response's status, or 0 until the response starts."""
        self.operation_id = "other"
        """The request's label in logs and metrics."""
        self.quota = CallerQuota(services.rate_limiter, host)

    def start_response(self, status: int, headers: Headers) -> Headers:
        """Record `status`, and return `headers` with those that every response has."""
        self.status = status
        headers = [*headers, (b"x-request-id", self.request_id.encode())]
        # Caches do not store the response to a POST, so that can omit CORS headers if there is no Origin.
        if self.has_origin or self.method != "POST":
            headers += _CORS_HEADERS
        if bucket := self.quota.reported_bucket:
            headers += bucket.build_headers(self.start_time)
        return headers


class RequestContext(RequestState):
    """A request or a socket that arrived through ASGI."""

    def __init__(self, services: Services, scope: Scope, receive: Receive, send: Send) -> None:
        host = client[0] if (client := scope.get("client")) else ""
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        super().__init__(services, scope.get("method", "GET"), self.headers, host)
        self.services = services
        self.scope = scope
        self.receive = receive
        self.send = send
        """The server's own `send`, which adds no headers."""
        self.response_headers: Headers = []
        self.run_socket: Callable[[], Awaitable[None]] | None = None
        """Set by a socket's route. It runs after FastAPI's layers have returned and freed their memory."""

    def get_header(self, name: str) -> str | None:
        value = self.headers.get(name.lower().encode())
        return None if value is None else value.decode("latin-1")

    def add_response_header(self, name: str, value: str) -> None:
        self.response_headers.append((name.lower().encode(), value.encode("latin-1")))

    def get_bearer_token(self) -> str:
        """Return the token in `Authorization`, or an empty string."""
        scheme, _, token = self.headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        return token.strip() if scheme.lower() == "bearer" else ""

    async def read_body(self) -> bytes:
        chunks: list[bytes] = []
        byte_count = 0
        while (message := await self.receive())["type"] == "http.request":
            chunk: bytes = message.get("body", b"")
            if (byte_count := byte_count + len(chunk)) > MAX_BODY_BYTES:
                raise ProblemError("too-large", f"A body may hold at most {MAX_BODY_BYTES // 1024} KiB.", 413)
            if not message.get("more_body"):
                return b"".join([*chunks, chunk]) if chunks else chunk
            chunks.append(chunk)
        raise ClientDisconnect

    def build_response_start(self, status: int, headers: Headers) -> Message:
        """Return the `http.response.start` message, with the headers that every response has."""
        headers = self.start_response(status, [*self.response_headers, *headers])
        return {"type": "http.response.start", "status": status, "headers": headers}

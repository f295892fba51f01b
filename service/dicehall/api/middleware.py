"""The ASGI middleware around every route: rate limits, CORS, problems, the access log and metrics."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from fastapi.routing import APIRoute
from pydantic.alias_generators import to_camel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from dicehall.api.dependencies import BodyParser
from dicehall.api.problems import create_problem_response, handle_exception
from dicehall.api.request_context import SCOPE_KEY, RequestContext
from dicehall.api.response_sender import CHUNK_BYTES, ResponseSender
from dicehall.api.routes.health import PROBE_PATHS
from dicehall.api.runtime import logs, metrics
from dicehall.api.runtime.access_log import AccessLogBuffer
from dicehall.api.services import Services
from dicehall.errors import ProblemError

_logger = logging.getLogger(__name__)
_to_operation_id = cache(to_camel)


class Shortcut(NamedTuple):
    """The handler of a stateless POST route. FastAPI's routing and injection cost more than it does."""

    operation_id: str
    body_parser: BodyParser
    handler: Callable[[RequestContext, Any], Awaitable[Response]]


class RequestMiddleware:
    """Calls `app`, or for a POST to a path in `shortcuts`, that route's handler."""

    def __init__(
        self, app: ASGIApp, services: Services, access_log: AccessLogBuffer, shortcuts: Mapping[str, Shortcut]
    ) -> None:
        self._app = app
        self._services = services
        self._access_log = access_log
        self._shortcuts = shortcuts
        self._requires_api_key = services.settings.require_api_key

    async def handle_request(self, scope: Scope, receive: Receive, send: Send) -> None:
        context = RequestContext(self._services, scope, receive, send)
        logs.request_id.set(context.request_id)
        headers, quota = context.headers, context.quota
        if b"x-forwarded-for" in headers:
            values = [value for name, value in scope["headers"] if name == b"x-forwarded-for"]
            self._services.proxy_warning.check_forwarded_for((scope.get("client") or ("",))[0], values)
        if scope["type"] == "websocket":
            await self._handle_socket(context)
            return

        path = get_route_path(scope) if scope.get("root_path") else scope["path"]
        try:
            if scope["method"] == "OPTIONS" and b"access-control-request-method" in headers:
                await ResponseSender(context).send_response(_create_preflight_response(context))
            else:
                shortcut = self._shortcuts.get(path) if scope["method"] == "POST" else None
                await _identify_and_charge_caller(context, path)
                # A request that lacks a required key goes to the route, whose dependencies decide.
                if shortcut and (quota.api_key or not self._requires_api_key):
                    context.operation_id, body_parser, handler = shortcut
                    body = body_parser.validate_with_cache(await context.read_body())
                    response = await handler(context, body)
                    if len(response.body) <= CHUNK_BYTES:
                        await send(context.build_response_start(response.status_code, response.raw_headers))
                        await send({"type": "http.response.body", "body": response.body})
                    else:
                        await ResponseSender(context).send_response(response)
                else:
                    await self._call_app(context, scope, ResponseSender(context).send_message)
        except ClientDisconnect:
            if not context.status:
                return
        except Exception as error:
            if not isinstance(error, ProblemError | HTTPException):
                _logger.exception("A request failed.")
            if not context.status:
                await ResponseSender(context).send_response(
                    await handle_exception(HTTPConnection(scope), error)
                )
        self._access_log.record_request(context)

    async def _call_app(self, context: RequestContext, scope: Scope, send: Send) -> None:
        scope[SCOPE_KEY] = context
        try:
            await self._app(scope, context.receive, send)
        finally:
            # This reference cycle would leave each request to the garbage collector.
            del scope[SCOPE_KEY]
            if isinstance(route := scope.get("route"), APIRoute):
                context.operation_id = route.operation_id or _to_operation_id(route.name)

    async def _handle_socket(self, context: RequestContext) -> None:
        open_sockets, address = self._services.rate_limiter.open_sockets, context.quota.address.id
        open_sockets[address] += 1
        metrics.OPEN_SOCKETS.inc()
        try:
            if open_sockets[address] > (max_count := self._services.settings.sockets_per_address):
                detail = f"One address may hold at most {max_count:,} sockets."
                raise ProblemError("too-many-sockets", detail, 429, retry_after=5)
            await context.quota.charge_unauthenticated_request()
            await context.quota.identify_api_key(context.headers.get(b"x-api-key", b""))
        except ProblemError as error:
            await create_problem_response(error)(context.scope, context.receive, context.send)
        else:
            # FastAPI leaves several KiB in the scope that it gets, and a socket would keep them.
            await self._call_app(context, dict(context.scope), context.send)
            if context.run_socket:
                await context.run_socket()
        finally:
            # The handler refers to the context, and that cycle would keep both in memory.
            context.run_socket = None
            metrics.OPEN_SOCKETS.dec()
            open_sockets[address] -= 1
            if not open_sockets[address]:
                del open_sockets[address]


def get_route_path(scope: Scope) -> str:
    """Return the request's path without the prefix that the application is mounted under."""
    path: str = scope["path"]
    root_path: str = scope.get("root_path", "")
    return path.removeprefix(root_path) if path.startswith(root_path + "/") else path


async def _identify_and_charge_caller(context: RequestContext, path: str) -> None:
    """Charge before routing, so that no route can omit it and an unknown path is not free."""
    quota = context.quota
    if path.startswith("/v1/"):
        if api_key := context.headers.get(b"x-api-key"):
            await quota.identify_api_key(api_key)
        if (token := context.get_bearer_token()) and not quota.identify_application(token):
            await quota.identify_member(token)
        await quota.charge_requests()
    elif path not in PROBE_PATHS:
        await quota.charge_unauthenticated_request()


def _create_preflight_response(context: RequestContext) -> Response:
    context.operation_id = "preflight"
    headers = {
        "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
        "Access-Control-Allow-Headers": context.get_header("access-control-request-headers") or "*",
        "Access-Control-Max-Age": "86400",
    }
    return Response(status_code=204, headers=headers)

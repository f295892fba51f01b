"""Answers a check without ASGI, for a caller with no token. ASGI alone costs about as much as a check."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from dicehall.api.dependencies import BodyParser
from dicehall.api.problems import create_problem_response
from dicehall.api.rate_limit.policy import Bucket
from dicehall.api.request_context import HeaderLookup, Headers, RequestContext, RequestState
from dicehall.api.response_sender import CHUNK_BYTES, ResponseSender
from dicehall.api.routes.checks import create_check_response
from dicehall.api.runtime import logs
from dicehall.api.runtime.access_log import AccessLogBuffer
from dicehall.api.services import Services
from dicehall.engine.check import Check
from dicehall.errors import ProblemError

_logger = logging.getLogger(__name__)


class CheckRoute(NamedTuple):
    operation_id: str
    body_parser: BodyParser
    check: Check[Any, Any]


class ImmediateResponder:
    """`routes` has the route of each check, by the request target of its POST."""

    def __init__(
        self, services: Services, access_log: AccessLogBuffer, routes: Mapping[bytes, CheckRoute]
    ) -> None:
        self.routes = routes
        self.proxy_warning = services.proxy_warning
        self._services = services
        self._access_log = access_log

    def start_request(self, headers: HeaderLookup, host: str) -> tuple[RequestState, Bucket] | None:
        """Return a request and the bucket to charge, or None if the caller has a token or is not admitted."""
        if headers.get(b"authorization"):
            return None
        request = RequestState(self._services, "POST", headers, host)
        bucket = request.quota.find_origin_bucket(headers.get(b"x-api-key"), request.start_time)
        return (request, bucket) if bucket else None

    def build_response(
        self, target: bytes, request: RequestState, raw_body: bytes
    ) -> tuple[Headers, bytes] | ASGIApp:
        """Resolve a charged request. Return its headers and body, or an application if the body is large."""
        request.operation_id, body_parser, check = self.routes[target]
        response: Response
        try:
            response = create_check_response(check, body_parser.validate_with_cache(raw_body))
        except Exception as error:
            if not isinstance(error, ProblemError):
                with logs.request_id.set(request.request_id):
                    _logger.exception("A request failed.")
            response = create_problem_response(error)
        if len(response.body) > CHUNK_BYTES:
            return partial(self._send_large_response, request, response)
        response_headers = request.start_response(response.status_code, response.raw_headers)
        self._access_log.record_request(request)
        return response_headers, response.body  # type: ignore[return-value]

    async def _send_large_response(
        self,
        request: RequestState,
        response: Response,
        scope: Scope,
        receive: Receive,
        send: Send,
    ) -> None:
        context = RequestContext(self._services, scope, receive, send)
        context.quota, context.operation_id = request.quota, request.operation_id
        await ResponseSender(context).send_response(response)
        self._access_log.record_request(context)

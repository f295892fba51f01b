"""The FastAPI subclass that `create_app` returns."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from inspect import markcoroutinefunction
from threading import Lock
from typing import Any

from fastapi import APIRouter, FastAPI
from fastapi.middleware.asyncexitstack import AsyncExitStackMiddleware
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from dicehall.api.dependencies import BodyParser
from dicehall.api.direct_routes import bypass_dependency_solver
from dicehall.api.immediate_responder import CheckRoute, ImmediateResponder
from dicehall.api.middleware import RequestMiddleware, Shortcut, get_route_path
from dicehall.api.models import ApiModels
from dicehall.api.openapi.document import build_openapi_document
from dicehall.api.problems import handle_exception
from dicehall.api.routes.checks import get_check_path
from dicehall.api.runtime.access_log import AccessLogBuffer
from dicehall.api.services import Services
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from dicehall_schemas.base import Json


class DicehallApp(FastAPI):
    """Serves `routers` behind `RequestMiddleware`.

    Each route of `stateless_router` is a POST whose handler takes `(context, body)`. The middleware calls
    those handlers directly, unless the host has added middleware or dependency overrides to this application.
    """

    def __init__(
        self,
        *,
        routers: Sequence[APIRouter],
        stateless_router: APIRouter,
        models: ApiModels,
        access_log: AccessLogBuffer,
        open_services: Callable[[], AbstractAsyncContextManager[Services]],
    ) -> None:
        super().__init__(
            lifespan=self.lifespan,
            exception_handlers=dict.fromkeys((ProblemError, HTTPException, Exception), handle_exception),
            openapi_url=None,
            redirect_slashes=False,
            # The service has its own logs and metrics, which omit tokens and hidden rolls.
            telemetry={"tracing": False, "metrics": False, "logs": False},
        )
        for router in routers:
            self.include_router(router)
        self.include_router(stateless_router)
        self._stateless_routes = _get_api_routes([stateless_router])
        self._api_routes = _get_api_routes([stateless_router, *routers])
        # One list of routes matches faster than nested routers. `default` has any that the host adds.
        routes = [bypass_dependency_solver(route) for router in routers for route in router.routes]
        routes += stateless_router.routes
        self._flat_router = AsyncExitStackMiddleware(
            APIRouter(routes=routes, redirect_slashes=False, default=self.router)
        )
        self._models = models
        self._openapi_lock = Lock()
        self._access_log = access_log
        self._open_services = open_services
        self._middleware: RequestMiddleware | None = None
        self.immediate_responder: ImmediateResponder

    @asynccontextmanager
    async def lifespan(self, _app: Any = None) -> AsyncIterator[None]:
        """Open the store and the services. A host that mounts this application enters it in its own."""
        if self.user_middleware or self.dependency_overrides:
            app, shortcuts = super().__call__, {}
        else:
            app, shortcuts = (
                self._call_router,
                {route.path: _create_shortcut(route) for route in self._stateless_routes},
            )
        try:
            async with self._open_services() as services:
                self._middleware = RequestMiddleware(app, services, self._access_log, shortcuts)
                self.immediate_responder = ImmediateResponder(
                    services, self._access_log, _create_check_routes(shortcuts, services.rooms.registry)
                )
                yield
        finally:
            self._middleware = None
            self._access_log.flush()

    # These two return the coroutine that they call. One of their own would be resumed at every await.
    @markcoroutinefunction
    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Any:
        if scope["type"] == "lifespan":
            return super().__call__(scope, receive, send)
        if self._middleware is None:
            raise RuntimeError("Dicehall is not started. Pass its `lifespan` to the FastAPI that mounts it.")
        return self._middleware.handle_request(scope, receive, send)

    def _call_router(self, scope: Scope, receive: Receive, send: Send) -> Any:
        """Skip FastAPI's error handling layers, whose work `RequestMiddleware` does."""
        scope["app"] = self
        return self._flat_router(scope, receive, send)

    def openapi(self) -> Json:
        with self._openapi_lock:
            if self.openapi_schema is None:
                self.openapi_schema = build_openapi_document(self._api_routes, self._models)
        return self.openapi_schema

    def get_allowed_methods(self, scope: Scope) -> list[str]:
        path = get_route_path(scope)
        methods = [
            method
            for route in self._api_routes
            if route.path_regex.match(path)
            for method in route.methods or ()
        ]
        return list(dict.fromkeys([*methods, "HEAD"] if "GET" in methods else methods))


def _get_api_routes(routers: Sequence[APIRouter]) -> list[APIRoute]:
    return [route for router in routers for route in router.routes if isinstance(route, APIRoute)]


def _create_shortcut(route: APIRoute) -> Shortcut:
    dependencies = (dependant.call for dependant in route.dependant.dependencies)
    [body_parser] = (dependency for dependency in dependencies if isinstance(dependency, BodyParser))
    return Shortcut(route.operation_id or route.name, body_parser, route.endpoint)


def _create_check_routes(
    shortcuts: Mapping[str, Shortcut], registry: GameRegistry
) -> dict[bytes, CheckRoute]:
    return {
        path.encode(): CheckRoute(shortcut.operation_id, shortcut.body_parser, check)
        for check in registry.checks.values()
        if (shortcut := shortcuts.get(path := get_check_path(check)))
    }

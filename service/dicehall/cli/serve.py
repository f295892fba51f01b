import asyncio
import logging
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from dicehall.api.runtime import logs, metrics
from dicehall.api.runtime.garbage_collection import tune_collector_for_serving
from dicehall.api.runtime.protocols import HttpProtocol, WebSocketProtocol
from dicehall.app import create_app
from dicehall.cli.startup_banner import format_banner
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from dicehall.settings import Settings, load_settings
from dicehall.store import open_store

MAX_FRAME_BYTES = 64 * 1024
_STALLED_HEARTBEATS = 4
_MAX_OPEN_FILES = 2**20


def serve(
    *,
    host: str | None = None,
    port: int | None = None,
    redis_url: str | None = None,
    data_dir: Path | None = None,
    workers: int | None = None,
) -> None:
    """Run the service. Every setting is also a DICEHALL_* variable.

    Parameters
    ----------
    host
        The address to listen on: 127.0.0.1 unless given, or 0.0.0.0 to let other devices in.
    port
        The port to listen on: 8000 unless given, or 0 for any free one.
    redis_url
        Keep rooms in this Redis, rather than in SQLite in the data directory.
    data_dir
        Where SQLite keeps the rooms.
    workers
        How many processes to run. More than one needs Redis.
    """
    settings = load_settings(host=host, port=port, redis_url=redis_url, data_dir=data_dir, workers=workers)
    # A broken plugin or pack must stop the start here, and not in each worker.
    GameRegistry()
    asyncio.run(_check_store(settings))
    config = _build_server_config(settings)
    raise_open_file_limit()
    with _bind_listener(settings) as listener, metrics.share_across_workers(settings):
        print(*format_banner(settings, *listener.getsockname()[:2]), sep="\n", file=sys.stderr, flush=True)
        if settings.workers > 1:
            Multiprocess(config, sockets=[listener]).run()
        else:
            server = uvicorn.Server(config)
            # uvicorn raises the signal again once it has shut down, which would otherwise look like a crash.
            for signal_number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(signal_number, server.handle_exit)
            server.run([listener])


async def _check_store(settings: Settings) -> None:
    """Open the store once, so that a bad setting gives one message and not a traceback in each worker."""
    # The service logs its own warnings when it opens the store again.
    logging.disable()
    try:
        async with open_store(settings.redis_url, settings.data_dir, settings.retention):
            pass
    finally:
        logging.disable(logging.NOTSET)


def raise_open_file_limit() -> None:
    """Shells and systemd commonly allow 1,024 open files, and macOS 256, until a process asks for more."""
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        # macOS reports an unlimited hard limit, but refuses a soft limit above `kern.maxfilesperproc`.
        limit = _MAX_OPEN_FILES if hard_limit == resource.RLIM_INFINITY else hard_limit
        while soft_limit != resource.RLIM_INFINITY and limit > soft_limit:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))
                return
            limit //= 2


def list_trusted_networks(settings: Settings) -> list[str]:
    """Return the trusted proxies, each IPv4 network also as a dual-stack listener reports its addresses."""
    networks = settings.trusted_proxies
    mapped = [
        f"::ffff:{network.network_address}/{96 + network.prefixlen}"
        for network in networks
        if network.version == 4
    ]
    return [*map(str, networks), *mapped]


def _create_worker_app(settings: Settings) -> ASGIApp:
    logging.captureWarnings(True)
    app = create_app(settings)
    tune_collector_for_serving()
    return app


def _select_http_protocol() -> type[HttpProtocol]:
    """zttp is a dependency only on the platforms that it has wheels for."""
    if find_spec("zttp") is None:
        return HttpProtocol
    from dicehall.api.immediate_protocol import ImmediateHttpProtocol

    return ImmediateHttpProtocol


def _build_server_config(settings: Settings) -> uvicorn.Config:
    return uvicorn.Config(
        partial(_create_worker_app, settings),
        factory=True,
        lifespan="on",
        interface="asgi3",
        workers=settings.workers,
        log_config=logs.build_logging_config(settings.log_level),
        access_log=False,
        server_header=False,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=list_trusted_networks(settings),
        # Longer than the 60 seconds for which proxies commonly keep an idle connection to reuse.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=settings.shutdown_seconds,
        timeout_worker_healthcheck=30,
        http=cast(Any, partial(_select_http_protocol(), request_timeout=settings.request_timeout_seconds)),
        ws=WebSocketProtocol,
        ws_max_size=MAX_FRAME_BYTES,
        ws_per_message_deflate=False,
        # The socket has its own heartbeat, which browsers can see.
        ws_ping_interval=None,
    )


def _bind_listener(settings: Settings) -> socket.socket:
    """Return a bound socket that is not yet listening, so that no client connects too early."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if sys.platform != "win32":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    if sys.platform == "linux":
        # Connections inherit this. Without it, closing one never ends if the peer has stopped reading.
        milliseconds = round(_STALLED_HEARTBEATS * settings.heartbeat_seconds * 1000)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, min(milliseconds, 2**31 - 1))
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        raise ProblemError(
            "cannot-listen",
            f"Cannot listen on {settings.host} port {settings.port}: {error.strerror}. "
            "Choose another with --host or --port.",
        ) from None
    return listener

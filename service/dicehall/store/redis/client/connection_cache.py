"""One connection to each server, opened on first use and again after a failure."""

import logging
import ssl
import time
from collections.abc import Callable, Collection
from typing import Any

from cachetools import TTLCache
from redis.exceptions import AuthenticationError, ResponseError

from dicehall.store.background_tasks import BackgroundTasks
from dicehall.store.protocol import StoreConfigurationError, StoreUnavailableError
from dicehall.store.redis.client.connection import ConnectionFailure, MultiplexedConnection
from dicehall.store.redis.client.url import Address, format_address

log = logging.getLogger(__name__)

RECONNECT_DELAY_SECONDS = 0.1
LOG_INTERVAL_SECONDS = 30


class ThrottledLogger:
    """Logs each distinct message at most once in `LOG_INTERVAL_SECONDS`."""

    def __init__(self) -> None:
        self._recent_messages: TTLCache[str, None] = TTLCache(1000, LOG_INTERVAL_SECONDS)

    def warn(self, message: str) -> None:
        if message not in self._recent_messages:
            self._recent_messages[message] = None
            log.warning("%s", message)


class ConnectionCache:
    def __init__(
        self,
        create_connection: Callable[[Address], MultiplexedConnection],
        logger: ThrottledLogger,
        on_closed: Callable[[MultiplexedConnection], None] = lambda _connection: None,
    ) -> None:
        self._create_connection = create_connection
        self._logger = logger
        self._on_closed = on_closed
        self._connections: dict[Address, MultiplexedConnection] = {}
        self._tasks = BackgroundTasks()
        self._closed = False

    def __getitem__(self, address: Address) -> MultiplexedConnection:
        connection = self._connections.get(address)
        if connection is None or (connection.failure and _should_reconnect(connection.failure)):
            if self._closed:
                raise StoreUnavailableError
            connection = self._connections[address] = self._create_connection(address)
            self._tasks.start(self._run_connection(address, connection))
        return connection

    def skip_reconnect_delay(self, address: Address) -> None:
        if (connection := self._connections.get(address)) and connection.failure:
            del self._connections[address]

    def close_connections(self, addresses: Collection[Address]) -> None:
        for address in addresses:
            if connection := self._connections.pop(address, None):
                connection.request_close()

    async def close(self) -> None:
        self._closed = True
        await self._tasks.cancel()

    async def _run_connection(self, address: Address, connection: MultiplexedConnection) -> None:
        try:
            await connection.run()
            self._logger.warn(f"Redis at {format_address(address)} is unavailable: {connection.failure}")
        finally:
            self._on_closed(connection)


def _should_reconnect(failure: ConnectionFailure) -> bool:
    return failure.sent or time.monotonic() - failure.failed_at > RECONNECT_DELAY_SECONDS


def raise_if_misconfigured(reply: Any, server: str = "Redis", login: str = "user name and password") -> None:
    """Raise `StoreConfigurationError` if `reply` is an error that retrying cannot fix."""
    cause = reply.cause if isinstance(reply, ConnectionFailure) else reply
    if isinstance(cause, StoreConfigurationError):
        raise cause
    if isinstance(cause, AuthenticationError):
        raise StoreConfigurationError(f"{server} refused the login. Check the {login} in the Redis URL.")
    if isinstance(cause, Exception) and isinstance(cause.__cause__, ssl.SSLCertVerificationError):
        raise StoreConfigurationError(
            f"{server}'s certificate is not trusted: {cause.__cause__.verify_message.rstrip('.')}. "
            "In the Redis URL, give its authority as ssl_ca_certs=FILE, or its name as ssl_server_name=NAME."
        )
    if isinstance(cause, ResponseError) and cause.status_code == "NOPERSISTENCE":
        raise StoreConfigurationError(
            "Redis reports neither an append-only file nor a replica, so a crash would lose acknowledged "
            "rolls. Run `redis-cli CONFIG SET appendonly yes appendfsync always`, then `redis-cli CONFIG "
            "REWRITE` to keep the settings, or start it with `--appendonly yes --appendfsync always`. To "
            "accept the loss instead, or if this Redis does not allow INFO, set "
            "DICEHALL_REDIS_ALLOW_DATA_LOSS=true."
        )
    if isinstance(cause, ResponseError) and cause.status_code == "NOFSYNC":
        raise StoreConfigurationError(
            "Redis has no replica and does not report that it syncs every write, so a power cut could lose "
            "acknowledged rolls. Run `redis-cli CONFIG SET appendfsync always no-appendfsync-on-rewrite no`, "
            "then `redis-cli CONFIG REWRITE`. A restricted user needs the ACL rule +config|get. To accept the"
            " loss instead, or if this Redis does not allow CONFIG GET, set "
            "DICEHALL_REDIS_ALLOW_DATA_LOSS=true."
        )
    if isinstance(cause, ResponseError) and cause.status_code in ("ERR", "NOPERM"):
        raise StoreConfigurationError(f"{server} rejected a start-up command: {cause}")

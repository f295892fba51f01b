"""Checks that a server can hold rooms, made on each new connection."""

import logging
from itertools import batched

from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ResponseError

from dicehall.store.protocol import StoreConfigurationError
from dicehall.store.redis.client.connection import MultiplexedConnection, pack_command

# One INFO for each, since versions before 7 take a single section.
INFO_SECTIONS = ("server", "memory", "persistence", "replication", "cluster")
PUBSUB_COMMANDS = ("SPUBLISH", "SSUBSCRIBE")
SAFE_FSYNC_SETTINGS = {b"appendfsync": b"always", b"no-appendfsync-on-rewrite": b"no"}


async def check_server(connection: AbstractConnection, *, is_cluster: bool) -> tuple[int, str]:
    """Return a log level and a description of the server's persistence.

    Raises `StoreConfigurationError` for an unsuitable server, and `ConnectionError` for a replica.
    """
    # Without arguments a command has no effect, and its error shows whether the server has it.
    commands = [*(("INFO", section) for section in INFO_SECTIONS), *((name,) for name in PUBSUB_COMMANDS)]
    await connection.send_packed_command(connection.pack_commands(commands))
    info: dict[str, str] = {}
    for _ in INFO_SECTIONS:
        info |= dict(
            line.split(":", 1) for line in (await _read_text(connection)).splitlines() if ":" in line
        )
    missing_commands = [name for name in PUBSUB_COMMANDS if "unknown command" in await _read_text(connection)]

    if int((version := info.get("redis_version", "7")).split(".")[0]) < 7:
        raise StoreConfigurationError(f"Redis is version {version}, and Dicehall needs 7.0 or later.")
    if "sentinel" in (info.get("redis_mode"), info.get("server_mode")):  # Valkey reports `server_mode`.
        raise StoreConfigurationError(
            "That server is a Sentinel. Write the URL as redis+sentinel://HOST:PORT/MASTER."
        )
    if missing_commands:
        raise StoreConfigurationError(
            f"This Redis does not have {' or '.join(missing_commands)}, which Dicehall needs to deliver "
            "events. Use Redis 7.0 or later, or Valkey, without a rename-command for them."
        )
    if info.get("cluster_enabled") == "1" and not is_cluster:
        raise StoreConfigurationError(
            "That Redis is part of a cluster. Write the URL as redis+cluster://HOST:PORT."
        )
    if (policy := info.get("maxmemory_policy", "")).startswith("allkeys-"):
        raise StoreConfigurationError(
            f"Redis has maxmemory-policy {policy}, under which it would evict rooms when full. "
            "Set maxmemory-policy to noeviction."
        )
    if info.get("role") == "slave":
        raise ConnectionError("it is a replica")
    if info.get("aof_enabled") == "1":
        return logging.INFO, "persists rooms in its append-only file"
    return logging.WARNING, "reports no append-only file, so only its replicas protect rooms from a crash"


async def check_fsync(connection: MultiplexedConnection) -> bool:
    """Return whether the server confirms that it syncs its append-only file before it replies to a write."""
    reply = await connection.send_command(pack_command(("CONFIG", "GET", *SAFE_FSYNC_SETTINGS)))
    return isinstance(reply, list) and dict(batched(reply, 2, strict=True)) == SAFE_FSYNC_SETTINGS


async def _read_text(connection: AbstractConnection) -> str:
    """Return the next reply or error message. Managed servers and ACLs may reject INFO."""
    try:
        return str((await connection.read_response()).decode())
    except ResponseError as error:
        return str(error)

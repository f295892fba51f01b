"""Sends each script to the master that owns its hash slot."""

import asyncio
import hashlib
import logging
import time
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Any
from weakref import WeakSet

from redis.asyncio.connection import AbstractConnection
from redis.exceptions import (
    AskError,
    ClusterDownError,
    MovedError,
    NoScriptError,
    ReadOnlyError,
    ResponseError,
    TryAgainError,
)

from dicehall.store.protocol import StoreUnavailableError, UnsupportedFormatError
from dicehall.store.redis.client.connection import (
    PING,
    Argument,
    ConnectionFailure,
    MultiplexedConnection,
    pack_command,
)
from dicehall.store.redis.client.connection_cache import (
    ConnectionCache,
    ThrottledLogger,
    raise_if_misconfigured,
)
from dicehall.store.redis.client.server_checks import check_fsync, check_server
from dicehall.store.redis.client.topology import Topology
from dicehall.store.redis.client.url import Address, RedisUrl, format_address

log = logging.getLogger(__name__)

ASKING = pack_command(("ASKING",))
RETRY_TIMEOUT_SECONDS = 1.5
RETRY_DELAY_SECONDS = 0.05


class Script:
    def __init__(self, source: str) -> None:
        self.source = source
        self.sha = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


class CommandRouter:
    def __init__(self, url: RedisUrl, *, allow_data_loss: bool) -> None:
        self.url = url
        self.logger = ThrottledLogger()
        self.topology = Topology(url, self.logger)
        self._allow_data_loss = allow_data_loss
        self._connections = ConnectionCache(
            partial(self._create_connection, logs_persistence=True), self.logger
        )
        # WAIT blocks its connection, so durable writes have their own.
        self._write_connections = ConnectionCache(self._create_connection, self.logger)
        self._synced_connections: WeakSet[MultiplexedConnection] = WeakSet()
        self.topology.on_demoted += [
            self._connections.close_connections,
            self._write_connections.close_connections,
        ]

    async def start(self) -> bool:
        """Return whether every master responds. Raise `StoreConfigurationError` for a misconfigured one."""
        await self.topology.start()
        replies = await asyncio.gather(
            *(self._connections[master].send_command(PING) for master in self.topology.masters)
        )
        for reply in replies:
            raise_if_misconfigured(reply)
        return set(replies) == {b"PONG"}

    async def close(self) -> None:
        await self.topology.close()
        await self._connections.close()
        await self._write_connections.close()

    async def run_script(
        self, script: Script, slot: int, keys: Sequence[bytes], arguments: Sequence[Argument]
    ) -> Any:
        return (await self._send_script(script, slot, keys, arguments, durable=False))[1]

    async def run_durably(
        self, script: Script, slot: int, keys: Sequence[bytes], arguments: Sequence[Argument]
    ) -> tuple[bytes, Any]:
        """Run a `run_durably` script and wait for the replicas. Return the master's epoch and the result."""
        connection, (replica_count, epoch, result) = await self._send_script(
            script, slot, keys, arguments, durable=True
        )
        if replica_count and not await connection.wait_for_replicas(replica_count):
            self.logger.warn("A Redis replica did not acknowledge a write in time")
            raise StoreUnavailableError
        return epoch, result

    async def run_on_each_master(self, script: Script, arguments: Sequence[Argument]) -> None:
        """Run a `run_durably` script that has no keys and writes nothing."""
        self._require_complete_topology()
        for slot in list(self.topology.first_slots.values()):
            await self.run_durably(script, slot, (), arguments)

    async def scan_keys(self, pattern: str) -> AsyncIterator[bytes]:
        """Yield the matching keys of every master, some more than once."""
        self._require_complete_topology()
        # One pass over a cluster misses a key that migrates to a master already scanned.
        for master in self.topology.masters * (2 if self.url.mode == "cluster" else 1):
            connection, cursor = self._connections[master], None
            while cursor != b"0":
                command = pack_command(("SCAN", cursor or 0, "MATCH", pattern, "COUNT", 1000))
                if not isinstance(reply := await connection.send_command(command), list):
                    raise self.convert_failure(reply)
                cursor, keys = reply
                for key in keys:
                    yield key

    async def wait_for_topology_refresh(self, deadline: float) -> bool:
        """Pause, then refresh the topology. Return False if a retry cannot help or `deadline` has passed."""
        if not self.url.mode:
            return False
        await asyncio.sleep(RETRY_DELAY_SECONDS)
        await asyncio.wait([self.topology.refresh_masters()], timeout=deadline - time.monotonic())
        if time.monotonic() < deadline:
            return True
        self.topology.shuffle_discovery_nodes()
        return False

    def convert_failure(self, reply: Any) -> Exception:
        """Return the exception for a failed `reply`, and log an error that Redis sent."""
        if isinstance(reply, ResponseError) and not isinstance(reply, AskError):
            if reply.status_code == "NEWERFORMAT":
                return UnsupportedFormatError()
            self.logger.warn(f"Redis rejected a command: {reply}")
        return StoreUnavailableError()

    async def _send_script(
        self,
        script: Script,
        slot: int,
        keys: Sequence[bytes],
        arguments: Sequence[Argument],
        *,
        durable: bool,
    ) -> tuple[MultiplexedConnection, Any]:
        """A script is sent again only if it certainly did not run, so it runs at most once."""
        connections = self._write_connections if durable else self._connections
        command = ("EVALSHA", script.sha)
        address, asking, deadline = self.topology.owners[slot], False, None
        has_failed_fsync_check = False
        while True:
            reply: Any = None
            if address:
                connection = connections[address]
                if asking:
                    connection.send_command(ASKING)
                syncs_writes = (
                    "0" if has_failed_fsync_check else "1" * (connection in self._synced_connections)
                )
                policy = (self._get_required_replica_count(address), syncs_writes) if durable else ()
                reply = await connection.send_command(
                    pack_command((*command, len(keys), *keys, *policy, *arguments))
                )
                if not isinstance(reply, (ResponseError, ConnectionFailure)):
                    return connection, reply
            deadline = deadline or time.monotonic() + RETRY_TIMEOUT_SECONDS
            if isinstance(reply, NoScriptError):
                command = ("EVAL", script.source)
            elif isinstance(reply, ResponseError) and reply.status_code == "CHECKFSYNC":
                # A failure is not cached, so that writes resume as soon as the operator changes the setting.
                if await check_fsync(connection):
                    self._synced_connections.add(connection)
                else:
                    has_failed_fsync_check = True
            elif isinstance(reply, AskError) and address and time.monotonic() < deadline:
                address, asking = (reply.host or address[0], reply.port), not isinstance(reply, MovedError)
                if not asking:
                    self.topology.owners[slot] = address
            elif _may_have_moved(reply) and await self.wait_for_topology_refresh(deadline):
                address, asking = self.topology.owners[slot], False
            else:
                if isinstance(reply, ReadOnlyError) and address:
                    # The host name may resolve to the new master by now.
                    self.topology.notify_demoted([address])
                raise self.convert_failure(reply) from (reply if isinstance(reply, ResponseError) else None)

    def _get_required_replica_count(self, master: Address) -> int:
        return -1 if self._allow_data_loss else self.topology.required_replica_counts.get(master, 0)

    def _require_complete_topology(self) -> None:
        if not self.topology.is_complete:
            raise StoreUnavailableError

    def _create_connection(
        self, address: Address, *, logs_persistence: bool = False
    ) -> MultiplexedConnection:
        async def check_and_log(connection: AbstractConnection) -> None:
            level, persistence = await check_server(connection, is_cluster=self.url.mode == "cluster")
            # The server is back, so a caller whose read succeeds must also be able to write.
            self._write_connections.skip_reconnect_delay(address)
            if logs_persistence:
                log.log(level, "Redis at %s %s", format_address(address), persistence)

        return MultiplexedConnection(self.url.create_connection(address), check_server=check_and_log)


def _may_have_moved(reply: Any) -> bool:
    if isinstance(reply, ConnectionFailure):
        return not reply.sent
    if reply is None or isinstance(reply, (TryAgainError, ClusterDownError, ReadOnlyError)):
        return True
    # The replica may be missing because it was promoted.
    return bool(reply.status_code == "NOREPLICAS")

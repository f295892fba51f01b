"""The one path by which a request changes a room: apply the command, commit, and retry on a conflict."""

import asyncio
import random
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from dicehall.rooms.core.event_log import get_entry
from dicehall.rooms.core.idempotency import IdempotencyInfo, SecretIssuer, create_key_reused_error
from dicehall.rooms.core.membership import activate_token
from dicehall.rooms.core.record_reader import RecordReader
from dicehall.rooms.core.room_cache import RoomCache
from dicehall.rooms.core.room_locks import RoomLocks
from dicehall.rooms.core.seed_rotation import SeedRotation, requires_rotation
from dicehall.rooms.core.tokens import hash_secret
from dicehall.rooms.core.transaction import ApplyCommand, ObsoleteCommandError, Transaction
from dicehall.rooms.core.usage import record_commit
from dicehall.rooms.records.cached_room import Principal, PrincipalKind, Viewer
from dicehall.rooms.views.event_views import StoredEvent
from dicehall.rooms.views.projections import Projection
from dicehall.store.protocol import Commit, Conflict, Entry, IdempotencyResult, Store, StoreUnavailableError
from dicehall_schemas.base import Json
from dicehall_schemas.rooms import SeedTurnReason

_RETRY_TIMEOUT_SECONDS = 20
_MAX_INLINE_RECORDS = 16


class CommitResult(NamedTuple):
    entry: Entry
    member: Viewer
    """The caller, whose view of the event is the reply."""

    def serialize_event(self) -> bytes:
        return StoredEvent(self.entry).serialize_for(self.member)

    def get_event(self) -> Json:
        return StoredEvent(self.entry).get_event_for(self.member)


class RoomService:
    def __init__(self, store: Store, registry: GameRegistry, projections: Iterable[Projection]) -> None:
        self.store = store
        self.registry = registry
        self.projections = {projection.group: projection for projection in projections}
        self.seed_rotation = SeedRotation(self._commit_as_service)
        self.cache = RoomCache(store, self.seed_rotation.handle_log_rollback)
        self._room_locks = RoomLocks()

    async def authenticate_token(self, room_id: str, token: str) -> Principal:
        """Return the member who has `token`. Raise 401 for an unknown token and 404 for an unknown room."""
        return await self.authenticate_hash(room_id, hash_secret(token), token)

    async def authenticate_hash(self, room_id: str, token_hash: str, token: str | None = None) -> Principal:
        principal = await self.cache.get_member_principal(room_id, token_hash, token)
        if token_hash not in principal.room.unused_tokens:
            return principal
        with suppress(ObsoleteCommandError):
            await self.commit(principal, IdempotencyInfo.from_content(None), activate_token)
        return await self.cache.get_member_principal(room_id, token_hash, token)

    async def open_reader(self, principal: Principal) -> RecordReader:
        return RecordReader(self.store, await self.cache.refresh_principal(principal))

    def begin_transaction(self, principal: Principal, idempotency: IdempotencyInfo) -> Transaction:
        return Transaction(self.store, self.projections, principal, idempotency)

    async def commit(
        self, principal: Principal, idempotency: IdempotencyInfo, apply_command: ApplyCommand
    ) -> CommitResult:
        """Run a command under this process's lock for the room, so that local writes do not conflict."""
        deadline = time.monotonic() + _RETRY_TIMEOUT_SECONDS
        async with self._room_locks.get_lock(principal.room.id):
            return await self.commit_without_lock(principal, idempotency, apply_command, deadline)

    async def commit_secret(
        self, principal: Principal, issuer: SecretIssuer, apply_command: ApplyCommand
    ) -> CommitResult:
        """Run a command that issues a secret. Afterwards `issuer` derives the secret that was stored."""

        async def apply_with_nonce(transaction: Transaction) -> None:
            transaction.notes["nonce"] = issuer.nonce
            await apply_command(transaction)

        result = await self.commit(principal, issuer.idempotency, apply_with_nonce)
        issuer.adopt_nonce(result.entry)
        return result

    async def commit_without_lock(
        self,
        principal: Principal,
        idempotency: IdempotencyInfo,
        apply_command: ApplyCommand,
        deadline: float | None = None,
    ) -> CommitResult:
        """Run a command, and retry it on a conflict. Call it directly if the command writes no record."""
        if principal.member.key_hash and principal.member.key_hash == hash_secret(idempotency.key):
            # A roll publishes its key, and anyone with the key of a join could retry it for the token.
            raise create_key_reused_error()
        deadline = deadline or time.monotonic() + _RETRY_TIMEOUT_SECONDS
        conflict_count = 0
        while time.monotonic() < deadline:
            outcome = await self._try_commit(principal, idempotency, apply_command)
            if isinstance(outcome, Entry):
                return CommitResult(outcome, principal.member)
            if isinstance(outcome, IdempotencyResult):
                entry = await self.get_original_entry(principal.room.id, idempotency, outcome)
                return CommitResult(entry, principal.member)
            if conflict_count:
                await asyncio.sleep(random.uniform(0, min(0.05, 0.001 * 2**conflict_count)))
            conflict_count += 1
            if outcome in (Conflict.SEED_SPENT, Conflict.SEED_UNSAFE):
                reason = SeedTurnReason.SPENT if outcome is Conflict.SEED_SPENT else SeedTurnReason.RESTART
                await self.seed_rotation.rotate_seed(principal.room, reason)
            if outcome is not Conflict.VERSION:
                principal = await self.cache.refresh_principal(principal)
        raise StoreUnavailableError

    async def get_original_entry(
        self, room_id: str, idempotency: IdempotencyInfo, original: IdempotencyResult
    ) -> Entry:
        """Return the entry that the first attempt of a retried request committed."""
        if not idempotency.matches_digest(original.digest):
            raise create_key_reused_error()
        if (entry := await get_entry(self.store, room_id, original.position.seq)) is None:
            detail = f"This request was committed as event {original.position.seq}, which has been trimmed."
            raise ProblemError("event-trimmed", detail, 410)
        if entry.id != original.position.id:
            # A failover happened between the two reads, and another event has that seq now.
            raise StoreUnavailableError
        return entry

    async def _try_commit(
        self, principal: Principal, idempotency: IdempotencyInfo, apply_command: ApplyCommand
    ) -> Entry | IdempotencyResult | Conflict:
        room, seen_seq = principal.room, principal.room.seen_seq
        transaction = self.begin_transaction(principal, idempotency)
        try:
            await apply_command(transaction)
            # An action on many sheets has a view, with its own patch, for each of their owners.
            is_large = len(transaction.records) > _MAX_INLINE_RECORDS
            commit = (
                await asyncio.to_thread(transaction.build_commit) if is_large else transaction.build_commit()
            )
        except StoreUnavailableError:
            raise
        except ProblemError:
            # The error may be spurious: the cached room may be stale, or an earlier attempt with this
            # idempotency key may have committed. Check both before re-raising.
            if (await self.cache.fetch_room(room.id)).stamp != room.stamp:
                return Conflict.STAMP
            if original := await self.store.get_idempotency_result(room.id, transaction.scoped_key):
                return original
            raise
        edited_room, edited_members = transaction.edited_room, transaction.edited_members
        # Freed before the wait, its memory serves the next roll while it is still in the CPU cache.
        del transaction

        outcome = Conflict.SEED_SPENT if requires_rotation(room, commit) else await self.store.commit(commit)
        if not isinstance(outcome, Entry):
            _raise_if_full(outcome, commit)
            return outcome
        record_commit(commit)
        room.seen_seq = max(room.seen_seq, outcome.seq)
        if edited_room:
            self.cache.cache_room(
                room.with_writes(commit.new_stamp, edited_room, outcome.seq, edited_members)
            )
        # `seen_seq` was read before the commit was sent, so only a log that lost events can reissue it.
        if outcome.seq <= seen_seq and not commit.rotates_seed:
            await self.seed_rotation.handle_log_rollback(room)
        return outcome

    async def _commit_as_service(self, room_id: str, apply_command: ApplyCommand) -> CommitResult:
        principal = await self.cache.fetch_principal(room_id, PrincipalKind.SERVICE)
        return await self.commit_without_lock(principal, IdempotencyInfo.from_content(None), apply_command)


def _raise_if_full(outcome: IdempotencyResult | Conflict, commit: Commit) -> None:
    if outcome is Conflict.FULL:
        limits = " or ".join(f"{max_count} {group}" for group, max_count in commit.capacity.items())
        raise ProblemError("room-full", f"A room holds at most {limits}.", 409)
    if outcome is Conflict.LOG_FULL:
        detail = (
            "The room's log is at its size limit. A GM can export it, and trim it once any webhook has it."
        )
        raise ProblemError("log-full", detail, 409)

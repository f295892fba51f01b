"""The storage interface. A store holds bytes and checks preconditions; it has no game or room logic."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, Protocol

from dicehall.errors import ProblemError

# Stored with every room. Data of a later version is rejected, never overwritten.
FORMAT_VERSION = 2

KEY_LIFETIME_SECONDS = 24 * 60 * 60

type Key = tuple[str, str]
"""A record's group and its name within the group, as `("characters", "mira")`."""


class Record(NamedTuple):
    version: str
    """Random rather than sequential, since a failover would reissue a counter's values."""
    value: bytes
    """UTF-8 JSON, as is an entry's body."""


class Position(NamedTuple):
    """A position in a room's log. A promoted replica can reissue a `seq`, so `id` identifies the entry."""

    seq: int
    id: str


class Entry(NamedTuple):
    seq: int
    id: str
    previous_id: str
    """The id of the previous entry, empty for the first."""
    body: bytes


class TokenRequest(NamedTuple):
    """Takes `cost` tokens or none from a rate-limit bucket, and up to `lease` extra ones."""

    bucket: str
    """It includes its window's number, and expires after `window` seconds."""
    quota: int
    window: int
    cost: int
    lease: int
    """The extra tokens are at most 5% of what remains."""


class IdempotencyResult(NamedTuple):
    """The request digest and the log position of the commit that used an idempotency key."""

    digest: str
    position: Position


class RoomOwner(NamedTuple):
    """The application that owns a room, and its own id for the room. Neither is empty."""

    application: str
    external_id: str


class DeliveryLease(NamedTuple):
    """The exclusive right to deliver a room's entries after `delivered_seq`, until it expires."""

    room: str
    owner: RoomOwner
    token: str
    delivered_seq: int
    failure_count: int
    """How many leases were released with `retry_seconds` since the cursor last advanced."""


class LogState(NamedTuple):
    stamp: str
    """The room's version: replaced whenever the part of a room that service processes cache changes."""
    head: Position
    first_seq: int
    """The oldest entry that the log still holds. The head is never trimmed."""
    restored: bool
    """The room came from a backup, and its seed has not been rotated since."""
    log_bytes: int = 0
    """The total size of the bodies from `first_seq` to `head`, before any compression."""
    owner: RoomOwner | None = None
    delivered_seq: int = 0
    """The delivery cursor of a room that has an `owner`. A trim can leave it before `first_seq`."""


class Snapshot(NamedTuple):
    state: LogState
    records: dict[Key, Record]


class Page(NamedTuple):
    state: LogState
    entries: list[Entry]


class Conflict(Enum):
    """Why a commit wrote nothing. `commit.lua` returns these names."""

    NO_ROOM = auto()
    STAMP = auto()
    VERSION = auto()
    FULL = auto()
    """A record group would exceed its `Commit.capacity`."""
    LOG_FULL = auto()
    """The log has reached `Retention.log_events` or `log_bytes`, and `trim_log` cannot shorten it."""
    SEED_SPENT = auto()
    """The commit draws dice, and the seed has had `Retention.seed_rolls` rolls or the room was restored."""
    SEED_UNSAFE = auto()
    """The commit draws dice, and the store may have lost writes since the seed was created.

    A lost write may have revealed the seed. Each seed is stored with the store's epoch, which changes when
    Redis restarts or has a new master, and each time that a SQLite file, perhaps an old copy, is opened.
    """


@dataclass(slots=True, kw_only=True)
class Commit:
    """One atomic step: check the preconditions, write the records, append the entry, publish it.

    The checks run in this order: room and stamp, idempotency key, versions, capacity, log size, seed.
    """

    room: str
    stamp: str | None
    """The stamp that the room must have. None creates the room."""
    key: str
    """The idempotency key, scoped to its member. If it is in use, its `IdempotencyResult` is returned."""
    digest: str
    id: str
    body: bytes
    new_stamp: str | None = None
    expected_versions: Mapping[Key, str | None] = field(default_factory=dict)
    """The version that each record must have; None for one that must be absent."""
    expected_position: Position | None = None
    """An entry that the log must still hold, or else `VERSION`. Redis also rejects a compressed entry."""
    expects_head: bool = False
    """`expected_position` must be the head, so the caller knows the `seq` of the new entry."""
    writes: Mapping[Key, Record | None] = field(default_factory=dict)
    """None deletes the record."""
    capacity: Mapping[str, int] = field(default_factory=dict)
    """The maximum number of records that each group may hold after the commit."""
    draws_dice: bool = False
    """It uses the seed: it counts towards `seed_rolls`, and its key is kept until the seed is rotated."""
    rotates_seed: bool = False
    """It rotates the seed, which ends `SEED_SPENT` and `SEED_UNSAFE`. Implies `allow_when_full`."""
    allow_when_full: bool = False
    """Skip the `LOG_FULL` check, as the event of a trim or of a member's removal must."""
    owner: RoomOwner | None = None
    """Only for the commit that creates a room, whose id `ApplicationStore.reserve_room_id` returned."""


@dataclass(frozen=True, kw_only=True)
class Retention:
    log_events: int = 100_000
    log_bytes: int = 64 * 1024 * 1024
    trim_log: bool = False
    """At `log_events` or `log_bytes`, drop the oldest entries instead of returning `LOG_FULL`."""
    webhook_applications: frozenset[str] = frozenset()
    """In their rooms, neither `trim_log` nor `idle_seconds` drops an entry after `delivered_seq`."""
    seed_rolls: int = 10_000
    idle_seconds: int | None = None
    """A room with no commit for this long is deleted."""
    key_seconds: int = KEY_LIFETIME_SECONDS
    """The minimum lifetime of an idempotency key. Later commits to its room delete it."""
    allow_data_loss: bool = False
    """Accept commits on a Redis that has neither a synced append-only file nor a healthy replica."""


class StoreUnavailableError(ProblemError):
    """The store is down, unresponsive or full. A commit that raises this may still have been applied."""

    def __init__(self, *_: object) -> None:
        super().__init__("store-unavailable", "The room store is unavailable. Retry the request.", 503)


class UnsupportedFormatError(ProblemError):
    """The room's format is later than `FORMAT_VERSION`, so it is neither read nor changed."""

    def __init__(self) -> None:
        super().__init__(
            "newer-format", "A newer release of Dicehall stored this room. Upgrade to open it.", 503
        )


class StoreConfigurationError(ProblemError):
    """The store is misconfigured. `detail` tells the operator what to change."""

    def __init__(self, detail: str) -> None:
        super().__init__("cannot-open", detail, 503)


class Listener(Protocol):
    def handle_published_entry(self, entry: Entry) -> None:
        """Receive a committed entry. Entries can be missed, repeated or reordered; the log is complete."""

    def request_resync(self) -> None:
        """Read the room again: it was deleted or restored, its presence changed, or entries were missed."""


class ApplicationStore(Protocol):
    """Each application's rooms by external id, and the queue of its rooms that have undelivered entries.

    Commits maintain the queue. To deliver, poll `claim_deliveries`; for each lease read the log after
    `delivered_seq`, call `advance_delivery` as entries are accepted, and end with `release_delivery`.
    Delivery is at least once: a crash or a failover can repeat entries, and never skips one.
    Deleting a room removes it from the index and the queue. Backups keep the owner and the cursor.
    """

    async def reserve_room_id(self, owner: RoomOwner, new_room: str) -> str:
        """Return the room id bound to `owner`, binding `new_room` if there is none.

        If that room does not exist, create it with `Commit(stamp=None, owner=owner)`. Concurrent callers get
        the same id, so one creates the room and the others get `Conflict.STAMP`. A reservation that a crash
        left without a room is used by the next caller. For a room with no external id, use its room id.
        """

    async def list_rooms(self, application: str, after: str, limit: int) -> list[tuple[str, str]]:
        """Return up to `limit` pairs of external id and room id, ordered by external id, after `after`.

        Start with "". Only existing rooms are listed, and a page shorter than `limit` is the last.
        """

    async def claim_deliveries(self, application: str, limit: int, seconds: float) -> list[DeliveryLease]:
        """Lease up to `limit` rooms that have undelivered entries for `seconds`, longest due first.

        Rooms that are leased or waiting for a retry are skipped. The cost does not grow with idle rooms.
        On Redis, an entry whose process crashed just after committing it is found within about 10 seconds.
        """

    async def advance_delivery(self, lease: DeliveryLease, delivered_seq: int, seconds: float) -> bool:
        """Move the cursor forward to `delivered_seq`, without an event, and renew the lease for `seconds`.

        Returns False, and changes nothing, if another caller has claimed the room or it was deleted.
        """

    async def release_delivery(self, lease: DeliveryLease, retry_seconds: float = 0) -> None:
        """End the lease. A positive `retry_seconds` counts a failure and delays the room's next claim."""

    async def count_pending_rooms(self, application: str) -> int:
        """Count the rooms in the queue. It can include delivered rooms until the next claim."""


class Store(Protocol):
    """Any call may raise `StoreUnavailableError`, and does so within a few seconds rather than hang.

    No call returns or publishes a commit before it is durable.
    """

    @property
    def applications(self) -> ApplicationStore: ...

    async def commit(self, commit: Commit) -> Entry | IdempotencyResult | Conflict:
        """Return the new entry, or the result of the commit that used the key, or the failed check."""

    async def read(
        self, room: str, keys: Collection[Key] = (), groups: Collection[str] = ()
    ) -> Snapshot | None:
        """Atomically read the state, those of `keys` that exist, and all records of `groups`."""

    async def read_entries(
        self, room: str, start: int, limit: int, *, backwards: bool = False
    ) -> Page | None:
        """Read the state and up to `limit` entries from seq `start`, in ascending or descending order.

        A page also ends once it holds about 1 MiB, so a short page does not mean that the log has ended.
        """

    async def get_idempotency_result(self, room: str, key: str) -> IdempotencyResult | None: ...

    async def trim_log(self, room: str, before_seq: int) -> LogState | None:
        """Drop the entries before `before_seq`, but never the head. Return the new state.

        A long log is trimmed in several steps, oldest first. After an error, call it again.
        """

    async def delete(self, room: str, stamp: str, *, discard_undelivered: bool = False) -> bool:
        """Delete the whole room if it has this `stamp`, and call `request_resync` on its listeners.

        A room of `Retention.webhook_applications` that has undelivered entries needs `discard_undelivered`.
        """

    async def subscribe(self, room: str, listener: Listener) -> None:
        """Pass each commit made after this returns to `listener`. A process has one listener per room."""

    async def unsubscribe(self, room: str) -> None: ...

    async def update_presence(
        self, room: str, replica: str, members: Collection[str], seconds: float
    ) -> set[str]:
        """Record the `members` online at `replica` for `seconds`, and return those online at any replica.

        Calls `request_resync` on the room's listeners if that replica's members changed.
        """

    async def acquire_tokens(self, requests: Sequence[TokenRequest]) -> list[tuple[int, int]]:
        """Return the tokens taken and the tokens left for each of `requests`."""

    async def ping(self) -> None:
        """The readiness probe. Raise `StoreUnavailableError` if commits would fail, as on a full disk."""

    async def close(self) -> None: ...

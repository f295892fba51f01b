"""Key names and value encodings. `lua/shared/room.lua` says what each key holds."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from redis.crc import key_slot

from dicehall.store.protocol import Entry, IdempotencyResult, Key, LogState, Position, Record, RoomOwner

# No UTF-8 text holds this byte, so it can separate any two strings.
SEPARATOR = b"\xff"

FORMAT_KEY = b"dicehall:format"
STATE_KEY_PATTERN = "dicehall:{room:*}:state"


class RoomKeys(NamedTuple):
    """A room's keys and its channel, which share one hash tag."""

    slot: int
    prefix: bytes
    keys: tuple[bytes, ...]
    channel: bytes


@lru_cache(4096)
def get_room_keys(room: str, db: int) -> RoomKeys:
    prefix = f"dicehall:{{room:{quote(room, safe='')}}}:".encode()
    # Redis shares channels between its databases, which may hold copies of one room.
    return RoomKeys(key_slot(prefix), prefix, build_room_keys(prefix), b"%bevents:%d" % (prefix, db))


def build_room_keys(prefix: bytes) -> tuple[bytes, ...]:
    names = (b"state", b"records", b"names", b"log", b"receipts", b"uses", b"segments")
    return tuple(prefix + name for name in names)


class ApplicationKeys(NamedTuple):
    slot: int
    index_keys: tuple[bytes, bytes]
    queue_keys: tuple[bytes, bytes]


@lru_cache(256)
def get_application_keys(application: str) -> ApplicationKeys:
    prefix = f"dicehall:{{application:{quote(application, safe='')}}}:".encode()
    index_keys = prefix + b"room_ids", prefix + b"external_ids"
    return ApplicationKeys(key_slot(prefix), index_keys, (prefix + b"queue", prefix + b"timers"))


def parse_room_id(state_key: bytes) -> str:
    before, after = STATE_KEY_PATTERN.split("*")
    return unquote(state_key.decode().removeprefix(before).removesuffix(after))


def pack_key(key: Key) -> bytes:
    return key[0].encode() + SEPARATOR + key[1].encode()


def unpack_key(packed: bytes) -> Key:
    group, name = packed.split(SEPARATOR)
    return group.decode(), name.decode()


def pack_names(names: Iterable[str]) -> bytes:
    """Return `names` with a separator before and after each, so that a script can search for one."""
    return SEPARATOR + b"".join(name.encode() + SEPARATOR for name in names)


def pack_record(record: Record) -> bytes:
    return record.version.encode() + SEPARATOR + record.value


def unpack_record(packed: bytes) -> Record:
    version, value = packed.split(SEPARATOR, 1)
    return Record(version.decode(), value)


def pack_entry(entry: Entry) -> bytes:
    return SEPARATOR.join((b"%d" % entry.seq, entry.id.encode(), entry.previous_id.encode(), entry.body))


def unpack_entry(packed: bytes) -> Entry:
    seq, entry_id, previous_id, body = packed.split(SEPARATOR, 3)
    return Entry(int(seq), entry_id.decode(), previous_id.decode(), body)


def pack_receipt(receipt: IdempotencyResult) -> bytes:
    return SEPARATOR.join(
        (b"%d" % receipt.position.seq, receipt.position.id.encode(), receipt.digest.encode())
    )


def unpack_receipt(packed: bytes) -> IdempotencyResult:
    seq, entry_id, digest = packed.split(SEPARATOR)
    return IdempotencyResult(digest.decode(), Position(int(seq), entry_id.decode()))


def unpack_state(fields: list[Any]) -> LogState:
    stamp, seq, head_id, first_seq, restored, log_bytes, application, external_id, delivered_seq = fields
    owner = RoomOwner(application.decode(), external_id.decode()) if application else None
    head = Position(seq, head_id.decode())
    return LogState(stamp.decode(), head, first_seq, restored == b"1", log_bytes, owner, delivered_seq)

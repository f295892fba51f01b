"""One commit. `redis/lua/commit.lua` takes the same steps."""

import sqlite3
import time

from dicehall.store.backend import MAX_SWEEP_COUNT, MAX_TRIM_COUNT, SWEEP_INTERVAL, IdempotencyRecord
from dicehall.store.protocol import Commit, Conflict, Entry, IdempotencyResult, Position, Retention
from dicehall.store.sqlite.rows import RoomRows, reserve_room_id


def apply_commit(
    db: sqlite3.Connection, commit: Commit, retention: Retention, epoch: str
) -> Entry | IdempotencyResult | Conflict:
    room = RoomRows.find_room(db, commit.room)
    if room is None and commit.stamp is not None:
        return Conflict.NO_ROOM
    if room and room.stamp != commit.stamp:
        return Conflict.STAMP
    if conflict := _find_conflict(room, commit, retention, epoch):
        return conflict

    room = room or RoomRows.create_room(db, commit.room)
    entry = Entry(room.seq + 1, commit.id, room.head_id, commit.body)
    room.touched = int(time.time())
    room.stamp = commit.new_stamp or room.stamp
    if commit.rotates_seed:
        room.seed_seq, room.seed_rolls, room.swept_seq, room.restored = entry.seq, 0, 0, False
    if commit.rotates_seed or commit.stamp is None:
        room.seed_epoch = epoch
    room.seed_rolls += commit.draws_dice
    room.write_records(commit.writes)
    room.append_entries([entry])
    receipt = IdempotencyResult(commit.digest, Position(entry.seq, entry.id))
    room.insert_used_keys([IdempotencyRecord(commit.key, receipt, room.touched, commit.draws_dice)])
    if retention.trim_log:
        _trim_log(room, retention)
    if entry.seq % SWEEP_INTERVAL == 0:
        _sweep_used_keys(room, retention)
    if commit.owner:
        room.application, room.external_id = commit.owner
        reserve_room_id(db, commit.owner, commit.room)
    room.save_state()
    room.enqueue_delivery()
    return entry


def _find_conflict(
    room: RoomRows | None, commit: Commit, retention: Retention, epoch: str
) -> IdempotencyResult | Conflict | None:
    if room and (receipt := room.read_receipt(commit.key)):
        return receipt
    read_version = room.read_version if room else lambda _key: None
    if any(read_version(key) != expected for key, expected in commit.expected_versions.items()):
        return Conflict.VERSION
    if commit.expected_position and not (room and _has_position(room, commit.expected_position, commit)):
        return Conflict.VERSION
    for group, max_count in commit.capacity.items():
        written = ((key, record) for key, record in commit.writes.items() if key[0] == group)
        growth = sum((record is not None) - (read_version(key) is not None) for key, record in written)
        if (room.count_records(group) if room else 0) + growth > max_count:
            return Conflict.FULL
    if room is None or commit.rotates_seed:
        return None
    is_full = room.seq - room.first_seq + 1 >= retention.log_events or room.log_bytes >= retention.log_bytes
    can_trim = retention.trim_log and not room.awaits_delivery(room.first_seq, retention)
    if is_full and not (can_trim or commit.allow_when_full):
        return Conflict.LOG_FULL
    if commit.draws_dice and (room.restored or room.seed_rolls >= retention.seed_rolls):
        return Conflict.SEED_SPENT
    return Conflict.SEED_UNSAFE if commit.draws_dice and room.seed_epoch != epoch else None


def _has_position(room: RoomRows, position: Position, commit: Commit) -> bool:
    entries = room.read_entries(room.seq if commit.expects_head else position.seq, 1, backwards=False)
    return [Position(entry.seq, entry.id) for entry in entries] == [position]


def _trim_log(room: RoomRows, retention: Retention) -> None:
    for _ in range(min(room.seq - room.first_seq, MAX_TRIM_COUNT)):
        if room.seq - room.first_seq < retention.log_events and room.log_bytes <= retention.log_bytes:
            return
        if room.awaits_delivery(room.first_seq, retention):
            return
        room.delete_entries(room.first_seq + 1)


def _sweep_used_keys(room: RoomRows, retention: Retention) -> None:
    for used in room.read_used_keys(room.swept_seq + 1, MAX_SWEEP_COUNT):
        if used.used_at + retention.key_seconds >= room.touched:
            return
        room.swept_seq = used.receipt.position.seq
        if not used.drew or room.swept_seq < room.seed_seq:
            room.delete_used_key(room.swept_seq)

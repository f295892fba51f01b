"""A room's rows, within one transaction."""

import sqlite3
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass

from dicehall.store.backend import PAGE_BYTES, IdempotencyRecord
from dicehall.store.protocol import (
    Entry,
    IdempotencyResult,
    Key,
    LogState,
    Position,
    Record,
    Retention,
    RoomOwner,
)


def reserve_room_id(db: sqlite3.Connection, owner: RoomOwner, new_room: str, *, replace: bool = False) -> str:
    query = """
        INSERT INTO external_ids VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET room_id = iif(?, excluded.room_id, room_id) RETURNING room_id
    """
    return str(db.execute(query, (*owner, new_room, replace)).fetchall()[0][0])


@dataclass(slots=True)
class RoomRows:
    """The fields after `db` are the columns of `rooms`, in order."""

    db: sqlite3.Connection
    number: int
    id: str | None
    stamp: str
    seq: int
    head_id: str
    first_seq: int
    restored: bool
    log_bytes: int
    seed_seq: int
    seed_rolls: int
    swept_seq: int
    touched: int
    seed_epoch: str
    application: str | None
    external_id: str | None
    delivered_seq: int

    @classmethod
    def find_room(cls, db: sqlite3.Connection, room: str) -> RoomRows | None:
        row = db.execute("SELECT * FROM rooms WHERE id = ?", (room,)).fetchone()
        return cls(db, *row) if row else None

    @classmethod
    def create_room(cls, db: sqlite3.Connection, room: str | None) -> RoomRows:
        return cls(
            db, *db.execute("INSERT INTO rooms (id, stamp) VALUES (?, '') RETURNING *", (room,)).fetchone()
        )

    def save_state(self) -> None:
        self.db.execute(
            "UPDATE rooms SET stamp = ?, seq = ?, head_id = ?, first_seq = ?, restored = ?, log_bytes = ?,"
            " seed_seq = ?, seed_rolls = ?, swept_seq = ?, touched = ?, seed_epoch = ?,"
            " application = ?, external_id = ?, delivered_seq = ? WHERE number = ?",
            (
                *(self.stamp, self.seq, self.head_id, self.first_seq, self.restored, self.log_bytes),
                *(self.seed_seq, self.seed_rolls, self.swept_seq, self.touched, self.seed_epoch),
                *(self.application, self.external_id, self.delivered_seq, self.number),
            ),
        )

    def set_room_id(self, room: str | None) -> None:
        self.db.execute("UPDATE rooms SET id = ? WHERE number = ?", (room, self.number))

    @property
    def state(self) -> LogState:
        owner = (
            RoomOwner(self.application, self.external_id) if self.application and self.external_id else None
        )
        head = Position(self.seq, self.head_id)
        return LogState(
            self.stamp, head, self.first_seq, bool(self.restored), self.log_bytes, owner, self.delivered_seq
        )

    def awaits_delivery(self, seq: int, retention: Retention) -> bool:
        return seq > self.delivered_seq and self.application in retention.webhook_applications

    def enqueue_delivery(self) -> None:
        if self.application and self.delivered_seq < self.seq:
            query = "INSERT OR IGNORE INTO delivery_queue (room, application, due_at) VALUES (?, ?, ?)"
            self.db.execute(query, (self.number, self.application, time.time()))

    def dequeue_delivery(self) -> None:
        self.db.execute("DELETE FROM delivery_queue WHERE room = ?", (self.number,))

    def unbind_external_id(self) -> None:
        query = "DELETE FROM external_ids WHERE application = ? AND external_id = ? AND room_id = ?"
        self.db.execute(query, (self.application, self.external_id, self.id))

    def read_records(self, where: str = "true", *values: str) -> dict[Key, Record]:
        query = f"SELECT grp, name, version, value FROM records WHERE room = ? AND {where}"
        rows = self.db.execute(query, (self.number, *values))
        return {(group, name): Record(version, value) for group, name, version, value in rows}

    def read_version(self, key: Key) -> str | None:
        query = "SELECT version FROM records WHERE room = ? AND grp = ? AND name = ?"
        row = self.db.execute(query, (self.number, *key)).fetchone()
        return row[0] if row else None

    def count_records(self, group: str) -> int:
        query = "SELECT count(*) FROM records WHERE room = ? AND grp = ?"
        return int(self.db.execute(query, (self.number, group)).fetchone()[0])

    def write_records(self, writes: Mapping[Key, Record | None]) -> None:
        for key, record in writes.items():
            if record:
                self.db.execute("REPLACE INTO records VALUES (?, ?, ?, ?, ?)", (self.number, *key, *record))
            else:
                self.db.execute(
                    "DELETE FROM records WHERE room = ? AND grp = ? AND name = ?", (self.number, *key)
                )

    def read_entries(self, start: int, limit: int, *, backwards: bool) -> list[Entry]:
        condition = "seq <= ? ORDER BY seq DESC" if backwards else "seq >= ? ORDER BY seq"
        query = f"SELECT seq, id, previous_id, body FROM entries WHERE room = ? AND {condition} LIMIT ?"
        page, size = [], 0
        start = min(max(start, 0), self.seq + 1)
        with closing(self.db.execute(query, (self.number, start, max(limit, 0)))) as rows:
            for entry in map(Entry._make, rows):
                page.append(entry)
                if (size := size + len(entry.body)) >= PAGE_BYTES:
                    break
        return page

    def append_entries(self, entries: Collection[Entry]) -> None:
        rows = [(self.number, *entry) for entry in entries]
        self.db.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", rows)
        for entry in entries:
            self.seq, self.head_id = entry.seq, entry.id
            self.log_bytes += len(entry.body)

    def delete_entries(self, before_seq: int) -> None:
        query = "DELETE FROM entries WHERE room = ? AND seq < ? RETURNING length(body)"
        self.log_bytes -= sum(size for (size,) in self.db.execute(query, (self.number, before_seq)))
        self.first_seq = before_seq

    def read_receipt(self, key: str) -> IdempotencyResult | None:
        query = "SELECT digest, seq, id FROM used_keys WHERE room = ? AND key = ?"
        row = self.db.execute(query, (self.number, key)).fetchone()
        return IdempotencyResult(row[0], Position(*row[1:])) if row else None

    def read_used_keys(self, start: int, limit: int) -> list[IdempotencyRecord]:
        query = "SELECT * FROM used_keys WHERE room = ? AND seq >= ? ORDER BY seq LIMIT ?"
        return [
            IdempotencyRecord(key, IdempotencyResult(digest, Position(seq, entry_id)), used_at, bool(drew))
            for _, key, digest, seq, entry_id, used_at, drew in self.db.execute(
                query, (self.number, start, limit)
            )
        ]

    def insert_used_keys(self, used_keys: Iterable[IdempotencyRecord]) -> None:
        rows = [
            (self.number, key, digest, *position, used_at, int(drew))
            for key, (digest, position), used_at, drew in used_keys
        ]
        self.db.executemany("INSERT INTO used_keys VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def delete_used_key(self, seq: int) -> None:
        self.db.execute("DELETE FROM used_keys WHERE room = ? AND seq = ?", (self.number, seq))

    def purge_batch(self) -> bool:
        """Delete up to 1,000 rows of a room that has no id. Return False once none is left."""
        for table in ("entries", "used_keys", "records"):
            query = (
                f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE room = ? LIMIT 1000)"
            )
            if self.db.execute(query, (self.number,)).rowcount:
                return True
        self.db.execute("DELETE FROM rooms WHERE number = ?", (self.number,))
        return False

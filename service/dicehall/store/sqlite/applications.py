"""`ApplicationStore` on SQLite. A commit adds its room to `delivery_queue` in the same transaction."""

import secrets
import sqlite3
import time

from dicehall.store.protocol import DeliveryLease, RoomOwner
from dicehall.store.sqlite.database import Database
from dicehall.store.sqlite.rows import RoomRows, reserve_room_id


class SqliteApplicationStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def reserve_room_id(self, owner: RoomOwner, new_room: str) -> str:
        return await self._database.write(lambda db: reserve_room_id(db, owner, new_room))

    async def list_rooms(self, application: str, after: str, limit: int) -> list[tuple[str, str]]:
        query = """
            SELECT ids.external_id, room_id FROM external_ids AS ids JOIN rooms ON rooms.id = room_id
            WHERE ids.application = ? AND ids.external_id > ? ORDER BY ids.external_id LIMIT ?
        """
        return self._database.read(lambda db: db.execute(query, (application, after, limit)).fetchall())

    async def claim_deliveries(self, application: str, limit: int, seconds: float) -> list[DeliveryLease]:
        select = """
            SELECT number, id, external_id, delivered_seq, failure_count
            FROM delivery_queue AS queue JOIN rooms ON number = room
            WHERE queue.application = ? AND due_at <= ? ORDER BY due_at LIMIT ?
        """
        update = "UPDATE delivery_queue SET lease_token = ?, due_at = ? WHERE room = ?"

        def claim_due_rooms(db: sqlite3.Connection) -> list[DeliveryLease]:
            now, leases = time.time(), []
            for number, room, external_id, *progress in db.execute(
                select, (application, now, limit)
            ).fetchall():
                token = secrets.token_hex(8)
                db.execute(update, (token, now + seconds, number))
                leases.append(DeliveryLease(room, RoomOwner(application, external_id), token, *progress))
            return leases

        return await self._database.write(claim_due_rooms)

    async def advance_delivery(self, lease: DeliveryLease, delivered_seq: int, seconds: float) -> bool:
        update = "UPDATE delivery_queue SET due_at = ?, failure_count = failure_count * ? WHERE room = ?"

        def write_cursor(db: sqlite3.Connection) -> bool:
            if (rows := _find_leased_room(db, lease)) is None:
                return False
            new_seq = max(rows.delivered_seq, min(delivered_seq, rows.seq))
            db.execute(update, (time.time() + seconds, new_seq == rows.delivered_seq, rows.number))
            rows.delivered_seq = new_seq
            rows.save_state()
            return True

        return await self._database.write(write_cursor)

    async def release_delivery(self, lease: DeliveryLease, retry_seconds: float = 0) -> None:
        update = """
            UPDATE delivery_queue SET lease_token = NULL, due_at = ?, failure_count = failure_count + ?
            WHERE room = ?
        """

        def end_lease(db: sqlite3.Connection) -> None:
            if (rows := _find_leased_room(db, lease)) is None:
                return
            if rows.delivered_seq < rows.seq:
                db.execute(update, (time.time() + retry_seconds, retry_seconds > 0, rows.number))
            else:
                rows.dequeue_delivery()

        await self._database.write(end_lease)

    async def count_pending_rooms(self, application: str) -> int:
        query = "SELECT count(*) FROM delivery_queue WHERE application = ?"
        return int(self._database.read(lambda db: db.execute(query, (application,)).fetchone()[0]))


def _find_leased_room(db: sqlite3.Connection, lease: DeliveryLease) -> RoomRows | None:
    query = "SELECT rooms.* FROM rooms JOIN delivery_queue ON room = number WHERE id = ? AND lease_token = ?"
    row = db.execute(query, (lease.room, lease.token)).fetchone()
    return RoomRows(db, *row) if row else None

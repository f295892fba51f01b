"""Moves a log's older entries into zstd-compressed segments, since memory is what limits Redis."""

import struct
from collections.abc import Iterator
from compression import zstd
from contextlib import suppress
from itertools import batched
from typing import NamedTuple

from dicehall.errors import ProblemError
from dicehall.store.background_tasks import BackgroundTasks
from dicehall.store.protocol import Entry
from dicehall.store.redis import scripts
from dicehall.store.redis.key_layout import SEPARATOR, pack_entry, unpack_entry
from dicehall.store.redis.room_scripts import RoomScriptRunner

COMPRESSION_INTERVAL = 32
"""A commit whose seq is a multiple of this compresses the entries before it."""


class Segment(NamedTuple):
    last_seq: int
    first_seq: int
    sizes: bytes
    data: bytes


class LogCompressor:
    def __init__(self, rooms: RoomScriptRunner) -> None:
        self._rooms = rooms
        self._target_seqs: dict[str, int] = {}
        self._tasks = BackgroundTasks()

    def schedule_compression(self, room: str, last_seq: int) -> None:
        if room not in self._target_seqs:
            self._tasks.start(self._compress_to_target(room))
        self._target_seqs[room] = last_seq

    async def _compress_segment(self, room: str, last_seq: int) -> int | None:
        """Compress one segment that ends by `last_seq`. Return its last seq, or None if there is none."""
        if not (reply := await self._rooms.run_script(scripts.COMPRESS, room, "read", last_seq)):
            return None
        *header, entries = reply
        written = await self._rooms.run_script(
            scripts.COMPRESS, room, "write", *header, zstd.compress(entries)
        )
        return header[1] if written else None

    async def close(self) -> None:
        await self._tasks.cancel()

    async def _compress_to_target(self, room: str) -> None:
        with suppress(ProblemError):  # The next scheduled compression includes these entries.
            while last_seq := await self._compress_segment(room, self._target_seqs[room]):
                if last_seq >= self._target_seqs[room]:
                    break
        del self._target_seqs[room]


def pack_segments(entries: list[Entry]) -> Iterator[Segment]:
    """Yield the segments that `compress.lua` would make of `entries`."""
    start = size = 0
    for end, entry in enumerate(entries, 1):
        size += len(entry.body)
        if size >= scripts.SEGMENT_BYTES or end in (start + scripts.SEGMENT_ENTRIES, len(entries)):
            run, start, size = entries[start:end], end, 0
            sizes = struct.pack(f">{len(run)}I", *[len(entry.body) for entry in run])
            yield Segment(entry.seq, run[0].seq, sizes, zstd.compress(SEPARATOR.join(map(pack_entry, run))))


def unpack_page(items: list[bytes | list[bytes]], seqs: range) -> list[Entry]:
    """Return the entries with these `seqs`, in their order, from the items of `read_entries.lua`."""
    entries: list[Entry] = []
    for item in items:
        if isinstance(item, bytes):
            entries.append(unpack_entry(item))
            continue
        fields = batched(zstd.decompress(item[0]).split(SEPARATOR), 4, strict=True)
        entries += [
            Entry(seq, entry_id.decode(), previous_id.decode(), body)
            for seq_text, entry_id, previous_id, body in fields
            if (seq := int(seq_text)) in seqs
        ][:: seqs.step]
    return entries

"""Restores a room: writes it under temporary keys, then renames them in one script."""

import secrets
from collections.abc import Iterable

from dicehall.store.backend import RoomChunk
from dicehall.store.protocol import LogState
from dicehall.store.redis import key_layout, scripts
from dicehall.store.redis.client.connection import Argument
from dicehall.store.redis.log_compression import COMPRESSION_INTERVAL, Segment, pack_segments
from dicehall.store.redis.room_scripts import RoomScriptRunner

STAGING_SECONDS = 3600


async def restore_room(
    rooms: RoomScriptRunner, room: str, state: LogState, chunks: Iterable[RoomChunk], *, overwrite: bool
) -> bool:
    slot, prefix, keys, channel = rooms.get_keys(room)
    staged_keys = key_layout.build_room_keys(prefix + f"staged:{secrets.token_hex(8)}:".encode())
    compressed_seq = state.head.seq - 1 if state.head.seq - state.first_seq >= COMPRESSION_INTERVAL else 0
    record_count = segment_count = entry_count = used_key_count = log_bytes = 0
    for chunk in chunks:
        log_bytes += sum(len(entry.body) for entry in chunk.entries)
        segments = list(pack_segments([entry for entry in chunk.entries if entry.seq <= compressed_seq]))
        chunk = chunk._replace(entries=[entry for entry in chunk.entries if entry.seq > compressed_seq])
        await rooms.router.run_script(scripts.STAGE, slot, staged_keys, _encode_chunk(chunk, segments))
        record_count += len(chunk.records)
        segment_count += len(segments)
        entry_count += len(chunk.entries)
        used_key_count += len(chunk.used_keys)
    arguments: list[Argument] = [channel, int(overwrite)]
    arguments += record_count, segment_count, entry_count, used_key_count
    arguments += "stamp", state.stamp, "seq", state.head.seq, "head_id", state.head.id
    arguments += "first_seq", state.first_seq, "restored", int(state.restored), "log_bytes", log_bytes
    arguments += "compressed_seq", compressed_seq
    if state.owner:
        arguments += "application", state.owner.application, "external_id", state.owner.external_id
        arguments += "delivered_seq", state.delivered_seq
    _, swapped = await rooms.router.run_durably(scripts.SWAP, slot, (*keys, *staged_keys), arguments)
    return bool(swapped)


def _encode_chunk(chunk: RoomChunk, segments: list[Segment]) -> list[Argument]:
    arguments: list[Argument] = [STAGING_SECONDS, len(chunk.records)]
    for key, record in chunk.records.items():
        arguments += key_layout.pack_key(key), key_layout.pack_record(record)
    arguments.append(len(segments))
    for segment in segments:
        arguments += segment
    arguments.append(len(chunk.entries))
    for entry in chunk.entries:
        arguments += entry.seq, key_layout.pack_entry(entry), len(entry.body)
    arguments.append(len(chunk.used_keys))
    for used_key, receipt, used_at, drew in chunk.used_keys:
        arguments += used_key, key_layout.pack_receipt(receipt), receipt.position.seq, used_at, int(drew)
    return arguments

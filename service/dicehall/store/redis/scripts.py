"""The Lua scripts, assembled from the files in `lua/`."""

from importlib import resources
from typing import Literal

from dicehall.store import backend
from dicehall.store.protocol import FORMAT_VERSION
from dicehall.store.redis.client.router import Script

LUA_DIRECTORY = resources.files(__package__) / "lua"
WATCH_SECONDS = 4
SEGMENT_ENTRIES = 128
SEGMENT_BYTES = 128 * 1024
CONSTANTS = {
    "FORMAT_VERSION": FORMAT_VERSION,
    "PAGE_BYTES": backend.PAGE_BYTES,
    "MAX_TRIM_COUNT": backend.MAX_TRIM_COUNT,
    "SWEEP_INTERVAL": backend.SWEEP_INTERVAL,
    "MAX_SWEEP_COUNT": backend.MAX_SWEEP_COUNT,
    "SEGMENT_ENTRIES": SEGMENT_ENTRIES,
    "SEGMENT_BYTES": SEGMENT_BYTES,
    "WATCH_SECONDS": WATCH_SECONDS,
}
OPEN_ROOM = "if not open_room(0) then return redis.error_reply('NEWERFORMAT room of a newer release') end"


def _read_source(name: str) -> str:
    return (LUA_DIRECTORY / f"{name}.lua").read_text(encoding="utf-8")


def _assemble_script(
    name: str, runner: Literal["run_read", "run_durably", ""] = "", *, opens_room: bool = True
) -> Script:
    """Put the shared code before the file's body, and wrap the body in a function for `runner` to call.

    The first line stays first. Its flags make a full Redis reject the script before it writes anything.
    """
    flags, body = _read_source(name).split("\n", 1)
    lines = [flags, *(f"local {constant} = {value}" for constant, value in CONSTANTS.items())]
    lines += (_read_source(f"shared/{shared}") for shared in ("arguments", "durability", "room"))
    lines += [OPEN_ROOM] if opens_room else []
    lines += [f"return {runner}(function(epoch, replica_count)", body, "end)"] if runner else [body]
    return Script("\n".join(lines))


READ = _assemble_script("read", "run_read")
READ_ENTRIES = _assemble_script("read_entries", "run_read")
READ_RECEIPT = _assemble_script("read_receipt", "run_read")
READ_USED_KEYS = _assemble_script("read_used_keys", "run_read")

COMMIT = _assemble_script("commit", "run_durably", opens_room=False)
BARRIER = _assemble_script("barrier", "run_durably")
TRIM = _assemble_script("trim", "run_durably")
DELETE = _assemble_script("delete", "run_durably")
SWAP = _assemble_script("swap", "run_durably")
PROBE = _assemble_script("probe", "run_durably", opens_room=False)
WRITE_APPLICATION_INDEX = _assemble_script("application_index", "run_durably", opens_room=False)
WRITE_DELIVERY_TIMER = _assemble_script("delivery_queue", "run_durably", opens_room=False)

CONFIRM = _assemble_script("confirm", opens_room=False)
COMPRESS = _assemble_script("compress")
STAGE = _assemble_script("stage")
DELIVERY_LEASE = _assemble_script("delivery_lease")
DELIVERY_QUEUE = _assemble_script("delivery_queue", opens_room=False)
APPLICATION_INDEX = _assemble_script("application_index", opens_room=False)

PRESENCE = Script(_read_source("presence"))
ACQUIRE_TOKENS = Script(_read_source("acquire_tokens"))
START = Script(_read_source("start"))

REQUIRED_COMMANDS = """
    EXPIRE GET HDEL HEXISTS HGET HGETALL HLEN HMGET HSET INCRBY PERSIST PEXPIREAT PUBSUB RENAME SCAN SET
    SPUBLISH SSUBSCRIBE SUNSUBSCRIBE TIME UNLINK WAIT XADD XDEL XLEN XRANGE XREVRANGE XTRIM
    ZADD ZCARD ZLEXCOUNT ZRANGEBYLEX ZRANGEBYSCORE ZREM ZSCORE
""".split()  # noqa: SIM905
"""What the Redis user's ACL must allow, beyond connecting and running scripts."""

ACL_RULES = "~dicehall:* &dicehall:* +@all -@dangerous +info +config|get"

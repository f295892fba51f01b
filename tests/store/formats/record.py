"""Records a short session in the current format: `python -m tests.store.formats.record`.

Run it when the format version rises. A released format's files are never recorded again.
"""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from dicehall.store.protocol import FORMAT_VERSION
from tests.support.processes import Redis, Service
from tests.support.redis_setups import send_command
from tests.support.rooms import TASK, MemberClient, expect_ok, generate_key

ODO = {
    "game": "we-mortal-legends",
    "name": "Odo",
    "attributes": {"savvy": 12, "athletics": 13, "weird": 8, "special": 10},
    "max_hit_points": 6,
}


def play_session(service):
    """What a later release must still show."""
    with service, httpx2.Client(base_url=service.url, timeout=30) as http:
        gm = MemberClient.create_room(http)
        player, key = gm.add_member("Mira"), generate_key()
        expect_ok(player.call("PUT", "/session/characters/odo", ODO), 201)
        expect_ok(player.call("PUT", "/saved-rolls/mine/climb", {"check": TASK}))
        gm.roll(visibility="gm")
        gm.call("POST", "/seeds").raise_for_status()
        expect_ok(gm.call("POST", "/actions", {"action": {"type": "table.advance-clock", "hours": 2}}), 201)
        player.roll(key=key, visibility="self")
        members = [
            {
                "token": member_client.token,
                "member": member_client.member,
                "room": member_client.get_room(),
                "log": member_client.get_log(),
            }
            for member_client in (gm, player)
        ]
        return {"id": gm.room_id, "key": key, "seats": members}


def record_format(work_directory, directory):
    directory.mkdir(exist_ok=True)
    sessions = {"sqlite": play_session(Service(work_directory))}
    with closing(sqlite3.connect(work_directory / "data/dicehall.sqlite3")) as db:
        lines = [*db.iterdump(), f"PRAGMA user_version = {FORMAT_VERSION};\n"]
    (directory / "sqlite.sql").write_text("\n".join(lines), encoding="utf-8")
    dump = ["dump", directory / "backup.jsonl.gz", "--overwrite", "--data-dir", work_directory / "data"]
    subprocess.run([sys.executable, "-m", "dicehall", *dump], check=True)
    with Redis(work_directory) as redis:
        sessions["redis"] = play_session(Service(work_directory, redis_url=redis.url))
        send_command(redis, "SAVE")
    (work_directory / "dump.rdb").copy(directory / "redis.rdb")
    (directory / "evenings.json").write_text(json.dumps(sessions) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with TemporaryDirectory() as work_directory:
        record_format(Path(work_directory), Path(__file__).parent / str(FORMAT_VERSION))

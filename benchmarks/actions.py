"""What an action costs in a room with 500 characters and 100,000 events, beside its cost in a new room."""

import argparse
from collections.abc import Callable
from functools import partial

import httpx2

from benchmarks.harness import Sample, measure_medians, start_benchmark
from benchmarks.wrk import Post, prepare_load
from dicehall_schemas.base import Json
from dicehall_schemas.session import MAX_CHARACTERS
from tests.support.processes import Process
from tests.support.rooms import TASK, MemberClient
from tests.support.session import ASH, MIRA, ODO, SessionClient

EVENTS = 100_000
STORES = {"Redis": {}, "SQLite": {"redis_url": None}}
SHEETS = {"mira": MIRA, "odo": ODO | {"max_hit_points": 1_000_000}, "ash": ASH}
ACTIONS: dict[str, Json] = {
    "a check from a sheet": {"type": "worlds-of-legend.act", "character": "mira", "skill": "mechanics"},
    "a hit that changes one": {"type": "we-mortal-legends.take-damage", "character": "odo", "amount": 1},
    "a new day": {"type": "table.advance-clock", "days": 1},
}


def create_room(http: httpx2.Client, characters: int) -> MemberClient:
    gm = SessionClient(MemberClient.create_room(http))
    sheets = list(SHEETS.items())
    for number in range(characters):
        name, sheet = sheets[number % len(sheets)]
        gm.add_character(name if number < len(sheets) else f"{name}{number}", sheet)
    return gm.client


def measure_posts(server: Process, gm: MemberClient, path: str, body: Json, seconds: int) -> Sample:
    post = Post(f"/v1/rooms/{gm.room_id}/{path}", body, {"Authorization": f"Bearer {gm.token}"})
    return prepare_load(server, [post], seconds)()


def measure_store(store: str, server: Process, http: httpx2.Client, seconds: int, rounds: int) -> None:
    full = create_room(http, MAX_CHARACTERS)
    while full.roll()["seq"] < EVENTS:
        measure_posts(server, full, "rolls", {"check": TASK}, 2)

    def measure_sample(room_for: Callable[[], MemberClient], action: Json) -> Sample:
        return measure_posts(server, room_for(), "actions", {"action": action}, seconds)

    print(f"\n{store:24}{'new room':>22}{'full room':>22}{'full / new':>18}")
    print(f"{'':24}{'per s':>11}{'CPU µs':>11}{'per s':>11}{'CPU µs':>11}{'time':>9}{'CPU':>9}")
    for name, action in ACTIONS.items():
        rooms = {"new": partial(create_room, http, len(SHEETS)), "full": lambda: full}
        new, old = measure_medians(
            {each: partial(measure_sample, rooms[each], action) for each in rooms}, rounds
        ).values()
        costs = "".join(f"{sample.per_second:11,.0f}{sample.cpu_us:11.0f}" for sample in (new, old))
        print(f"{name:24}{costs}{new.per_second / old.per_second:8.2f}x{old.cpu_us / new.cpu_us:8.2f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with start_benchmark() as servers:
        for store, settings in STORES.items():
            server = servers.start_dicehall(log_trim=True, **settings)
            with httpx2.Client(base_url=f"http://127.0.0.1:{server.port}", timeout=60) as client:
                measure_store(store, server, client, options.seconds, options.rounds)

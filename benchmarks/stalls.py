"""The longest block of the event loop, for the costliest input under each limit.

A case is one line of CASES. It takes the GM of a new room, prepares what it needs, and returns the call to
measure. Arguments select the cases whose names contain them. The exit status is 1 if a case is over budget.
"""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
from websockets.exceptions import ConnectionClosed

from benchmarks.stall_server import MEMORY_CAP_BYTES
from dicehall.api.request_context import MAX_BODY_BYTES
from dicehall.api.routes.batch import MAX_CHECKS
from dicehall_schemas.checks import MAX_ENTRANTS
from dicehall_schemas.rooms import MAX_MEMBERS, MAX_PAGE
from dicehall_schemas.session import MAX_CHARACTERS
from tests.support.processes import Redis, Service
from tests.support.rooms import TASK, MemberClient, expect_ok, generate_key

BUDGET_MS = 50
LARGE_ROLL = {"type": "dice.roll", "expression": "1000d6"}
LONG_EXPRESSION = "+".join(["2d6kh1"] * 140)
WORLDS_OF_LEGEND_SHEET = {
    "game": "worlds-of-legend",
    "name": "Mira",
    "attributes": dict.fromkeys(["dexterity", "physique", "intellect", "wisdom", "charisma", "will"], 6),
    "skills": {f"{'long name ' * 7}{n}": {"attribute": "will", "training": "trained"} for n in range(66)},
}
LEGION_SHEET = {
    "game": "legion",
    "name": "Vera",
    "attributes": {"agility": 5},
    "skills": {f"s{index}": 1 for index in range(1500)},
}
CUSTOM_SHEET = {
    "game": "custom",
    "name": "Kit",
    "stats": {"str": 1},
    "expressions": {"initiative": "+".join(["3d6"] * 8)},
    "counters": {f"{'long name ' * 7}{n}": {"value": 0, "maximum": 9, "resets": "daily"} for n in range(50)},
}
NESTED_EXPRESSIONS = {"e0": "+".join(["1d6"] * 120)} | {f"e{n}": f"@e0+{n}" for n in range(1, 100)}

type Case = Callable[[MemberClient], Callable[[], object]]


def create_post_case(path: str, body: object) -> Case:
    content = json.dumps(body, separators=(",", ":"))
    assert len(content) <= MAX_BODY_BYTES
    return lambda gm: partial(gm.http.post, path, content=content)


def create_get_case(path: str) -> Case:
    return lambda gm: partial(gm.http.get, path)


def call_room(
    method: str, path: str, body: object = None, prepare: Callable = lambda _: None, **query
) -> Case:
    return lambda gm: (prepare(gm), partial(gm.call, method, path, body, **query))[1]


def send_frames(frame: object, count: int) -> Case:
    def send_all(gm: MemberClient) -> None:
        with gm.subscribe() as socket, suppress(ConnectionClosed):
            for _ in range(count):
                socket.send(frame)
            for _ in range(count):
                socket.receive_frame("pong", "error", "reply")

    return lambda gm: partial(send_all, gm)


def add_sheets(sheet: dict, count: int, gm: MemberClient) -> None:
    for index in range(count):
        expect_ok(gm.call("PUT", f"/session/characters/c{index}", sheet), 201)


def add_rolls(check: dict, count: int, gm: MemberClient) -> None:
    with gm.subscribe() as socket:
        for _ in range(count):
            socket.send({"type": "roll", "id": generate_key(), "check": check})
        socket.receive_events(count)


def add_members(gm: MemberClient) -> None:
    for index in range(MAX_MEMBERS - 1):
        gm.add_member(f"Player {index}")


def resume_socket(gm: MemberClient) -> Callable[[], object]:
    cursor = gm.get_room()["cursor"]
    add_large_rolls(gm)

    def receive_replay() -> None:
        with gm.subscribe(after=cursor) as socket:
            socket.receive_events(100)

    return receive_replay


def undo_after_many_events(gm: MemberClient) -> Callable[[], object]:
    add_sheets(CUSTOM_SHEET, 1, gm)
    action = {"type": "table.adjust-counter", "character": "c0", "counter": f"{'long name ' * 7}0", "by": 1}
    seq = expect_ok(gm.call("POST", "/actions", {"action": action}), 201)["seq"]
    expect_ok(gm.call("PATCH", "/session/characters/c0", {"notes": "Edited."}))
    add_small_rolls(gm)
    return partial(gm.call, "POST", "/actions", {"action": {"type": "table.undo", "seq": seq}})


def create_contest(action_type: str, count: int, **entrant: object) -> dict:
    entrants = [{"character": f"c{index}", **entrant} for index in range(count)]
    return {"action": {"type": action_type, "entrants": entrants}}


def create_batch(check: dict, count: int = MAX_CHECKS) -> dict:
    return {"checks": [check] * count}


add_large_rolls = partial(add_rolls, LARGE_ROLL, 100)
add_small_rolls = partial(add_rolls, TASK, 3000)
add_contestants = partial(add_sheets, WORLDS_OF_LEGEND_SHEET, MAX_ENTRANTS)
add_legionaries = partial(add_sheets, LEGION_SHEET, MAX_ENTRANTS)
fill_session = partial(add_sheets, WORLDS_OF_LEGEND_SHEET, MAX_CHARACTERS)
CONTEST = create_contest("worlds-of-legend.contest", MAX_ENTRANTS, skill=f"{'long name ' * 7}65")
MISSPELT_CONTEST = create_contest("worlds-of-legend.contest", 5, skill=f"{'long name ' * 7}x")
CONFLICT = create_contest("legion.conflict", MAX_ENTRANTS, attribute="agility", skills=["s1499", "S1498"])
NEW_DAY = {"action": {"type": "table.advance-clock", "days": 1}}
INITIATIVE = {
    "action": {"type": "table.roll-initiative", "characters": [f"c{n}" for n in range(MAX_ENTRANTS)]}
}
LONG_ROLL = {"type": "dice.roll", "expression": LONG_EXPRESSION}
UNKNOWN_FIELDS = {f"attribute_{index}": 1 for index in range(1999)}
NULL_ENTRANTS = {"type": "legion.conflict", "entrants": [{"attribute": 5, "skills": None}] * 70}
LONG_TABLE = {"text": "\n".join(f"{n};{'long text ' * 9}" for n in range(1, 1001))}
INLINE_ROLLS_TABLE = {"rows": [f"[[{'2d6kh1+' * 13}{n}]]" for n in range(100)]}
MARKUP_MESSAGE = {"text": "*\n" * 4000}

CASES: dict[str, Case] = {
    "first roll of a process": call_room("POST", "/rolls", {"check": TASK}),
    "first action of a process": call_room("POST", "/actions", {"action": {"type": "table.undo", "seq": 1}}),
    "game list": create_get_case("/v1/games"),
    "OpenAPI document": create_get_case("/openapi.json"),
    "check, 1,000 dice": create_post_case("/v1/dice/roll", LARGE_ROLL),
    "check, longest expression": create_post_case("/v1/dice/roll", LONG_ROLL),
    "batch, 10,000 dice": create_post_case("/v1/checks", create_batch(LARGE_ROLL, 10)),
    "batch, longest expressions": create_post_case("/v1/checks", create_batch(LONG_ROLL, 35)),
    "batch, 7,000 nulls": create_post_case("/v1/checks", create_batch(NULL_ENTRANTS)),
    "batch, misspelt types": create_post_case("/v1/checks", create_batch({"type": "legion.tsak" * 7})),
    "invalid body, 1,999 unknown fields": create_post_case("/v1/legion/task", UNKNOWN_FIELDS),
    "invalid body, 25,000 unknown fields": create_post_case(
        "/v1/legion/task", dict.fromkeys(range(25_000), 1)
    ),
    "invalid body, 80,000 items": create_post_case("/v1/legion/conflict", {"entrants": [{}] * 80_000}),
    "odds, largest reply": create_post_case("/v1/dice/roll/odds", {"expression": "1d150000"}),
    "odds, longest expression": create_post_case("/v1/dice/roll/odds", LONG_ROLL),
    "QR code, longest text": call_room("POST", "/qr-code", {"text": "a" * 400}),
    "room roll, 1,000 hidden dice": call_room("POST", "/rolls", {"check": LARGE_ROLL, "visibility": "blind"}),
    "socket, 2,000 pings": send_frames({"type": "ping"}, 2000),
    "socket, invalid frames": send_frames({"type": "roll", "id": generate_key(), **UNKNOWN_FIELDS}, 20),
    "socket, replay of large events": resume_socket,
    "log page, large events": call_room("GET", "/events", prepare=add_large_rolls, limit=MAX_PAGE),
    "log page, small events": call_room("GET", "/events", prepare=add_small_rolls, limit=MAX_PAGE),
    "export": call_room("GET", "/export", prepare=add_large_rolls),
    "filtered page, no match": call_room("GET", "/events", prepare=add_small_rolls, character="nobody"),
    "export as CSV": call_room("GET", "/export", prepare=add_small_rolls, format="csv"),
    "export as Markdown, most markup": call_room(
        "GET",
        "/export",
        prepare=lambda gm: [gm.call("POST", "/messages", MARKUP_MESSAGE) for _ in range(20)],
        format="markdown",
    ),
    "table, most rows": create_post_case("/v1/custom/table", {"table": LONG_TABLE}),
    "table, most inline rolls": create_post_case("/v1/custom/table", {"table": INLINE_ROLLS_TABLE}),
    "table, batch of costly expressions": create_post_case(
        "/v1/checks",
        {
            "checks": [
                {"type": "custom.table", "table": {"expression": f"3d{n}", "text": "1-999 A"}}
                for n in range(200, 200 + MAX_CHECKS)
            ]
        },
    ),
    "store a table, most rows": call_room("PUT", "/random-tables/road", LONG_TABLE),
    "statistics": call_room("GET", "/statistics", prepare=add_large_rolls),
    "seed reveal": call_room("POST", "/seeds", prepare=add_small_rolls),
    "room, most members": call_room("GET", "", prepare=add_members),
    "room, most sheets": call_room("GET", "", prepare=fill_session),
    "largest sheet": call_room("PUT", "/session/characters/vera", LEGION_SHEET),
    "contest, long skill names": call_room("POST", "/actions", CONTEST, add_contestants),
    "contest, misspelt skill": call_room("POST", "/actions", MISSPELT_CONTEST, add_contestants),
    "conflict, most skills": call_room("POST", "/actions", CONFLICT, add_legionaries),
    "new day, most spent luck": call_room(
        "POST",
        "/actions",
        NEW_DAY,
        partial(add_sheets, WORLDS_OF_LEGEND_SHEET | {"luck_available": False}, MAX_CHARACTERS),
    ),
    "new day, most daily counters": call_room(
        "POST", "/actions", NEW_DAY, partial(add_sheets, CUSTOM_SHEET, MAX_CHARACTERS)
    ),
    "initiative, most dice": call_room(
        "POST", "/actions", INITIATIVE, partial(add_sheets, CUSTOM_SHEET, MAX_ENTRANTS)
    ),
    "custom sheet, nested expressions": call_room(
        "PUT", "/session/characters/kit", {"game": "custom", "name": "Kit", "expressions": NESTED_EXPRESSIONS}
    ),
    "undo, 3,000 later events": undo_after_many_events,
}


def measure_cases(http: httpx2.Client, names: list[str]) -> bool:
    """Print a row for each case, and return whether all are within the budget."""
    print("| Case | Status | First call, ms | Second call, ms | Peak MiB |\n|---|---|--:|--:|--:|")
    blocks = []
    for name in names:
        call, statuses, measurements = CASES[name](MemberClient.create_room(http)), [], []
        for _ in range(2):
            http.post("/measurements")
            statuses.append(str(getattr(call(), "status_code", "-")))
            measurements.append(http.post("/measurements").json())
        first, second = (measurement["block_ms"] for measurement in measurements)
        blocks += first, second
        print(
            f"| {name} | {statuses[0]} | {first:.0f} | {second:.0f} | {measurements[1]['peak_mib']:.0f} |",
            flush=True,
        )
    return max(blocks) <= BUDGET_MS


def main() -> None:
    names = [name for name in CASES if any(word in name for word in sys.argv[1:] or [""])]
    print(f"The budget is {BUDGET_MS} ms of CPU time, under a memory cap of {MEMORY_CAP_BYTES // 2**20} MiB.")
    with TemporaryDirectory(prefix="dicehall-bench-") as directory, Redis(Path(directory)) as redis:
        service = Service(Path(directory), redis_url=redis.url)
        service.command = [sys.executable, "-m", "benchmarks.stall_server", str(service.port)]
        service.env["PYTHONPATH"] = str(Path(__file__).parents[1])
        with service, httpx2.Client(base_url=service.url, timeout=120) as http:
            sys.exit(not measure_cases(http, names))


if __name__ == "__main__":
    main()

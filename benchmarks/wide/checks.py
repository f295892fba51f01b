"""Every check. At 10x it has ten times the dice or entrants, where its inputs can."""

from functools import partial
from itertools import islice

import httpx2
import orjson

from benchmarks.harness import BenchmarkServers
from benchmarks.http_checks import generate_mixed_checks
from benchmarks.wide.figures import Figures
from benchmarks.wide.meter import Meter, create_meters
from dicehall.api.routes.batch import MAX_CHECKS
from dicehall.api.routes.checks import get_check_path
from dicehall.registry import GameRegistry
from dicehall_schemas.base import Json
from tests.support.rooms import MemberClient, expect_ok

CHECKS = GameRegistry().checks
_VARIATIONS = 9
_TENFOLD: dict[str, Json] = {
    "worlds-of-legend.action": {"advantage": 10},
    "worlds-of-legend.damage": {"expression": "20d6 + @mdv"},
    "we-mortal-legends.hit-points": {"hit_dice": 20},
    "legion.task": {"difficulty": 30, "attribute": 100},
    "wyrdafel.attack": {"damage": "20d6"},
    "fallen-empire.action": {"modifier": 27},
    "fallen-empire.resistance": {"modifier": 27},
    "fallen-empire.fortune": {"pool": 20},
}


def scale_request(name: str, body: Json, scale: int) -> Json:
    if scale == 1:
        return body
    if name == "dice.roll":
        return {"expression": "+".join([body["expression"]] * scale)}
    parties = {field: body[field] * scale for field in ("entrants", "members") if field in body}
    return body | parties | _TENFOLD.get(name, {})


def measure_calls(servers: BenchmarkServers, figures: Figures) -> None:
    pool = list(islice(generate_mixed_checks(), 10 * _VARIATIONS * len(CHECKS)))
    varied = [
        (name, body)
        for name in CHECKS
        for body in [body for check, body in pool if check.name == name][:_VARIATIONS]
    ]
    for meter in create_meters(servers, figures):
        requests = [{"type": name} | scale_request(name, body, meter.scale) for name, body in varied]
        with meter.run_server() as http:
            _measure_stateless_calls(meter, http, requests)
            _measure_room_calls(meter, MemberClient.create_room(http), requests)


def _measure_stateless_calls(meter: Meter, http: httpx2.Client, requests: list[Json]) -> None:
    def post_json(path: str, body: Json) -> None:
        expect_ok(http.post(path, json=body))

    # The first batch builds its validator, and the first heavy odds start a worker.
    post_json("/v1/checks", {"checks": requests[:1]})
    post_json("/v1/dice/roll/odds", {"expression": "100d100"})
    for request in requests:
        name = request["type"]
        meter.time_call("check, HTTP", name, partial(post_json, get_check_path(CHECKS[name]), request))
    for name in CHECKS:
        batch = [request for request in requests if request["type"] == name] * MAX_CHECKS
        meter.time_call(
            f"batch of {MAX_CHECKS}", name, partial(post_json, "/v1/checks", {"checks": batch[:MAX_CHECKS]})
        )
    # Each only once, so that the cache has none of them.
    for request in {orjson.dumps(request): request for request in requests}.values():
        name = request["type"]
        meter.time_call(
            "odds, HTTP", name, partial(post_json, get_check_path(CHECKS[name]) + "/odds", request)
        )


def _measure_room_calls(meter: Meter, gm: MemberClient, requests: list[Json]) -> None:
    with gm.subscribe() as socket:
        for request in requests:
            name = request["type"]
            expect_ok(
                meter.time_call(
                    "odds, cached, in a room",
                    name,
                    partial(gm.call, "POST", "/rolls/odds", {"check": request}),
                )
            )
            meter.time_call("roll, HTTP", name, partial(gm.roll, request))
            reply = meter.time_call("roll, socket", name, partial(socket.send_command, "roll", check=request))
            assert reply["type"] == "reply", reply
            socket.receive_events(2)

"""Every action, in a random walk through each game. A room has 4 characters, or 40."""

from functools import partial
from operator import attrgetter
from random import Random

from benchmarks.harness import BenchmarkServers
from benchmarks.wide.figures import Figures
from benchmarks.wide.meter import Meter, create_meters
from dicehall.registry import GameRegistry
from tests.support.random_actions import CHARACTER_IDS, SHEETS, generate_action_inputs, generate_sheet_edit
from tests.support.rooms import MemberClient, SocketClient
from tests.support.session import SessionClient

REGISTRY = GameRegistry()
_SAMPLES = 2
_MAX_STEPS = 10_000
_HTTP, _SOCKET = "action, HTTP", "action, socket"
_succeeded = attrgetter("is_success")


def measure_calls(servers: BenchmarkServers, figures: Figures) -> None:
    for meter in create_meters(servers, figures):
        with meter.run_server() as http:
            for game, sheet in SHEETS.items():
                gm = SessionClient(MemberClient.create_room(http))
                for number in range(1, len(CHARACTER_IDS) * meter.scale + 1):
                    gm.add_character(f"hero{number}", sheet)
                with gm.client.subscribe() as socket:
                    _play_random_actions(meter, gm, socket, game)
            _measure_templates(meter, SessionClient(MemberClient.create_room(http)))


def _measure_templates(meter: Meter, gm: SessionClient) -> None:
    """A check with 2 inputs, or 20, from a sheet with ten times as many stats."""
    gm.add_character(
        "kit", SHEETS["custom"], stats={f"s{index}": 1 for index in range(20 * meter.scale)}, expressions={}
    )
    check = {
        "type": "legion.task",
        "attribute": 5,
        "skills": [f"@s{index}" for index in range(2 * meter.scale)],
    }
    for path in ("/rolls", "/rolls/odds") * (_SAMPLES + 1):
        call = partial(gm.call, "POST", path, {"check": check, "character": "kit"})
        assert meter.time_call("inputs from a sheet", path, call).is_success


def _play_random_actions(meter: Meter, gm: SessionClient, socket: SocketClient, game: str) -> None:
    """Play until each action has been allowed often enough through both interfaces."""
    rng = Random(1)
    actions = [action for game_id in (game, "table") for action in REGISTRY.games[game_id].actions]
    moves = [(row, action) for row in (_HTTP, _SOCKET) for action in actions]
    for _ in range(_MAX_STEPS):
        unsampled = [
            move
            for move in moves
            if meter.figures.count_samples(move[0], meter.column, move[1].name) < _SAMPLES
        ]
        if not unsampled:
            return
        if rng.random() < 0.2:
            edit = generate_sheet_edit(rng, game, [None])
            meter.time_call(
                "edit a sheet", f"{edit[0]} {game}", partial(gm.send_sheet_request, *edit), _succeeded
            )
            continue
        room = meter.time_call("read the room", game, gm.client.get_room)
        # The other actions set up what the rare ones need.
        row, action = rng.choice(rng.choice((unsampled, moves)))
        name, seq = action.name, int(room["cursor"].partition("-")[0])
        inputs = generate_action_inputs(rng, name, room["session"]["characters"], seq)
        if action.has_odds:
            meter.time_call("odds of an action", name, partial(gm.request_odds, name, **inputs), _succeeded)
        if row == _HTTP:
            meter.time_call(row, name, partial(gm.send_action, name, **inputs), _succeeded)
        else:
            command = partial(socket.send_command, "action", action={"type": name} | inputs)
            meter.time_call(row, name, command, lambda reply: reply["type"] == "reply")
    raise RuntimeError(f"The walk was not allowed {[action.name for _, action in unsampled]}.")

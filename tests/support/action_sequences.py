"""A seeded random sequence of every action and kind of edit, with invariants checked after each step."""

import json
import random

from dicehall.api.models import get_api_models
from dicehall.registry import GameRegistry
from dicehall.validation.validator import RequestValidator
from tests.support.draws import assert_runs_divide_dice
from tests.support.random_actions import CHARACTER_IDS, SHEETS, generate_action_inputs, generate_sheet_edit
from tests.support.session import apply_events, create_session

REGISTRY = GameRegistry()
ROOM, EVENT = (
    RequestValidator(shape) for shape in (get_api_models(REGISTRY).room, get_api_models(REGISTRY).event)
)


def assert_invariants(session):
    sheets = session["characters"]
    visible = {name for name, sheet in sheets.items() if sheet["visibility"] != "hidden"}
    for name, sheet in sheets.items():
        if sheet["game"] == "we-mortal-legends":
            assert 0 <= sheet["hit_points"] <= sheet["max_hit_points"]
            assert 0 <= sheet["armor_class"] <= sheet["max_armor_class"]
            assert (sheet["dead"], sheet["overloaded"]) == (
                not sheet["hit_points"],
                sheet["load"] > sheet["capacity"],
            )
            assert sheet["xp"] >= 0
            assert set(sheet["grappling"]) == {
                headers for headers in sheets if sheets[headers]["subdued_by"] == name
            }
            assert sheet["subdued_by"] in (None, *sheets)
        if sheet["game"] == "fallen-empire":
            assert 0 <= sheet["stress"] <= sheet["max_stress"]
            assert sheet["stress_full"] == (sheet["stress"] == sheet["max_stress"])
            assert sorted(sheet["helpers"]) == sorted(
                one for one in sheets if sheets[one]["assisting"] == name
            )
        if sheet["game"] == "custom":
            assert all(0 <= counter["value"] <= counter["maximum"] for counter in sheet["counters"].values())
    assert all(0 <= counter["value"] <= counter["maximum"] for counter in session["counters"].values())
    initiative = session["initiative"]
    assert sorted(initiative["order"]) == sorted(visible.intersection(initiative["initiative"]))
    assert initiative["initiative"].keys() <= sheets.keys()
    assert initiative["turn"] in (initiative["order"] or [None])
    for journey in session["journeys"].values():
        assert 0 <= journey["travelled"] <= journey["length"]
        assert journey["arrived"] == (
            journey["travelled"] == journey["length"] and not journey["extra_hours"]
        )
    clock, play, turns, posts = (session[name] for name in ("clock", "encounter", "turns", "round"))
    assert (clock["hour"], clock["minute"]) == (clock["hour"] % 24, clock["minute"] % 60)
    assert len(play["order"]) == len(visible.intersection(play["order"]))
    assert play["turn"] in (play["order"] or [None])
    assert set(turns["waiting"]) <= set(turns["characters"]) <= visible
    assert bool(turns["waiting"]) == bool(turns["characters"])
    assert all(
        len(post["deeds"]) <= 1 + ("check" in post["deeds"]) + post.get("extra_actions", 0)
        for post in posts["posts"].values()
    )
    assert {attack[side] for attack in posts["pending"] for side in ("attacker", "target")} <= set(sheets)
    assert not visible or not all(posts["posts"].get(name, {}).get("done") for name in visible)


class RandomActionSequence:
    def __init__(self, http, game, seed):
        self.rng, self.game = random.Random(seed), game
        self.gm, self.ann, self.bo = self.players = create_session(http, game)
        for character_id in CHARACTER_IDS:
            self.ann.add_character(character_id, SHEETS[game])
        self.replicas = [player.client.get_room() for player in self.players]
        self.actions = [action.name for name in (game, "table") for action in REGISTRY.games[name].actions]
        if game != "custom":
            # Most of the table's actions do not depend on the game, and would crowd out its own.
            self.actions = [name for name in self.actions if "counter" not in name]
        self.performed, self.seq = set(), 1

    def run_step(self, *, own_dice=True):
        rng = self.rng
        player = rng.choice([self.gm, self.gm, self.gm, self.ann])
        if rng.random() < 0.2:
            reply = player.send_sheet_request(*generate_sheet_edit(rng, self.game, [None, self.ann.id]))
        else:
            # Some actions are rarely allowed, so those not yet performed are tried more often.
            action = rng.choices(self.actions, [1 if name in self.performed else 4 for name in self.actions])[
                0
            ]
            inputs = generate_action_inputs(rng, action, self.replicas[0]["session"]["characters"], self.seq)
            hidden = rng.choice([None] * 9 + ["gm", "blind", "self"])
            reply = (
                self.send_with_dice(player, action, inputs, hidden)
                if own_dice
                else player.send_action(action, hidden=hidden, **inputs)
            )
            self.performed |= {action} if reply.is_success else set()
        assert reply.status_code < 500, reply.text
        self.sync_replicas(changed=reply.is_success)

    def send_with_dice(self, player, action, inputs, hidden):
        """Supply each draw as it is asked for. Once the dice are reached, nothing else may refuse."""
        dice = []
        while (
            needs := (reply := player.send_action(action, hidden=hidden, dice=dice, **inputs))
            .json()
            .get("needs")
        ):
            dice += [self.rng.randint(1, needs["sides"]) for _ in range(needs["count"])]
        assert reply.is_success or not dice, reply.text
        return reply

    def sync_replicas(self, *, changed):
        """Each member's copy, kept by events alone, is what the server holds for them."""
        for index, player in enumerate(self.players if changed else [self.gm]):
            events = player.client.get_page(after=self.replicas[index]["cursor"])["events"]
            assert len(events) == changed
            self.replicas[index] = apply_events(self.replicas[index], events)
            assert self.replicas[index] == player.client.get_room()
            ROOM.validate_python(self.replicas[index])
            for event in events:
                self.seq = EVENT.validate_python(event).seq
                if "result" in event:
                    assert_runs_divide_dice(event["result"])
        session = self.replicas[0]["session"]
        assert_invariants(session)
        outsiders = self.replicas[2]["session"]
        hidden = {name for name, sheet in session["characters"].items() if sheet["visibility"] == "hidden"}
        hidden |= {name for name, counter in session["counters"].items() if counter["visibility"] == "hidden"}
        assert [name for name in hidden if name in json.dumps(outsiders)] == []

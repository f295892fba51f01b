"""A table with a GM and two players, driven through the public API."""

import httpx2
import jsonpatch
import pytest

from tests.support.rooms import MemberClient, expect_ok, expect_problem

MIRA = {
    "game": "worlds-of-legend",
    "name": "Mira",
    "luck": 3,
    "attributes": {"dexterity": 8, "physique": 6, "intellect": 10, "wisdom": 6, "charisma": 4, "will": 8},
    "skills": {"mechanics": {"attribute": "intellect", "training": "trained"}},
}
ODO = {
    "game": "we-mortal-legends",
    "name": "Odo",
    "attributes": {"savvy": 12, "athletics": 13, "weird": 8, "special": 10},
    "max_hit_points": 6,
    "keywords": ["coward"],
}
VERA = {"game": "legion", "name": "Vera", "attributes": {"agility": 5}, "skills": {"Firearms": 3, "aim": 1}}
ASH = {
    "game": "wyrdafel",
    "name": "Ash",
    "stats": {"strength": 3, "agility": 2, "perception": 4, "intellect": 1, "willpower": 5, "charisma": 0},
    "weapons": {"sword": {"damage": "1d8"}, "bow": {"damage": "1d6", "kind": "ranged"}},
    "spells": {"ember": {"damage": "2d4", "stat": "willpower"}},
}
LIVIA = {
    "game": "fallen-empire",
    "name": "Livia",
    "physical": 2,
    "mental": 3,
    "magical": 1,
    "details": {"physical": ["agility"], "mental": ["stealth", "stealth", "wits"]},
    "paths": ["fire"],
}

KIT = {
    "game": "custom",
    "name": "Kit",
    "stats": {"str": -1, "dex": 3},
    "expressions": {"sword": "1d8 + @str"},
    "counters": {"hp": {"value": 7, "maximum": 10}, "slots": {"value": 2, "maximum": 2, "resets": "daily"}},
    "tags": ["prone"],
}


@pytest.fixture
def sqlite_http(sqlite_service):
    """A client of one store only, for tests of rules, which do not depend on the store."""
    with httpx2.Client(base_url=sqlite_service.url, timeout=30) as client:
        yield client


class SessionClient:
    """A member who plays. Actions are named without their game's prefix, once `game` is set."""

    def __init__(self, client, game=None):
        self.client, self.game = client, game
        self.id, self.call = client.id, client.call

    def send_sheet_request(self, method, character, body=None, **options):
        return self.call(method, f"/session/characters/{character}", body, **options)

    def add_character(self, character, sheet, **fields):
        return expect_ok(self.send_sheet_request("PUT", character, sheet | fields), 201)

    def patch_character(self, character, **fields):
        return expect_ok(self.send_sheet_request("PATCH", character, fields))

    def get_sheet(self, character):
        return expect_ok(self.send_sheet_request("GET", character))

    def get_session(self):
        return expect_ok(self.call("GET", "/session"))

    def send_action(self, action, /, *, hidden=None, key=None, route="/actions", **inputs):
        body = {"action": {"type": action if "." in action else f"{self.game}.{action}", **inputs}}
        return self.call("POST", route, body | ({"visibility": hidden} if hidden else {}), key=key)

    def perform_action(self, action, /, **inputs):
        return expect_ok(self.send_action(action, **inputs), 201)

    def get_action_result(self, action, /, **inputs):
        return self.perform_action(action, **inputs)["result"]

    def get_check_result(self, action, /, **inputs):
        """The result of the action's one check."""
        (made,) = self.get_action_result(action, **inputs)["checks"]
        return made["result"]

    def request_odds(self, action, /, **inputs):
        return self.send_action(action, route="/actions/odds", **inputs)

    def is_refused(self, status, code, action, /, **inputs):
        """The problem, once it is known to have left the room as it was."""
        before = self.client.get_room()
        problem = expect_problem(self.send_action(action, **inputs), status, code)
        assert self.client.get_room() == before
        return problem

    def get_event(self, seq):
        return self.client.get_log()[seq - 1]


def create_session(http, game=None, **settings):
    """The GM and the players Ann and Bo, in a room that takes supplied dice."""
    gm = MemberClient.create_room(http, **{"physical_dice": True} | settings)
    return [SessionClient(client, game) for client in (gm, gm.add_member("Ann"), gm.add_member("Bo"))]


def apply_events(room, events):
    """A client's copy of the room after these events."""
    for event in events:
        room = jsonpatch.apply_patch(room, event["changes"]) | {"cursor": event["cursor"]}
    return room

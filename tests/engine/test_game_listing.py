"""What `GET /v1/games` says of sheets and actions is true."""

import httpx2
import pytest

from dicehall.api.models import get_api_models
from dicehall.registry import GameRegistry
from dicehall.validation.validator import RequestValidator
from tests.support.rooms import expect_ok
from tests.support.session import create_session

REGISTRY = GameRegistry()
EVENT = RequestValidator(get_api_models(REGISTRY).event)
CAST = {
    "worlds-of-legend": ("mira", "ogre"),
    "we-mortal-legends": ("odo", "wren", "wolf"),
    "legion": ("vera", "guard"),
    "wyrdafel": ("ash", "troll"),
    "fallen-empire": ("livia", "cato"),
}
PANIC = [("take-damage", {"character": "odo", "amount": 4, "dice": [6]})]
START_JOURNEY = [("start-journey", {"journey": "to-the-coast", "guide": "odo", "length": 5})]
PENDING_ATTACK = [("attack", {"character": "ash", "target": "troll", "weapon": "sword"})]
SETUP_ACTIONS = {
    "worlds-of-legend.end-turn": [("roll-initiative", {"characters": ["mira"]})],
    "we-mortal-legends.unhide": [("hide", {"character": "odo", "dice": [1]})],
    "we-mortal-legends.release": [("grapple", {"character": "odo", "target": "wolf", "dice": [1]})],
    "we-mortal-legends.save": [
        ("table.set-up", {"saves": [{"name": n, "low": 5, "high": 6} for n in ("doom", "a", "b")]})
    ],
    "we-mortal-legends.console": PANIC,
    "we-mortal-legends.calm": PANIC,
    "we-mortal-legends.travel-leg": START_JOURNEY,
    "we-mortal-legends.update-journey": START_JOURNEY,
    "we-mortal-legends.end-journey": START_JOURNEY,
    "we-mortal-legends.advance": [("award-xp", {"characters": ["odo"], "amount": 1})],
    "we-mortal-legends.end-turn": [("track-turns", {"characters": ["odo"]})],
    "wyrdafel.react": PENDING_ATTACK,
    "wyrdafel.decline": PENDING_ATTACK,
    "table.remove-counter": [("set-counter", {"counter": "Alarm"})],
    "table.end-turn": [("roll-initiative", {"characters": ["kit"]})],
    "table.undo": [("advance-clock", {"hours": 1})] * 8,
}


@pytest.fixture(scope="module")
def games(sqlite_service):
    return {game["id"]: game for game in expect_ok(httpx2.get(f"{sqlite_service.url}/v1/games"))["games"]}


@pytest.mark.parametrize("name", REGISTRY.actions)
def test_action_example_succeeds_for_permitted_role_only(sqlite_http, games, name):
    game = games[REGISTRY.get_game(REGISTRY.actions[name]).id]
    listing = next(action for action in game["actions"] if action["type"] == name)
    gm, ann, _ = create_session(sqlite_http, game["id"])
    for character in CAST.get(game["id"], ()):
        ann.add_character(
            character, game["sheet"]["example"], **{"luck": None} if name.endswith(".luck") else {}
        )
    if game["id"] == "table":
        ann.add_character("kit", games["custom"]["sheet"]["example"])
    for action, inputs in SETUP_ACTIONS.get(name, ()):
        gm.perform_action(action, **inputs)
    if name == "worlds-of-legend.roll-initiative":
        gm.perform_action("set-mode", mode="encounter")

    if listing["gm_only"]:
        ann.is_refused(403, "gm-only", name, **listing["example"])
    event = (gm if listing["gm_only"] else ann).perform_action(name, **listing["example"])

    assert EVENT.validate_python(event).model_dump(mode="json", exclude_unset=True).keys() == event.keys()


def test_every_input_has_a_title_and_a_description(games):
    schemas = [
        item["schema"] for game in games.values() for item in (*game["actions"], game["sheet"]) if item
    ]
    models = [model for schema in schemas for model in (schema, *schema.get("$defs", {}).values())]
    bare = {
        (model["title"], name)
        for model in models
        for name, field in model.get("properties", {}).items()
        if "const" not in field and not {"title", "description"} <= field.keys()
    }
    assert bare == set()

"""Checks whose inputs name a character's variables."""

import pytest

from dicehall.fairness.verifier import verify_export
from dicehall.registry import GameRegistry
from tests.support.rooms import expect_ok, expect_problem
from tests.support.session import ASH, KIT, MIRA, create_session

TASK = {"type": "legion.task", "attribute": "@hp", "skills": ["@dex", 1], "modifier": "@str * 2"}
BOUND_TASK = {"type": "legion.task", "attribute": 7, "skills": [3, 1], "modifier": -2}
DEFINITION = {
    "name": "Strike",
    "inputs": [{"name": "stat"}, {"name": "weapon", "type": "expression"}],
    "steps": [{"name": "total", "expression": "@weapon + @stat"}],
    "outcomes": [{"id": "done"}],
}


def create_members(http):
    gm, ann, bo = create_session(http)
    for character_id, sheet in {"kit": KIT, "mira": MIRA, "ash": ASH}.items():
        ann.add_character(character_id, sheet)
    return gm, ann, bo


def roll_check(member, check, character="kit", route="/rolls"):
    return member.call("POST", route, {"check": check, "character": character})


@pytest.mark.parametrize("field", ["check", "template"])
def test_roll_logs_the_values_and_verifies(http, field):
    gm, ann, _ = create_members(http)
    event = expect_ok(ann.call("POST", "/rolls", {field: TASK, "character": "kit"}), 201)
    assert (event["request"], event["result"]["target"]) == (BOUND_TASK, 9)
    expect_ok(gm.call("POST", "/seeds"), 201)
    assert verify_export(expect_ok(ann.call("GET", "/export")), GameRegistry()).rolls.total() == 1


def test_odds_equal_those_of_the_values(sqlite_http):
    _, ann, _ = create_members(sqlite_http)
    odds = [expect_ok(roll_check(ann, check, route="/rolls/odds")) for check in (TASK, BOUND_TASK)]
    assert odds[0] == odds[1]


def test_saved_roll_reads_the_sheet_each_time_and_takes_overrides(http):
    _, ann, _ = create_members(http)
    assert ann.call("PUT", "/saved-rolls/mine/task", {"check": TASK, "character": "kit"}).is_success
    saved = ann.client.get_room()["saved_rolls"]["mine"]["task"]
    assert (saved["template"], "check" in saved) == (TASK, False)
    ann.perform_action("table.adjust-counter", character="kit", counter="hp", by=-3)
    for body, target in [({}, 6), ({"variables": {"dex": 13}}, 16)]:
        assert (
            expect_ok(ann.call("POST", "/rolls", {"saved": "task"} | body), 201)["result"]["target"] == target
        )


def test_definition_takes_numbers_and_expressions_from_the_sheet(sqlite_http):
    _, ann, _ = create_members(sqlite_http)
    inputs = {"stat": "@dex", "weapon": "@sword"}
    check = {"type": "custom.check", "definition": DEFINITION, "inputs": inputs, "dice": [5]}
    assert expect_ok(roll_check(ann, check), 201)["result"]["values"] == {"total": 5 - 1 + 3}


@pytest.mark.parametrize(
    ("character", "check", "field", "value"),
    [
        (
            "mira",
            {
                "type": "worlds-of-legend.damage",
                "expression": "1d6+@intellect+@mdv",
                "attribute_die": "@will",
                "dice": [2],
            },
            "total",
            20,
        ),
        (
            "ash",
            {
                "type": "wyrdafel.attack",
                "kind": "melee",
                "stats": {"strength": "@strength"},
                "damage": "1d6+@agility",
                "dice": [50, 2],
            },
            "damage",
            7,
        ),
    ],
)
def test_game_damage_uses_sheet_variables(sqlite_http, character, check, field, value):
    _, ann, _ = create_members(sqlite_http)
    assert expect_ok(roll_check(ann, check, character), 201)["result"][field] == value


def test_text_input_with_an_at_sign_is_unchanged(sqlite_http):
    _, ann, _ = create_members(sqlite_http)
    check = {"type": "legion.conflict", "entrants": [{"name": "@hp", "attribute": "@hp"}, {"attribute": 1}]}
    assert expect_ok(roll_check(ann, check), 201)["request"]["entrants"][0] == {"name": "@hp", "attribute": 7}


@pytest.mark.parametrize(
    ("attribute", "character", "code"),
    [
        ("@dexx", "kit", "unknown-variable"),
        ("@dex", None, "unknown-variable"),
        ("@sword", "kit", "invalid-request"),
        ("@str", "kit", "invalid-request"),
    ],
)
def test_invalid_variable_is_rejected_with_its_input(sqlite_http, attribute, character, code):
    _, ann, _ = create_members(sqlite_http)
    problem = expect_problem(
        roll_check(ann, {"type": "legion.task", "attribute": attribute}, character), 422, code
    )
    assert problem["errors"][0]["pointer"] == "/check/attribute"


def test_secret_sheet_and_spent_luck_cannot_be_read(sqlite_http):
    gm, ann, _ = create_members(sqlite_http)
    gm.add_character("ogre", KIT, kind="npc")
    expect_problem(roll_check(ann, TASK, "ogre"), 403, "concealed")
    assert "request" not in ann.get_event(expect_ok(roll_check(gm, TASK, "ogre"), 201)["seq"])
    gm.patch_character("mira", luck_available=False)
    expect_problem(roll_check(ann, {"type": "legion.task", "attribute": "@luck"}, "mira"), 409, "luck-spent")


def test_pack_check_takes_a_modifier_and_damage_from_the_sheet(sqlite_http):
    _, ann, _ = create_members(sqlite_http)
    check = {
        "type": "srd5.attack",
        "modifier": "@dex",
        "armor_class": 13,
        "damage": "@sword",
        "dice": [10, 5],
    }
    event = expect_ok(roll_check(ann, check), 201)
    assert (event["request"]["modifier"], event["result"]["outcome"]) == (3, "hit")
    assert event["result"]["values"]["damage_dealt"] == 4

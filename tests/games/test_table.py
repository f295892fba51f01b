"""The `custom` sheet, counters and initiative."""

import json

import pytest

from dicehall.fairness.report import SheetStatus
from dicehall.fairness.verifier import verify_export
from dicehall.registry import GameRegistry
from tests.support.rooms import expect_ok, expect_problem
from tests.support.session import KIT, MIRA, VERA, create_session


@pytest.fixture
def members(http):
    gm, ann, bo = create_session(http, "table")
    ann.add_character("kit", KIT)
    return gm, ann, bo


def test_stats_expressions_and_counters_are_variables(members):
    check = {"type": "dice.roll", "expression": "@sword + @dex + @hp + @hp.maximum", "dice": [5]}
    event = expect_ok(members[1].call("POST", "/rolls", {"check": check, "character": "kit"}), 201)
    assert event["result"]["total"] == 5 - 1 + 3 + 7 + 10


@pytest.mark.parametrize(
    ("fields", "code", "pointer"),
    [
        ({"stats": {"str": 1, "HP": 1}}, "building-rule", "/counters/hp"),
        ({"counters": {"hp": {"value": 11, "maximum": 10}}}, "building-rule", "/counters/hp/value"),
        ({"counters": {"hp": {"value": 0, "maximum": -1}}}, "building-rule", "/counters/hp/maximum"),
        ({"counters": {"hp": "+1"}}, "invalid-request", "/counters/hp/value"),
        ({"expressions": {"axe": "1d8 + @strr"}}, "unknown-variable", "/expressions/axe"),
        ({"expressions": {"a": "@b", "b": "@a"}}, "endless", "/expressions/a"),
        ({"expressions": {"axe": "1d8 +"}}, "syntax", "/expressions/axe"),
    ],
)
def test_invalid_sheet_is_rejected_with_its_field(sqlite_http, fields, code, pointer):
    gm, _, _ = create_session(sqlite_http)
    assert (
        expect_problem(gm.send_sheet_request("PUT", "kit", KIT | fields), 422, code)["errors"][0]["pointer"]
        == pointer
    )


def test_room_whose_game_has_no_sheet_defaults_to_custom(sqlite_http):
    gm, _, _ = create_session(sqlite_http)
    expect_ok(gm.call("PATCH", "", {"game": "dice"}))
    assert gm.add_character("kit", {"name": "Kit"})["game"] == "custom"


def test_adjustment_stops_at_bounds_and_is_safe_to_retry(members):
    _, ann, bo = members
    for _ in range(2):
        reply = ann.send_action("adjust-counter", character="kit", counter="HP", by=-3, key="k" * 16)
        assert reply.json()["result"]["value"] == 4
    assert ann.get_action_result("adjust-counter", character="kit", counter="hp", by=99)["value"] == 10
    assert ann.get_action_result("adjust-counter", character="kit", counter="hp", by=-99)["value"] == 0
    bo.is_refused(403, "not-yours", "adjust-counter", character="kit", counter="hp", by=1)
    ann.is_refused(422, "not-on-sheet", "adjust-counter", character="kit", counter="mana", by=1)


def test_edit_keeps_omitted_counters_and_clamps_to_a_lower_maximum(members):
    _, ann, _ = members
    assert expect_ok(ann.send_sheet_request("PUT", "kit", {"name": "Kit"}))["counters"]["hp"]["value"] == 7
    assert ann.patch_character("kit", counters={"hp": {"maximum": 5}})["counters"]["hp"]["value"] == 5


def test_new_day_resets_daily_counters_and_undo_restores_them(members):
    gm, ann, _ = members
    gm.perform_action("set-counter", counter="Noise", value=3, resets="daily")
    ann.perform_action("adjust-counter", character="kit", counter="slots", by=-2)

    def get_values():
        counters = gm.get_sheet("kit")["counters"] | gm.get_session()["counters"]
        return [counters[name]["value"] for name in ("hp", "slots", "Noise")]

    gm.perform_action("advance-clock", hours=15)
    assert get_values() == [7, 0, 3]
    event = gm.perform_action("advance-clock", hours=1)
    assert get_values() == [7, 2, 0]
    gm.perform_action("undo", seq=event["seq"])
    assert get_values() == [7, 0, 3]


def test_hidden_counter_is_indistinguishable_from_an_absent_one(members):
    gm, ann, _ = members
    absent = ann.send_action("adjust-counter", counter="Ambush", by=1).json()
    gm.perform_action(
        "set-counter", counter="Ambush", maximum=4, visibility="hidden", players_may_adjust=True
    )
    assert gm.get_action_result("adjust-counter", counter="ambush", by=9)["value"] == 4
    assert ann.send_action("adjust-counter", counter="Ambush", by=1).json() == absent
    assert "ambush" not in json.dumps([ann.client.get_log(), ann.client.get_room()]).lower()

    gm.perform_action("set-counter", counter="Ambush", visibility="open")
    assert ann.get_action_result("adjust-counter", counter="Ambush", by=-1)["value"] == 3
    gm.perform_action("set-counter", counter="Ambush", players_may_adjust=False)
    ann.is_refused(403, "gm-only", "adjust-counter", counter="Ambush", by=1)
    gm.perform_action("remove-counter", counter="Ambush")
    assert ann.get_session()["counters"] == {}


def test_adjustment_of_name_only_character_conceals_the_counter(members):
    gm, ann, _ = members
    gm.add_character("ogre", KIT, name="Ogre", kind="npc", counters={"rage": 41})
    seen = ann.get_event(gm.perform_action("adjust-counter", character="ogre", counter="rage", by=2)["seq"])
    assert (seen["result"]["summary"], seen["changes"]) == ("A counter of Ogre is adjusted", [])


def test_initiative_orders_sheets_of_any_game_and_counts_rounds(members):
    gm, ann, bo = members
    ann.patch_character("kit", expressions={"initiative": "1d20 + @dex"})
    bo.add_character("mira", MIRA)
    bo.add_character("vera", VERA)
    ann.perform_action("roll-initiative", characters=["kit"], dice=[5])
    ann.is_refused(409, "already-rolled", "roll-initiative", characters=["kit"])
    result = bo.get_action_result("roll-initiative", characters=["mira", "vera"], dice=[7, 9])
    assert [die["sides"] for die in result["dice"]] == [8, 20]
    assert gm.get_session()["initiative"]["initiative"] == {"kit": 8, "mira": 7, "vera": 9}
    assert ann.get_session()["initiative"]["order"] == ["vera", "kit", "mira"]

    ann.is_refused(403, "not-yours", "end-turn")
    gm.is_refused(409, "not-their-turn", "end-turn", character="kit")
    summaries = [member.get_action_result("end-turn")["summary"] for member in (bo, ann, bo)]
    assert summaries[-1] == "Round 2, and it is Vera's turn"
    gm.perform_action("end-initiative", characters=["vera"])
    assert ann.get_session()["initiative"]["turn"] == "kit"
    gm.perform_action("roll-initiative", characters=["kit"], expression="12", lowest_first=True)
    assert ann.get_session()["initiative"]["order"] == ["mira", "kit"]
    gm.perform_action("end-initiative")
    gm.is_refused(409, "no-encounter", "end-turn")


def test_hidden_character_joins_the_order_only_when_unhidden(members):
    gm, ann, _ = members
    gm.add_character("lurker", KIT, name="Lurker", kind="npc", visibility="hidden")
    before = ann.get_session()
    gm.perform_action("roll-initiative", characters=["lurker"], dice=[20])
    assert ann.get_session() == before
    ann.perform_action("roll-initiative", characters=["kit"], dice=[5])
    assert "lurker" not in json.dumps([ann.client.get_log(), ann.client.get_room()]).lower()
    gm.patch_character("lurker", visibility="name_only")
    assert ann.get_session()["initiative"]["order"] == ["lurker", "kit"]
    assert gm.send_sheet_request("DELETE", "lurker").status_code == 204
    assert gm.get_session()["initiative"]["initiative"] == {"kit": 5}


def test_export_verifies_counters_and_initiative_against_sheets(members):
    gm, ann, _ = members
    gm.perform_action("set-counter", counter="Noise", value=3, resets="daily")
    ann.perform_action("adjust-counter", character="kit", counter="slots", by=-1)
    ann.perform_action("roll-initiative", characters=["kit"], expression="@sword")
    ann.perform_action("end-turn")
    gm.perform_action("advance-clock", days=1)
    expect_ok(gm.call("POST", "/seeds"), 201)
    for member in (gm, ann):
        report = verify_export(expect_ok(member.call("GET", "/export")), GameRegistry())
        assert report.sheet_statuses[SheetStatus.MATCHED] == 5


def test_initiative_over_the_dice_limit_is_refused_before_any_roll(sqlite_http):
    gm, *_ = create_session(sqlite_http, "table")
    for character_id in "abc":
        gm.add_character(character_id, KIT)
    gm.is_refused(422, "limit", "roll-initiative", characters=list("abc"), expression="900d6")


def test_initiative_cannot_add_luck_that_is_spent(members):
    _, _, bo = members
    bo.add_character("mira", MIRA)
    action = {"type": "worlds-of-legend.act", "character": "mira", "attribute": "intellect", "add_luck": True}
    expect_ok(bo.client.call("POST", "/actions", {"action": action}), 201)
    bo.is_refused(409, "luck-spent", "roll-initiative", characters=["mira"], expression="1d20 + @luck")
    bo.perform_action("roll-initiative", characters=["mira"], expression="1d20 + @intellect")


def test_request_or_shared_roll_cannot_publish_the_name_of_a_hidden_counter(members):
    gm, ann, _ = members
    gm.perform_action("set-counter", counter="Traitor strikes", maximum=4, visibility="hidden")
    body = {"action": {"type": "table.adjust-counter", "counter": "traitor strikes", "by": 1}}
    expect_problem(
        gm.client.call("POST", "/roll-requests", body | {"to": [ann.client.id]}), 409, "mixed-secrecy"
    )
    expect_problem(gm.client.call("PUT", "/saved-rolls/room/tick", body), 409, "mixed-secrecy")
    gm.perform_action("set-counter", counter="Traitor strikes", visibility="open")
    expect_ok(gm.client.call("PUT", "/saved-rolls/room/tick", body))

"""Plain rolls that name a character, and the odds of what a room would roll."""

import pytest

from tests.support.rooms import expect_ok, expect_problem
from tests.support.session import ASH, LIVIA, MIRA, ODO, VERA, create_session


def build_notation_check(expression, **fields):
    return {"type": "dice.roll", "expression": expression, **fields}


@pytest.mark.parametrize(
    ("sheet", "expression", "total"),
    [
        (MIRA | {"perks": {"Keen eye": 2}}, "@intellect + @Mechanics + @luck + @keen_eye", 19),
        (ODO, "@savvy + @armor_class + @hit_points", 21),
        (VERA, "@agility + @firearms", 8),
        (ASH, "10 * @perception", 40),
        (LIVIA, "(@mental + @stealth)d1", 5),
    ],
)
def test_notation_uses_the_numbers_of_a_sheet(sqlite_http, sheet, expression, total):
    _, ann, _ = create_session(sqlite_http)
    ann.add_character("hero", sheet)
    event = ann.client.roll(build_notation_check(expression), character="hero")
    assert (event["result"]["total"], event["character"]) == (total, "hero")


def test_a_saved_roll_reads_the_sheet_as_it_is_when_rolled(http):
    _, ann, _ = create_session(http)
    ann.add_character("odo", ODO)
    ann.add_character("wren", ODO, attributes={"savvy": 3})
    saved = {"check": build_notation_check("@savvy + @bonus", variables={"bonus": 100}), "character": "odo"}
    expect_ok(ann.call("PUT", "/saved-rolls/mine/wits", saved))
    ann.patch_character("odo", attributes={"savvy": 14})
    events = [
        expect_ok(ann.call("POST", "/rolls", {"saved": "wits"} | who), 201)
        for who in ({}, {"character": "wren"})
    ]
    assert [event["request"]["variables"] for event in events] == [
        {"savvy": n, "bonus": 100} for n in (14, 3)
    ]
    slip = ann.call("POST", "/rolls", {"check": build_notation_check("@savy"), "character": "odo"})
    assert "@savvy" in expect_problem(slip, 422, "unknown-variable")["detail"]


def test_a_roll_is_as_secret_as_its_character(sqlite_http):
    gm, ann, _ = create_session(sqlite_http)
    gm.add_character("foe", ODO, kind="npc")
    body = {"check": build_notation_check("1d1 + @savvy >= 10"), "character": "foe"}
    for path in ("/rolls", "/rolls/odds"):
        expect_problem(ann.call("POST", path, body), 403, "concealed")
    full_event = expect_ok(gm.call("POST", "/rolls", body), 201)
    visible = ann.get_event(full_event["seq"])
    assert visible["outcome"] == {"type": "dice.roll", "outcome": "success", "success": True}
    assert ("salt" in full_event["proof"], visible.keys() & {"request", "result", "proof"}) == (True, set())


def test_the_odds_of_an_action_apply_the_sheet_and_change_nothing(http):
    gm, ann, bo = create_session(http, "we-mortal-legends", house_rules={"ties_succeed": True})
    ann.add_character("odo", ODO, panicked=True, tools=[{"name": "Anvil", "slots": 30}])
    ann.add_character("mira", MIRA)
    before = gm.client.get_room()

    assert expect_ok(bo.request_odds("dodge", character="odo"))["success"]["fraction"] == "1/4"
    assert (
        expect_ok(ann.request_odds("take-damage", character="odo", amount=4))["success"]["fraction"] == "0/1"
    )
    lucky = ann.request_odds(
        "worlds-of-legend.act", character="mira", skill="mechanics", add_luck=True, difficulty=20
    )
    alone = {"attribute_die": 10, "training": "trained", "luck": 3, "add_luck": True, "difficulty": 20}
    assert expect_ok(lucky) == expect_ok(http.post("/v1/worlds-of-legend/action/odds", json=alone))
    expect_problem(ann.request_odds("take-damage", character="odo", amount=1), 422, "no-odds")
    expect_problem(ann.request_odds("patch-up", characters=["odo"]), 422, "no-odds")
    expect_problem(ann.request_odds("travel-leg", journey="road"), 403, "gm-only")
    assert gm.client.get_room() == before


def test_the_odds_of_a_roll_apply_house_rules_and_variables(http):
    gm, ann, _ = create_session(http, house_rules={"ties_succeed": True})
    ann.add_character("odo", ODO)

    def get_probability(**body):
        return expect_ok(ann.call("POST", "/rolls/odds", body))["success"]["fraction"]

    assert get_probability(check={"type": "we-mortal-legends.check", "attribute": 10}) == "1/2"
    expect_ok(
        ann.call(
            "PUT",
            "/saved-rolls/mine/wits",
            {"check": build_notation_check("1d20 <= @savvy"), "character": "odo"},
        )
    )
    assert get_probability(saved="wits") == "3/5"
    expect_ok(gm.call("DELETE", f"/members/{ann.id}"))
    expect_problem(ann.call("POST", "/rolls/odds", {"saved": "wits"}), 401, "bad-token")

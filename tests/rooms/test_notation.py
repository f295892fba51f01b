"""Macros in rooms: implied visibility, saved macros, and the variables that are logged."""

import pytest

from dicehall.fairness.report import ProofStatus
from tests.support.exports import fetch_export, reveal_seed, verify_in_python
from tests.support.rooms import expect_ok, expect_problem, generate_key
from tests.support.session import MIRA, create_session


def create_check(expression, **inputs):
    return {"type": "dice.roll", "expression": expression} | inputs


@pytest.mark.parametrize(
    ("check", "stated", "expected"),
    [
        (create_check("/gmroll 1d20"), {}, "gm"),
        (create_check("/gmroll 1d20"), {"visibility": "blind"}, "blind"),
        (create_check("[[/br 1d20]]", dialect="foundry"), {}, "blind"),
        (create_check("@{to} 1d20", dialect="roll20", variables={"to": "/gr"}), {}, "gm"),
        (create_check("/sr 1d20"), {}, "self"),
    ],
)
def test_command_hides_roll_from_other_players(gm, check, stated, expected):
    roller, other = gm.add_member("Ann"), gm.add_member("Bo")
    assert roller.roll(check, **stated)["visibility"] == expected
    assert "result" not in other.get_log()[-1]


@pytest.mark.parametrize(("command", "stated"), [("/gmroll", "public"), ("/br", "gm"), ("/br", "self")])
def test_visibility_wider_than_command_is_rejected(gm, command, stated):
    body = {"check": create_check(f"{command} 1d20"), "visibility": stated}
    for method, path in (("POST", "/rolls"), ("PUT", "/saved-rolls/mine/sneak")):
        expect_problem(gm.call(method, path, body), 422, "visibility-conflict")


def test_saved_macro_takes_answers_and_stays_hidden(gm):
    check = create_check("/gmroll 0d6+@{base}+?{Bonus}", dialect="roll20", variables={"base": 10})
    assert gm.call("PUT", "/saved-rolls/mine/sneak", {"check": check}).is_success
    problem = expect_problem(gm.call("POST", "/rolls", {"saved": "sneak"}), 422, "unknown-variable")
    body = {"saved": "sneak", "variables": {problem["queries"][0]["variable"]: 3}}
    event = expect_ok(gm.call("POST", "/rolls", body), 201)
    assert (event["visibility"], event["result"]["total"]) == ("gm", 13)
    expect_problem(gm.call("POST", "/rolls", body | {"visibility": "public"}), 422, "visibility-conflict")


def test_sheet_supplies_attributes_but_not_answers(http):
    gm, *_ = create_session(http)
    gm.add_character("mira", MIRA)
    event = gm.client.roll(create_check("@{will}+?{Intellect|1}", dialect="roll20"), character="mira")
    assert (event["result"]["total"], event["request"]["variables"]) == (9, {"will": 8})


def test_log_has_only_used_variables_and_verifies(gm):
    variables = {"die": "d@{size}", "size": 8, "Mod": "+2", "Times?": 2, "unused": "x" * 900}
    event = gm.roll(
        create_check("?{Times?}@{die}@{mod}", dialect="roll20", variables=variables), generate_key()
    )
    assert event["request"]["variables"] == {"die": "d@{size}", "size": 8, "mod": "+2", "times?": 2}
    gm.roll(
        create_check(
            "2x @sword >= 4; 3d6u", variables={"sword": "1d8+@{thieves' tools}", "Thieves\u2019 Tools": 1}
        ),
        generate_key(),
    )
    reveal_seed(gm)
    assert list(verify_in_python(fetch_export(gm)).rolls.items()) == [(ProofStatus.PROVEN, 2)]

"""No roll is refused for how its dice fell, and none that is taken can spoil an export."""

import pytest

from tests.support.exports import fetch_export, verify_in_python
from tests.support.rooms import expect_ok, expect_problem
from tests.support.session import MIRA, create_session

# Only a 20 would reach the log, however many tries it took.
ALWAYS_TWENTY = "20/floor(1d20/20)"
ATTACK = {"type": "wyrdafel.attack", "kind": "melee", "stats": {"strength": 1}}


def build_notation_check(expression, **fields):
    return {"type": "dice.roll", "expression": expression} | fields


@pytest.mark.parametrize(
    ("check", "field"),
    [
        (build_notation_check(ALWAYS_TWENTY), "expression"),
        (build_notation_check("1d6/(1d100-@n)", variables={"n": 1}), "expression"),
        ({"type": "worlds-of-legend.damage", "expression": "6/(1d100-1)", "attribute_die": 6}, "expression"),
        (ATTACK | {"damage": "6/(1d100-1)"}, "damage"),
    ],
)
def test_a_roll_that_could_fail_part_way_is_refused_before_its_dice(gm, check, field):
    for method, path in (("POST", "/rolls"), ("PUT", "/saved-rolls/mine/trick")):
        problem = expect_problem(gm.call(method, path, {"check": check}), 422, "can-fail")
        assert problem["errors"][0]["pointer"] == f"/check/{field}"


@pytest.mark.parametrize("damage", ["999d6", "600d6+600d6", "500d6ro<=6"])
def test_an_attack_with_too_many_damage_dice_is_refused_even_if_it_would_miss(http, damage):
    miss = ATTACK | {"reaction": {"kind": "dodge", "stats": {"agility": 100}}}
    problem = expect_problem(http.post("/v1/wyrdafel/attack", json=miss | {"damage": damage}), 422, "limit")
    assert problem["errors"][0]["pointer"] == "/damage"


def test_an_attack_may_draw_every_die_that_a_check_is_allowed(gm):
    hit = ATTACK | {"reaction": {"kind": "dodge", "stats": {"agility": -100}}, "damage": "998d6"}
    assert len(gm.roll(hit)["result"]["dice"]) == 1_000


def test_the_values_of_variables_and_supplied_dice_decide_whether_it_could(http):
    gm, *_ = create_session(http)
    gm.add_character("mira", MIRA)
    assert (
        gm.client.roll(build_notation_check("(@will)d6! / @level"), character="mira")["result"]["total"] >= 8
    )
    expect_problem(
        gm.call("POST", "/rolls", {"check": build_notation_check("6/(1d6-@level)"), "character": "mira"}),
        422,
        "can-fail",
    )
    assert gm.client.roll(build_notation_check(ALWAYS_TWENTY, dice=[20]))["result"]["total"] == 20
    assert gm.call("PUT", "/saved-rolls/mine/pool", {"check": build_notation_check("(@will)d6!")}).is_success


@pytest.mark.parametrize(
    "variables",
    [
        {"@@n": 1},
        {"\N{ARABIC LIGATURE SALLALLAHOU ALAYHE WASALLAM}" * 20: 1},
        {f"n{n}": n for n in range(500)},
    ],
    ids=["changes when read again", "grows too long", "too many with the sheet's"],
)
def test_unused_variables_that_a_verifier_could_not_read_back_are_not_logged(http, variables):
    gm, *_ = create_session(http)
    gm.add_character("mira", MIRA)
    body = {"check": build_notation_check("1d6+@will", variables=variables), "character": "mira"}
    response = gm.call("POST", "/rolls", body)
    is_logged = response.status_code != 422
    assert not is_logged or expect_ok(response, 201)["request"]["variables"] == {"will": 8}
    gm.client.roll(build_notation_check("1d6+@will+@n", variables={"@N": 1}), character="mira")
    assert verify_in_python(fetch_export(gm)).rolls.total() == 1 + is_logged

import pytest

from tests.support.rooms import expect_ok
from tests.support.session import LIVIA, create_session


@pytest.fixture
def members(sqlite_http):
    gm, ann, bo = create_session(sqlite_http, "fallen-empire")
    ann.add_character("livia", LIVIA)
    bo.add_character("cato", LIVIA, name="Cato", max_stress=3)
    return gm, ann, bo


def get_stress(gm):
    return [gm.get_sheet(name)["stress"] for name in ("livia", "cato")]


@pytest.mark.parametrize(
    ("inputs", "pool"),
    [
        ({"ability": "mental"}, 3),
        ({"detail": "Wits"}, 4),
        ({"ability": "mental", "detail": "stealth"}, 5),
        ({"ability": "physical", "push": True, "modifier": -1}, 2),
        ({"path": "fire"}, 1),
    ],
)
def test_the_sheet_gives_the_pool(members, inputs, pool):
    assert members[1].get_check_result("act", character="livia", **inputs)["pool"] == pool


def test_a_path_adds_a_die_only_by_house_rule(members):
    gm, ann, _ = members
    expect_ok(gm.call("PATCH", body={"house_rules": {"path_grants_die": True, "ties_succeed": True}}))
    (made,) = ann.get_action_result("act", character="livia", path="fire")["checks"]
    assert (made["result"]["pool"], made["request"]["house_rules"]) == (2, {"path_grants_die": True})


@pytest.mark.parametrize(
    ("inputs", "code"),
    [
        ({"ability": "physical", "detail": "wits"}, "not-on-sheet"),
        ({"path": "frost"}, "not-on-sheet"),
        ({"ability": "magical", "detail": "wits"}, "building-rule"),
        ({"ability": "social", "path": "fire"}, "building-rule"),
        ({"ability": "social", "assisted_by": "livia"}, "invalid-request"),
        ({}, "invalid-request"),
    ],
)
def test_roll_unsupported_by_sheet_is_rejected(members, inputs, code):
    members[1].is_refused(422, code, "act", character="livia", push=True, **inputs)


def test_another_players_help_is_taken_only_when_offered(members):
    gm, ann, bo = members
    helped = {"character": "livia", "ability": "social", "assisted_by": "cato"}
    ann.is_refused(403, "not-yours", "act", **helped)
    bo.perform_action("assist", character="cato", target="livia")
    assert (ann.get_check_result("act", **helped, push=True)["pool"], get_stress(gm)) == (3, [2, 1])
    ann.is_refused(403, "not-yours", "act", **helped)
    gm.perform_action("act", **helped)
    assert get_stress(gm) == [2, 2]


def test_stress_is_clamped_to_its_track(members):
    gm, _, bo = members
    resist = {"character": "cato", "ability": "physical"}
    assert (bo.get_action_result("resist", **resist, dice=[6, 6])["stress_full"], get_stress(gm)) == (
        [],
        [0, 0],
    )
    assert (bo.get_action_result("resist", **resist, dice=[1, 1])["stress_full"], get_stress(gm)) == (
        ["cato"],
        [0, 3],
    )
    assert bo.get_sheet("cato")["stress_full"]
    bo.perform_action("resist", **resist, dice=[6, 6])
    assert get_stress(gm) == [0, 2]
    bo.is_refused(422, "building-rule", "set-stress", character="cato", stress=4)
    assert bo.patch_character("cato", max_stress=1)["stress"] == 1


def test_the_leader_pays_for_each_failure(members):
    gm, ann, _ = members
    members = [{"character": name, "ability": "social"} for name in ("cato", "livia")]
    ann.is_refused(403, "not-yours", "group", members=members)
    ann.is_refused(
        403, "not-yours", "group", members=[members[0] | {"push": True}, members[1]], leader="livia"
    )
    assert not ann.get_action_result("group", members=members, leader="livia", dice=[3, 1])["success"]
    assert get_stress(gm) == [2, 0]

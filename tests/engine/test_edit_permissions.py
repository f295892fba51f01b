"""A player cannot escape the consequences of play by editing or deleting a sheet."""

import pytest

from tests.support.rooms import expect_ok, expect_problem
from tests.support.session import ASH, LIVIA, MIRA, ODO, VERA, create_session

WOL, WML = "worlds-of-legend", "we-mortal-legends"


def test_player_deletes_character_only_until_it_is_in_play(http):
    gm, ann, bo = create_session(http, "wyrdafel")
    for character_id in ("unplayed", "actor", "target", "edited"):
        ann.add_character(character_id, ASH)
    ann.patch_character("unplayed", name="Typo")
    gm.perform_action(
        "table.undo",
        seq=ann.perform_action("attack", character="actor", target="target", weapon="sword")["seq"],
    )
    gm.patch_character("edited", shield=True)
    bo.add_character("given", ASH)
    gm.patch_character("given", owner=ann.id)

    expect_ok(ann.send_sheet_request("GET", "unplayed"))
    assert ann.send_sheet_request("DELETE", "unplayed").status_code == 204
    for character_id in ("actor", "target", "edited", "given"):
        expect_problem(ann.send_sheet_request("DELETE", character_id), 403, "gm-only")
        assert gm.send_sheet_request("DELETE", character_id).status_code == 204


@pytest.mark.parametrize(
    ("sheet", "patch", "pointer"),
    [
        (MIRA, {"luck": 7}, "/luck"),
        (MIRA, {"luck": None}, "/luck"),
        (MIRA, {"xp": 1}, "/xp"),
        (ODO, {"xp": 1}, "/xp"),
        (ODO, {"features": [{"entry": 99}]}, "/features"),
        (ODO | {"kind": "npc"}, {"attributes": {"savvy": 19}}, "/attributes/savvy"),
        (VERA, {"pips": {"aim": 1}}, "/pips"),
    ],
)
def test_earned_value_is_editable_by_gm_only(sqlite_http, sheet, patch, pointer):
    gm, ann, _ = create_session(sqlite_http)
    ann.add_character("hero", sheet)
    assert (
        expect_problem(ann.send_sheet_request("PATCH", "hero", patch), 403, "gm-only")["errors"][0]["pointer"]
        == pointer
    )
    gm.patch_character("hero", **patch)
    assert ann.patch_character("hero", notes="Still editable.")["notes"] == "Still editable."


def test_player_cannot_create_npc_above_attribute_cap(sqlite_http):
    _, ann, _ = create_session(sqlite_http)
    expect_problem(
        ann.send_sheet_request("PUT", "pet", ODO | {"kind": "npc", "attributes": {"savvy": 99}}),
        403,
        "gm-only",
    )


def test_rolled_hit_points_are_changed_by_gm_only_until_undone(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, WML)
    unrolled = ann.add_character("odo", ODO)
    roll = ann.perform_action("hit-points", character="odo", dice=[1])
    expect_problem(ann.send_sheet_request("PATCH", "odo", {"max_hit_points": 6}), 403, "gm-only")
    expect_problem(ann.send_sheet_request("PUT", "odo", ODO | {"hit_points_rolled": False}), 403, "gm-only")
    ann.is_refused(409, "already-rolled", "hit-points", character="odo")
    gm.perform_action("table.undo", seq=roll["seq"])
    assert ann.get_sheet("odo") == unrolled
    assert ann.patch_character("odo", max_hit_points=7)["max_hit_points"] == 7


@pytest.mark.parametrize(
    "check",
    [
        {"type": f"{WOL}.action", "attribute_die": 6, "luck": 3, "add_luck": True},
        {"type": f"{WOL}.contest", "entrants": [{"attribute_die": 6, "luck": 3, "add_luck": True}] * 2},
        {"type": "dice.roll", "expression": "1d20 + @luck"},
    ],
)
def test_plain_roll_with_character_cannot_apply_spent_luck(sqlite_http, check):
    _, ann, _ = create_session(sqlite_http, WOL)
    ann.add_character("mira", MIRA)
    body = {"check": check, "character": "mira"}
    expect_ok(ann.call("POST", "/rolls", body), 201)
    ann.perform_action("act", character="mira", skill="mechanics", add_luck=True)
    expect_problem(ann.call("POST", "/rolls", body), 409, "luck-spent")


@pytest.mark.parametrize("text", ["+1", " + 1", "\N{FULLWIDTH PLUS SIGN}1", "-0"])
@pytest.mark.parametrize(
    ("sheet", "field"),
    [
        (ODO, "hit_points"),
        (ODO, "max_hit_points"),
        (ODO, "armor_class"),
        (ODO, "xp"),
        (MIRA, "xp"),
        (MIRA, "level"),
        (LIVIA, "stress"),
        (VERA, "pips"),
    ],
)
def test_signed_string_for_running_total_is_rejected(sqlite_http, sheet, field, text):
    def build_patch(value):
        return {field: {"aim": value} if field == "pips" else value}

    gm, *_ = create_session(sqlite_http)
    gm.add_character("hero", sheet)
    assert (
        "without a sign"
        in expect_problem(gm.send_sheet_request("PATCH", "hero", build_patch(text)), 422, "invalid-request")[
            "detail"
        ]
    )
    assert gm.patch_character("hero", **build_patch("1"))[field] == build_patch(1)[field]


def test_null_in_put_keeps_preserved_value(sqlite_http):
    gm, *_ = create_session(sqlite_http)
    gm.add_character("odo", ODO, hit_points=2)
    assert expect_ok(gm.send_sheet_request("PUT", "odo", ODO | {"hit_points": None}))["hit_points"] == 2


def test_edit_event_lists_changed_values_that_viewer_may_see(sqlite_http):
    gm, ann, _ = create_session(sqlite_http)
    gm.add_character("foe", VERA, kind="npc")
    gm.patch_character("foe", name="Spy", skills={"aim": 2, "judo": 1})
    rename = {"path": "/name", "before": "Vera", "after": "Spy"}
    assert ann.client.get_log()[-1]["edits"] == [rename]
    assert gm.client.get_log()[-1]["edits"] == [
        rename,
        {"path": "/skills/aim", "before": 1, "after": 2},
        {"path": "/skills/judo", "before": None, "after": 1},
    ]
    gm.patch_character("foe", visibility="open", skills={"aim": 5})
    assert ann.client.get_log()[-1]["edits"] == [
        {"path": "/visibility", "before": "name_only", "after": "open"}
    ]

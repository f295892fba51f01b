"""Sheets that were stored in format 1, or that come from another room."""

import pytest

from dicehall.engine import ProblemError
from dicehall.engine.state.records import CHARACTERS
from dicehall.registry import GameRegistry
from dicehall.testing import PLAYER, SimulatedSession
from tests.support.random_actions import SHEETS
from tests.support.rooms import expect_ok, expect_problem
from tests.support.session import KIT, MIRA, ODO, VERA, create_session


def create_format_1_session(sheet, *absent_fields, **stored_fields):
    session = SimulatedSession(GameRegistry().games[sheet["game"]])
    session.put_sheet("hero", sheet, PLAYER)
    record = session._records[CHARACTERS, "hero"] | stored_fields
    session._records[CHARACTERS, "hero"] = {
        name: record[name] for name in record if name not in absent_fields
    }
    return session


@pytest.mark.parametrize("game", SHEETS)
def test_sheet_from_another_room_is_stored_without_its_owner(sqlite_http, game):
    exported = create_session(sqlite_http)[1].add_character("hero", SHEETS[game])
    gm, ann, _ = create_session(sqlite_http)
    assert gm.add_character("copy", exported) == exported | {"owner": None}
    assert ann.add_character("hero", exported) == exported | {"owner": ann.id}
    assert expect_ok(gm.send_sheet_request("PUT", "hero", exported))["owner"] == ann.id


def test_names_match_with_straight_or_curly_apostrophes(sqlite_http):
    gm, *_ = create_session(sqlite_http, "table")
    gm.add_character("kit", KIT, stats={"Thieves’ tools": 2}, expressions={}, counters={"Hunter’s mark": 1})  # noqa: RUF001
    assert (
        gm.get_action_result("adjust-counter", character="kit", counter="hunter's mark", by=1)["value"] == 2
    )
    assert list(gm.patch_character("kit", stats={"thieves' tools": 3})["stats"].values()) == [3]
    check = {"type": "dice.roll", "expression": "@thieves'_tools + @hunter’s_mark"}  # noqa: RUF001
    assert (
        expect_ok(gm.call("POST", "/rolls", {"check": check, "character": "kit"}), 201)["result"]["total"]
        == 5
    )
    skills = {"a's": 1, "a’s": 2}  # noqa: RUF001
    expect_problem(gm.send_sheet_request("PUT", "vera", VERA | {"skills": skills}), 422, "invalid-request")


def test_format_1_sheet_with_both_apostrophes_rolls_each_skill():
    skills = {"Thieves' tools": 1, "Thieves’ tools": 2}  # noqa: RUF001
    session = create_format_1_session(VERA, skills=skills)
    for name, level in skills.items():
        run = session.perform_action({"type": "legion.task", "character": "hero", "skills": [name]}, PLAYER)
        assert run.build_fields(PLAYER)["result"]["checks"][0]["result"]["target"] == level


def test_roll_does_not_rewrite_a_sheet_that_lacks_a_newer_field():
    session = create_format_1_session(MIRA, "conditions")
    action = {"type": "worlds-of-legend.act", "character": "hero", "skill": "mechanics"}
    assert session.perform_action(action, PLAYER).writes == {}


def test_format_1_hit_points_are_changed_by_gm_only():
    session = create_format_1_session(ODO, "hit_points_rolled")
    with pytest.raises(ProblemError, match="Only a GM"):
        session.put_sheet("hero", ODO | {"max_hit_points": 60}, PLAYER)
    session.put_sheet("hero", ODO | {"notes": "Limping.", "hit_points_rolled": False}, PLAYER)
    with pytest.raises(ProblemError, match="has rolled hit points"):
        session.perform_action({"type": "we-mortal-legends.hit-points", "character": "hero"}, PLAYER)
    session.put_sheet("hero", ODO | {"max_hit_points": 8})
    assert session.get_view()["characters"]["hero"]["max_hit_points"] == 8

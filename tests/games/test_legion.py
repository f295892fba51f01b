import pytest

from tests.support.rooms import expect_problem
from tests.support.session import VERA, create_session

SHOT = {"character": "vera", "attribute": "Agility", "skills": ["firearms", "aim"]}


@pytest.fixture
def members(sqlite_http):
    gm, ann, bo = create_session(sqlite_http, "legion")
    ann.add_character("vera", VERA)
    bo.add_character("kit", VERA, name="Kit")
    return gm, ann, bo


def test_pips_go_to_the_first_skill_whatever_the_outcome(members):
    _, ann, _ = members
    assert ann.get_check_result("task", **SHOT, dice=[1, 1, 1])["target"] == 9
    assert not ann.get_action_result("task", **SHOT, difficulty=4, dice=[1, 1, 6, 6])["success"]
    assert ann.perform_action("task", **SHOT, tally=False, dice=[1, 1, 1])["changes"] == []
    assert ann.perform_action("task", **SHOT | {"skills": []}, dice=[1, 1, 1])["changes"] == []
    assert ann.get_sheet("vera")["pips"] == {"Firearms": 3}


def test_pips_follow_a_renamed_skill_and_are_dropped_only_explicitly(members):
    _, ann, _ = members
    ann.perform_action("task", **SHOT, dice=[1, 1, 4])
    assert ann.send_sheet_request("PUT", "vera", VERA | {"skills": {"firearms": 4}}).json()["pips"] == {
        "firearms": 1
    }
    assert ann.patch_character("vera", skills={"firearms": None, "guns": 4})["pips"] == {"guns": 1}
    for skills in ({"guns": None}, {"guns": None, "rifles": 5}):
        expect_problem(ann.send_sheet_request("PATCH", "vera", {"skills": skills}), 422, "building-rule")
    moved = ann.patch_character("vera", skills={"guns": None, "rifles": 5}, pips={"guns": None, "rifles": 1})
    assert moved["pips"] == {"rifles": 1}
    assert ann.patch_character("vera", skills={"rifles": None}, pips={"rifles": None})["pips"] == {}


def test_a_conflict_tallies_for_each_entrant(members):
    gm, ann, _ = members
    entrants = [SHOT, SHOT | {"character": "kit", "skills": ["aim"]}]
    assert ann.get_action_result("conflict", entrants=entrants, dice=[2, 2, 2, 1, 1, 5])["winners"] == ["kit"]
    assert [gm.get_sheet(name)["pips"] for name in ("vera", "kit")] == [{}, {"aim": 1}]
    problem = ann.is_refused(
        422, "not-on-sheet", "conflict", entrants=[SHOT, entrants[1] | {"skills": ["judo"]}]
    )
    assert problem["errors"][0]["pointer"] == "/action/entrants/1/skills/0"


@pytest.mark.parametrize(
    ("inputs", "target"),
    [({"attribute": "agility", "second_attribute": "Will"}, 9), ({"skills": ["firearms"]}, 3)],
)
def test_task_rolls_on_two_attributes_or_on_a_skill_alone(sqlite_http, inputs, target):
    gm, *_ = create_session(sqlite_http, "legion")
    gm.add_character("vera", VERA, attributes={"agility": 5, "will": 4})
    assert gm.get_check_result("task", character="vera", **inputs)["target"] == target
    gm.is_refused(422, "invalid-request", "task", character="vera")
    gm.is_refused(422, "invalid-request", "task", character="vera", attribute="will", second_attribute="Will")


def test_internal_conflict_names_the_winning_side(sqlite_http):
    _, ann, _ = create_session(sqlite_http, "legion")
    ann.add_character("vera", VERA, attributes={"greed": 5, "will": 8})
    entrants = [{"character": "vera", "attribute": name, "difficulty": 1} for name in ("greed", "will")]
    result = ann.get_action_result("conflict", entrants=entrants, dice=[3, 3])
    assert result["summary"].startswith("An internal conflict of Vera:")
    assert result["summary"].endswith("Vera's will won")
    assert (result["winners"], result["checks"][0]["result"]["winners"]) == (["vera"], [1])

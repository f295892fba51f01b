import pytest

from tests.support.rooms import expect_ok
from tests.support.session import MIRA, ODO, create_session

SPEND = {"character": "mira", "skill": "mechanics", "add_luck": True}


@pytest.fixture
def members(sqlite_http):
    gm, ann, bo = create_session(sqlite_http, "worlds-of-legend")
    ann.add_character("mira", MIRA, perks={"Steady hands": 2}, proficiencies=["Tinker's tools"])
    bo.add_character("tam", MIRA, name="Tam", initiative_die="d12", initiative_bonus=1)
    gm.add_character("ogre", MIRA, name="Ogre", kind="npc", luck=None)
    return gm, ann, bo


def test_an_action_gives_what_the_stateless_check_gives(sqlite_http, members):
    _, ann, _ = members
    inputs = {"difficulty": 20, "advantage": 1, "dice": [3, 2, 5]}
    (made,) = ann.get_action_result("act", **SPEND, perks=["steady-hands"], modifier=-1, **inputs)["checks"]
    alone = {"attribute_die": 10, "training": "trained", "luck": 3, "add_luck": True, "modifier": 1}
    assert made["result"] == expect_ok(sqlite_http.post("/v1/worlds-of-legend/action", json=alone | inputs))
    assert made["result"]["total"] == 20 + 5 + 4 + 3 + 1


@pytest.mark.parametrize(
    ("inputs", "sides", "bonus"),
    [
        ({"skill": " Mechanics"}, [20, 10], 4),
        ({"skill": "mechanics", "attribute": "dexterity"}, [20, 8], 4),
        ({"skill": "swimming", "attribute": "physique"}, [20, 6], 0),
        ({"attribute": "charisma", "requires": ["tinker's tools"]}, [20, 4], 0),
        ({"attribute": "charisma", "requires": ["Elvish", "Lutes"]}, [20, 20, 4], 0),
    ],
)
def test_the_sheet_gives_the_dice_and_the_bonus(members, inputs, sides, bonus):
    check = members[1].get_check_result("act", character="mira", dice=[2] * len(sides), **inputs)
    assert ([die["sides"] for die in check["dice"]], check["total"]) == (sides, 4 + bonus)


def test_misspelled_name_is_rejected_without_spending_luck(members):
    gm, ann, _ = members
    problem = ann.is_refused(422, "not-on-sheet", "act", **SPEND | {"skill": "mechnics"}, attribute="will")
    assert (problem["errors"][0]["pointer"], "'mechanics'" in problem["detail"]) == ("/action/skill", True)
    ann.is_refused(422, "not-on-sheet", "act", **SPEND, perks=["lucky"])
    ann.is_refused(422, "invalid-request", "act", character="mira")
    needs = ann.is_refused(422, "too-few-dice", "act", **SPEND, dice=[9])["needs"]
    assert (needs["count"], needs["sides"], needs["label"]) == (1, 10, "attribute die")
    ann.is_refused(422, "unused-dice", "act", **SPEND, dice=[9, 9, 9])
    ann.is_refused(404, "no-such-character", "act", **SPEND | {"character": "Mira"})
    gm.is_refused(409, "no-luck", "act", **SPEND | {"character": "ogre"})
    ann.is_refused(409, "already-rolled", "luck", character="mira")
    ann.add_character("odo", ODO)
    ann.is_refused(422, "wrong-game", "act", **SPEND | {"character": "odo"})


@pytest.mark.parametrize(
    ("action", "inputs"),
    [
        ("table.advance-clock", {"minutes": 5}),
        ("we-mortal-legends.patch-up", {"characters": ["odo"]}),
        ("we-mortal-legends.repair-armor", {"characters": ["odo"]}),
        ("we-mortal-legends.rest", {"characters": ["odo"]}),
        ("we-mortal-legends.travel-leg", {"journey": "road"}),
    ],
)
def test_luck_returns_with_the_day_whatever_moved_the_clock(members, action, inputs):
    gm, ann, _ = members
    gm.add_character("odo", ODO)
    gm.perform_action("we-mortal-legends.start-journey", journey="road", guide="odo", length=3)
    ann.perform_action("act", **SPEND)
    gm.perform_action("table.advance-clock", hours=15, minutes=59)
    ann.is_refused(409, "luck-spent", "act", **SPEND)

    changes = gm.perform_action(action, **inputs)["changes"]
    assert {"op": "replace", "path": "/session/characters/mira/luck_available", "value": True} in changes
    ann.perform_action("act", **SPEND)


def test_a_contest_spends_only_the_senders_luck(members):
    _, ann, _ = members
    mira, tam = ({"character": name, "attribute": "will"} for name in ("mira", "tam"))
    ann.is_refused(403, "not-yours", "contest", entrants=[mira, tam | {"add_luck": True}])
    ann.is_refused(422, "invalid-request", "contest", entrants=[mira, mira])
    result = ann.get_action_result("contest", entrants=[mira | {"add_luck": True}, tam], dice=[10, 1, 10, 4])
    assert (result["outcome"], result["winners"]) == ("tied", ["mira", "tam"])
    assert [ann.get_sheet(name)["luck_available"] for name in ("mira", "tam")] == [False, True]


def test_an_encounter_counts_turns_and_rounds(members):
    gm, ann, bo = members

    def get_turn_state():
        play = ann.get_session()["encounter"]
        return play["round"], play["order"], play["turn"]

    ann.is_refused(409, "no-encounter", "roll-initiative", characters=["mira"])
    assert [
        die["sides"] for die in gm.get_action_result("roll-initiative", characters=["ogre"], dice=[4])["dice"]
    ] == [8]
    ann.perform_action("roll-initiative", characters=["mira"], dice=[4])
    ann.is_refused(409, "already-rolled", "roll-initiative", characters=["mira"])
    assert get_turn_state() == (1, ["ogre", "mira"], "ogre")

    ann.is_refused(403, "not-yours", "end-turn")
    gm.perform_action("end-turn", character="ogre")
    gm.is_refused(409, "not-their-turn", "end-turn", character="ogre")
    assert bo.get_check_result("roll-initiative", characters=["tam"], dice=[12])["total"] == 13
    assert get_turn_state() == (1, ["tam", "ogre", "mira"], "mira")
    ann.perform_action("end-turn")
    assert get_turn_state() == (2, ["tam", "ogre", "mira"], "tam")

    gm.send_sheet_request("DELETE", "tam")
    assert get_turn_state() == (2, ["ogre", "mira"], "ogre")
    gm.perform_action("set-mode", mode="downtime")
    assert get_turn_state() == (0, [], None)
    gm.is_refused(409, "no-encounter", "end-turn")


CONDITIONS = {
    "Poisoned": {"modifier": -2},
    "Blessed": {"modifier": 1, "rolls": ["save", "damage"]},
    "Lame": {"modifier": -4, "attributes": ["dexterity"]},
}


@pytest.mark.parametrize(
    ("action", "inputs", "dice", "total"),
    [
        ("act", {"skill": "mechanics"}, [10, 5], 10 + 5 + 4 - 2),
        ("act", {"attribute": "dexterity", "kind": "save"}, [10, 5], 10 + 5 - 2 + 1 - 4),
        ("defense", {}, [8], 8 - 2 - 4),
        ("defense", {"sides": "d12", "modifier": 1}, [12], 12 + 1 - 2),
        ("recovery", {}, [6], 6 - 2),
        (
            "damage",
            {"attribute": "dexterity", "expression": "1d6+@mdv+@intellect # fire"},
            [3],
            3 + 8 + 10 + 1,
        ),
    ],
)
def test_conditions_apply_to_their_rolls_and_attributes(sqlite_http, action, inputs, dice, total):
    _, ann, _ = create_session(sqlite_http, "worlds-of-legend")
    ann.add_character("mira", MIRA, conditions=CONDITIONS)
    assert ann.get_check_result(action, character="mira", dice=dice, **inputs)["total"] == total


@pytest.mark.parametrize("action", ["roll-initiative", "table.roll-initiative"])
def test_conditions_apply_to_initiative(sqlite_http, action):
    gm, *_ = create_session(sqlite_http, "worlds-of-legend")
    gm.add_character("mira", MIRA, conditions=CONDITIONS)
    assert gm.get_check_result(action, characters=["mira"], dice=[8])["total"] == 8 - 2 - 4


def test_damage_cannot_use_spent_luck(sqlite_http):
    gm, *_ = create_session(sqlite_http, "worlds-of-legend")
    gm.add_character("mira", MIRA, luck_available=False)
    gm.is_refused(409, "luck-spent", "damage", character="mira", attribute="will", expression="1d6+@luck")

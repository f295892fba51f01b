import pytest

from tests.support.rooms import expect_ok
from tests.support.session import ODO, create_session

GAME = "we-mortal-legends"
SAVES = [{"name": name, "low": 5, "high": 6} for name in ("Doom", "Poison", "Fright")]
PANIC = {"amount": 4, "dice": [6]}


@pytest.fixture
def members(sqlite_http):
    gm, ann, bo = create_session(sqlite_http, GAME)
    ann.add_character("odo", ODO)
    bo.add_character("wren", ODO, name="Wren", keywords=[])
    gm.add_character(
        "wolf", {"game": GAME, "name": "Wolf", "kind": "npc", "visibility": "open", "hit_dice": 2}
    )
    return gm, ann, bo


def set_house_rules(gm, *rules):
    expect_ok(gm.call("PATCH", body={"house_rules": dict.fromkeys(rules, True)}))


@pytest.mark.parametrize(
    ("action", "inputs", "dice", "added"),
    [
        ("act", {"attribute": "weird"}, [1], 4),
        ("act", {"attribute": "Athletics"}, [1], 8),
        ("attack", {}, [20], 8),
        ("dodge", {"modifier": 1}, [1], 9),
        ("grapple", {"target": "wolf"}, [1], 8),
        ("hide", {}, [1], 4),
        ("utility", {}, [1, 2, 3], 4),
        ("test-morale", {}, [1], 4),
    ],
)
def test_panic_and_overload_apply_automatically(members, action, inputs, dice, added):
    _, ann, _ = members
    assert ann.patch_character("odo", tools=[{"name": "Anvil", "slots": 19}])["overloaded"] is False
    ann.perform_action("take-damage", character="odo", **PANIC)
    assert ann.get_check_result(action, character="odo", dice=dice, **inputs)["total"] == sum(dice) + added


def test_roll_inputs_come_from_sheet_and_campaign(members):
    gm, ann, bo = members
    gm.perform_action("table.set-up", fourth_attribute="True Grit", saves=SAVES)
    check = ann.get_check_result("act", character="odo", attribute="true grit", keyword="Coward", dice=[9, 8])
    assert (check["outcome"], check["margin"]) == ("critical", 2)
    ann.is_refused(422, "not-on-sheet", "act", character="odo", attribute="savvy", keyword="brave")
    bo.is_refused(422, "not-on-sheet", "act", character="wren", attribute="savvy", keyword=True)
    ann.is_refused(422, "invalid-request", "act", character="odo", attribute="luck")
    ann.is_refused(422, "invalid-request", "attack", character="odo", value=18)
    gm.is_refused(422, "not-on-sheet", "attack", character="wolf")
    assert gm.get_check_result("attack", character="wolf", value=11, dice=[6, 2])["damage"] == 7

    ann.patch_character("odo", saves=[{"name": "doom", "low": 1, "high": 2}])
    assert [
        who.get_action_result("save", character=name, save="Doom", dice=[2])["success"]
        for who, name in ((ann, "odo"), (bo, "wren"))
    ] == [True, False]


@pytest.mark.parametrize(
    "campaign",
    [
        {"saves": SAVES[:2]},
        {"saves": SAVES[:1] * 3},
        {"xp_methods": ["a"]},
        {"esoteries": []},
        {"esoteries": ["mancy", "pacts", "curses", "curios"]},
    ],
)
def test_campaign_setup_enforces_rulebook_counts(members, campaign):
    members[0].is_refused(422, "building-rule", "table.set-up", **campaign)


def test_help_needs_one_and_a_group_needs_half(members):
    party = [{"character": name, "attribute": "savvy"} for name in ("odo", "wren")]
    party.append({"character": "wolf", "attribute": "savvy", "value": 5})
    outcomes = [
        members[1].get_action_result(kind, members=party, dice=[1, 20, 20])["outcome"]
        for kind in ("help", "group")
    ]
    assert outcomes == ["success", "failure"]


def test_hiding_lasts_until_found_or_given_up(members):
    _, ann, bo = members
    ann.perform_action("hide", character="odo", dice=[7])
    assert bo.get_check_result("act", character="wren", seeking="odo", dice=[7])["total"] == 12
    assert ann.get_sheet("odo")["hiding"] == 5
    assert bo.get_action_result("act", character="wren", seeking="odo", dice=[6])["success"]
    bo.is_refused(409, "not-hiding", "act", character="wren", seeking="odo")
    ann.perform_action("hide", character="odo", dice=[7])
    ann.perform_action("unhide", character="odo")
    assert ann.get_sheet("odo")["hiding"] is None


@pytest.mark.parametrize("ending", ["escape", "release", "death", "deletion"])
def test_a_grapple_lasts_until_it_ends(members, ending):
    gm, ann, bo = members
    ann.perform_action("grapple", character="odo", target="wren", dice=[10])
    assert (ann.get_sheet("odo")["grappling"], ann.get_sheet("wren")["subdued_by"]) == ({"wren": 3}, "odo")
    gm.is_refused(409, "already-subdued", "grapple", character="wolf", target="wren", value=9)
    assert not bo.get_action_result("act", character="wren", escaping=True, dice=[10])["success"]
    {
        "escape": lambda: bo.perform_action("act", character="wren", escaping=True, dice=[9]),
        "release": lambda: ann.perform_action("release", character="odo"),
        "death": lambda: ann.perform_action("take-damage", character="odo", amount=6),
        "deletion": lambda: gm.send_sheet_request("DELETE", "odo"),
    }[ending]()
    sheets = ann.get_session()["characters"].values()
    assert not any(sheet["grappling"] or sheet["subdued_by"] for sheet in sheets)


@pytest.mark.parametrize(
    ("rules", "rolls"),
    [((), [0, 1, 0]), (("morale_every_hit",), [0, 1, 1]), (("no_morale",), [0, 0, 0])],
)
def test_morale_is_rolled_on_the_hit_that_goes_below_half(members, rules, rolls):
    gm, ann, _ = members
    set_house_rules(gm, *rules)
    assert [
        len(ann.get_action_result("take-damage", character="odo", amount=hit)["checks"]) for hit in (3, 1, 1)
    ] == rolls


def test_only_the_books_three_ways_end_a_panic(members):
    gm, ann, bo = members
    ann.is_refused(409, "not-panicked", "calm", character="odo", reason="escaped")
    ann.perform_action("take-damage", character="odo", **PANIC)
    gm.perform_action("rest", characters=["odo"])
    assert ann.get_action_result("test-morale", character="odo", dice=[1])["outcome"] == "steady"
    ann.is_refused(422, "invalid-request", "console", character="odo", by="odo")
    ann.is_refused(403, "not-yours", "console", character="odo", by="wren")
    assert bo.get_action_result("console", character="odo", by="wren", dice=[6])["outcome"] == "panicked"
    assert ann.get_sheet("odo")["panicked"]

    bo.perform_action("take-damage", character="wren", **PANIC)
    assert bo.get_check_result("console", character="odo", by="wren", dice=[1])["total"] == 5
    bo.perform_action("calm", character="wren", reason="threat gone")
    assert not any(sheet["panicked"] for sheet in gm.get_session()["characters"].values())


def test_armor_is_spent_and_the_dead_do_nothing(members):
    gm, ann, bo = members
    gm.perform_action("table.set-up", death_mechanic="a ghost")
    ann.is_refused(409, "not-enough-armor", "take-damage", character="odo", amount=9, armor=4)
    soaked = ann.get_action_result("take-damage", character="odo", amount=2, armor=3)
    assert (soaked["outcome"], soaked["armor_spent"], ann.get_sheet("odo")["armor_class"]) == ("unhurt", 2, 1)
    death = ann.get_action_result("take-damage", character="odo", amount=50)
    assert (death["outcome"], death["death_mechanic"], death["dice"]) == ("dead", "a ghost", [])
    ann.is_refused(409, "dead", "attack", character="odo")
    ann.is_refused(409, "dead", "take-damage", character="odo", amount=1)
    gm.is_refused(409, "dead", "patch-up", characters=["wren", "odo"])
    bo.is_refused(409, "dead", "grapple", character="wren", target="odo")


@pytest.mark.parametrize(
    ("action", "dice", "left", "clock"),
    [
        ("patch-up", [2, 1], (3, 2), (1, 8, 5)),
        ("repair-armor", None, (1, 3), (1, 9, 0)),
        ("rest", None, (6, 3), (8, 8, 0)),
    ],
)
def test_a_gms_healing_moves_the_clock_once_for_all(members, action, dice, left, clock):
    gm, *_ = members
    gm.perform_action("take-damage", character="odo", amount=8, armor=3)
    assert gm.get_action_result(action, characters=["odo", "wren"], dice=dice)["clock_moved"]
    session = gm.get_session()
    assert (session["characters"]["odo"]["hit_points"], session["characters"]["odo"]["armor_class"]) == left
    assert (session["characters"]["wren"]["hit_points"], tuple(session["clock"].values())) == (6, clock)


def test_a_players_healing_only_reports_its_time(members):
    _, ann, _ = members
    result = ann.get_action_result("repair-armor", characters=["odo"])
    assert (result["minutes"], result["clock_moved"], ann.get_session()["clock"]["hour"]) == (60, False, 8)
    ann.is_refused(403, "not-yours", "patch-up", characters=["odo", "wren"])


def test_rolled_hit_points_keep_the_damage(members):
    gm, *_ = members
    gm.perform_action("take-damage", character="wolf", amount=3)
    gm.perform_action("hit-points", character="wolf", dice=[6, 4])
    assert (gm.get_sheet("wolf")["hit_points"], gm.get_sheet("wolf")["max_hit_points"]) == (7, 10)


def test_xp_buys_features(members):
    gm, ann, _ = members
    gm.perform_action("table.set-up", advance_cost=2, xp_methods=["a", "b", "c"])
    gm.is_refused(422, "invalid-request", "award-xp", characters=["odo"], amount=1, method="d")
    gm.perform_action("award-xp", characters=["odo"], amount=6)
    assert ann.get_action_result("advance", character="odo", entry=57, name="Nine lives")["cost"] == 3
    ann.is_refused(409, "already-chosen", "advance", character="odo", entry=57)
    assert ann.get_action_result("advance", character="odo", dice=[57])["cost"] == 2
    ann.is_refused(409, "not-enough-xp", "advance", character="odo")
    set_house_rules(gm, "xp_rounds_down")
    assert ann.get_action_result("advance", character="odo", entry=35)["cost"] == 1
    assert [feature["entry"] for feature in ann.get_sheet("odo")["features"]] == [57, 57, 35]


def test_everyone_goes_before_anyone_goes_again(members):
    gm, ann, bo = members
    gm.perform_action("track-turns", characters=["odo", "wren", "wolf"])
    ann.perform_action("attack", character="odo")
    bo.perform_action("dodge", character="wren")
    assert gm.get_session()["turns"]["waiting"] == ["wren", "wolf"]
    ann.is_refused(409, "not-their-turn", "end-turn", character="odo")
    bo.perform_action("end-turn", character="wren")
    gm.perform_action("take-damage", character="wolf", amount=7)
    assert gm.get_session()["turns"] == {
        "round": 2,
        "characters": ["odo", "wren"],
        "waiting": ["odo", "wren"],
    }


def test_healing_stops_at_the_maximum_and_can_use_up_a_tool(sqlite_http):
    gm, ann, bo = create_session(sqlite_http, "we-mortal-legends")
    ann.add_character("odo", ODO, hit_points=1)
    bo.add_character("wren", ODO, name="Wren", tools=[{"name": "Potion"}])
    assert (
        ann.get_action_result("heal", character="odo", ability="Second wind", expression="2")["healed"] == 2
    )
    potion = {"character": "odo", "by": "wren", "tool": "potion", "expression": "1d6", "use_up": True}
    ann.is_refused(403, "not-yours", "heal", **potion)
    assert bo.get_action_result("heal", **potion, dice=[6])["healed"] == 3
    assert (ann.get_sheet("odo")["hit_points"], bo.get_sheet("wren")["tools"]) == (6, [])
    bo.is_refused(422, "not-on-sheet", "heal", **potion)
    gm.patch_character("odo", hit_points=0)
    bo.is_refused(409, "dead", "heal", character="odo", by="wren", ability="Prayer", expression="1")


def test_target_of_a_name_only_attacker_is_told_only_the_damage(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, "we-mortal-legends")
    ann.add_character("odo", ODO)
    gm.add_character("wolf", ODO, name="Wolf", kind="npc")
    result = ann.get_event(gm.perform_action("attack", character="wolf", target="odo", dice=[10, 4])["seq"])[
        "result"
    ]
    assert (result["target"], result["damage"], result["dice"]) == ("odo", 7, [])
    assert result["summary"] == "Wolf attacks Odo: success; 7 damage"


def test_results_use_the_campaign_name_of_the_fourth_attribute(sqlite_http):
    gm, *_ = create_session(sqlite_http, "we-mortal-legends")
    gm.add_character("odo", ODO)
    gm.perform_action("table.set-up", fourth_attribute="Grit")
    result = gm.get_action_result("act", character="odo", attribute="special")
    assert (result["summary"].partition(":")[0], result["attributes"]) == ("Odo tests Grit", ["Grit"])
    assert gm.get_action_result("group", members=[{"character": "odo", "attribute": "special"}])[
        "attributes"
    ] == ["Grit"]


def test_personal_save_replaces_only_the_campaign_save_of_its_name(sqlite_http):
    gm, *_ = create_session(sqlite_http, "we-mortal-legends")
    gm.add_character("odo", ODO, saves=[{"name": "doom", "low": 1, "high": 6}])
    gm.perform_action(
        "table.set-up", saves=[{"name": name, "low": 6, "high": 6} for name in ("Doom", "Poison", "Fright")]
    )
    results = [
        gm.get_action_result("save", character="odo", save=name, dice=[1])
        for name in ("Doom", "Poison", "Fright")
    ]
    assert [result["success"] for result in results] == [True, False, False]

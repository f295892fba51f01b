import pytest

from tests.support.session import ASH, create_session

DEEDS = {
    "attack": {"target": "birch", "weapon": "sword"},
    "maneuver": {"target": "birch", "kind": "grab"},
    "move": {},
    "check": {"skill": "stealth"},
    "end-post": {},
}


@pytest.fixture
def members(sqlite_http):
    gm, ann, bo = create_session(sqlite_http, "wyrdafel")
    ann.add_character("ash", ASH)
    bo.add_character("birch", ASH, name="Birch")
    return gm, ann, bo


@pytest.mark.parametrize(
    "deeds",
    [
        "attack attack",
        "attack move",
        "move maneuver",
        "check check check",
        "check check move",
        "check attack check",
        "end-post check",
    ],
)
def test_action_beyond_round_budget_is_rejected(members, deeds):
    gm, ann, _ = members
    *allowed, last = deeds.split()
    for deed in allowed:
        ann.perform_action(deed, character="ash", **DEEDS[deed])
    ann.send_sheet_request("PUT", "ash", ASH)
    ann.is_refused(409, "over-budget", last, character="ash", **DEEDS[last])
    gm.perform_action("end-round")
    ann.perform_action(last, character="ash", **DEEDS[last])


def test_the_round_ends_when_all_have_posted(members):
    gm, ann, bo = members
    gm.add_character("lurker", ASH, visibility="hidden")
    gm.add_character("troll", ASH, kind="npc")
    ann.perform_action("move", character="ash")
    bo.perform_action("end-post", character="birch")
    ann.perform_action("check", character="ash", stat="charisma")
    assert ann.get_session()["round"]["round"] == 1
    gm.send_sheet_request("DELETE", "troll")
    assert ann.get_session()["round"] == {"round": 2, "posts": {}, "pending": []}


@pytest.mark.parametrize(
    ("means", "total", "sides", "damage"),
    [
        ({"weapon": "Sword"}, 80, [8], 5),
        ({"weapon": "bow"}, 90, [6], 6),
        ({"spell": "ember"}, 100, [4, 4], 9),
        ({"kind": "melee"}, 80, [], None),
    ],
)
def test_an_attack_waits_for_its_target_and_only_then_draws_damage(members, means, total, sides, damage):
    gm, ann, bo = members
    attack = ann.get_action_result("attack", character="ash", target="birch", dice=[50], **means)
    assert (attack["outcome"], attack["checks"][0]["result"]["total"]) == ("pending", total)
    ann.is_refused(403, "not-yours", "decline", character="birch")
    gm.perform_action("end-round")
    ann.patch_character(
        "ash", stats={"strength": 9, "perception": 9, "willpower": 9}, weapons=None, spells=None
    )

    hit = bo.get_action_result("decline", character="birch", dice=[2] * len(sides))
    assert ([die["sides"] for die in hit["dice"]], hit.get("damage")) == (sides, damage)
    bo.is_refused(409, "no-pending-attack", "decline", character="birch")


def test_a_reaction_that_the_rules_forbid_leaves_the_attack_pending(members):
    _, ann, bo = members
    ann.perform_action("attack", character="ash", target="birch", weapon="bow", dice=[10])
    bo.is_refused(422, "needs-shield", "react", character="birch", kind="block")
    bo.is_refused(422, "not-a-spell", "react", character="birch", kind="deny")
    bo.patch_character("birch", shield=True, stats={"agility": None})
    assert (
        "Birch lacks"
        in bo.is_refused(422, "missing-stat", "react", character="birch", kind="dodge")["detail"]
    )
    result = bo.get_action_result("react", character="birch", kind="block", dice=[11])
    assert (result["outcome"], "damage" in result, bo.get_session()["round"]["pending"]) == (
        "avoided",
        False,
        [],
    )


def test_attacks_are_answered_oldest_first_unless_named(members):
    gm, ann, bo = members
    for attacker in ("cedar", "elm"):
        gm.add_character(attacker, ASH)
    for attacker in ("ash", "cedar", "elm"):
        gm.perform_action("attack", character=attacker, target="birch", kind="melee")
    assert bo.get_action_result("decline", character="birch", attacker="cedar")["characters"] == [
        "birch",
        "cedar",
    ]
    assert bo.get_action_result("decline", character="birch")["characters"] == ["birch", "ash"]
    gm.send_sheet_request("DELETE", "elm")
    assert ann.get_session()["round"]["pending"] == []


def test_granted_action_allows_one_more_attack_or_move_but_no_third_check(members):
    gm, ann, _ = members
    ann.is_refused(403, "gm-only", "grant-action", character="ash")
    for _ in range(2):
        ann.perform_action("check", character="ash", skill="stealth")
    gm.perform_action("grant-action", character="ash")
    ann.is_refused(409, "over-budget", "check", character="ash", skill="stealth")
    ann.perform_action("move", character="ash")
    ann.is_refused(409, "over-budget", "move", character="ash")

    gm.perform_action("end-round")
    gm.perform_action("grant-action", character="ash")
    for _ in range(2):
        ann.perform_action("attack", character="ash", target="birch", weapon="sword")
    ann.is_refused(409, "over-budget", "move", character="ash")


def test_damage_uses_the_stats_at_the_time_of_the_attack(members):
    _, ann, bo = members
    ann.patch_character("ash", weapons={"maul": {"damage": "(@agility)d6 + @strength"}})
    ann.perform_action("attack", character="ash", target="birch", weapon="maul")
    ann.patch_character("ash", stats={"strength": 9})
    assert bo.get_action_result("decline", character="birch", dice=[1, 2])["damage"] == 1 + 2 + 3 + 3


@pytest.mark.parametrize(("answer", "inputs"), [("decline", {}), ("react", {"kind": "dodge"})])
def test_target_of_a_name_only_attacker_is_told_only_the_damage(members, answer, inputs):
    gm, ann, _ = members
    gm.add_character("troll", ASH, name="Troll", kind="npc")
    gm.perform_action("attack", character="troll", target="ash", weapon="sword", modifier=200)
    event = ann.perform_action(answer, character="ash", **inputs)
    damage = gm.get_event(event["seq"])["result"]["damage"]
    assert (event["concealed"], event["result"]["damage"], event["result"]["dice"]) == (True, damage, [])
    assert event["result"]["summary"].endswith(f"{damage} damage")

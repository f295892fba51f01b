"""Players learn no number of a `name_only` character, and nothing of a hidden one."""

import json
import re

import pytest

from tests.support.exports import fetch_export, verify_in_python
from tests.support.rooms import expect_ok, expect_problem
from tests.support.session import ASH, LIVIA, MIRA, ODO, VERA, create_session

WOL, WML = "worlds-of-legend", "we-mortal-legends"
FOE, HERO = {"character": "foe"}, {"character": "hero"}
OWN = {WOL: MIRA | {"luck": None}, WML: ODO, "legion": VERA, "wyrdafel": ASH, "fallen-empire": LIVIA}

# Two foes who differ in every number, and what each is sent, with dice that lead to the same outcomes.
SECRET_VARIANTS = {
    WOL: (
        [{"attributes": {"will": will, "dexterity": will}, "initiative_bonus": will} for will in (4, 12)],
        lambda n: [
            (
                "act",
                FOE
                | {"attribute": "will", "difficulty": 5 + n, "advantage": n, "dice": [9] * (1 + n) + [2 + n]},
            ),
            (
                "contest",
                {
                    "entrants": [name | {"attribute": "will"} for name in (FOE, HERO)],
                    "dice": [15 + n, 3, 4, 4],
                },
            ),
            ("roll-initiative", {"characters": ["hero", "foe"], "dice": [1, 2 + n]}),
            ("end-turn", {}),
        ],
    ),
    WML: (
        [{"attributes": {"savvy": 14 + n, "athletics": 15 + n}, "max_hit_points": 20 + n} for n in (0, 3)],
        lambda n: [
            ("take-damage", FOE | {"amount": 17 + 2 * n, "armor": n, "dice": [6]}),
            ("console", FOE | {"by": "hero", "dice": [1 + n]}),
            ("hide", FOE | {"dice": [9 + n]}),
            ("act", HERO | {"seeking": "foe", "dice": [19 + n]}),
            ("grapple", FOE | {"target": "hero", "dice": [9 + n]}),
            ("act", HERO | {"escaping": True, "dice": [1 + n]}),
            ("patch-up", {"characters": ["hero", "foe"], "dice": [1, 1 + n]}),
            ("award-xp", {"characters": ["foe"], "amount": 4 + n}),
            ("advance", FOE | {"entry": 20 + 30 * n}),
            ("start-journey", {"journey": "road", "guide": "foe", "length": 2, "dice": [12 - n, 10, 3]}),
            ("take-damage", FOE | {"amount": 50 + n}),
        ],
    ),
    "legion": (
        [{"attributes": {"agility": 20 + n}, "skills": {"aim": n}} for n in (0, 1)],
        lambda n: [
            (
                "task",
                FOE | {"attribute": "agility", "skills": ["aim"], "difficulty": 2 + n, "dice": [1] * (2 + n)},
            ),
            (
                "conflict",
                {
                    "entrants": [name | {"attribute": "agility"} for name in (FOE, HERO)],
                    "dice": [2 + n] + [2] * 5,
                },
            ),
        ],
    ),
    "wyrdafel": (
        [{"stats": {"strength": 7 + n}, "weapons": {"club": {"damage": f"{1 + n}d6"}}} for n in (0, 1)],
        lambda n: [
            ("attack", FOE | {"target": "hero", "weapon": "club", "dice": [50 + n]}),
            ("react", HERO | {"kind": "dodge", "dice": [3] + ([1, 2] if n else [4])}),
            ("maneuver", HERO | {"target": "foe", "kind": "grab", "dice": [5, 60 + n]}),
        ],
    ),
    "fallen-empire": (
        [{"social": 1 + n, "stress": n} for n in (0, 1)],
        lambda n: [
            ("act", FOE | {"ability": "social", "push": True, "dice": [4 + n] * (2 + n)}),
            ("resist", FOE | {"ability": "social", "dice": [4 + n] * (1 + n)}),
            ("act", HERO | {"ability": "social", "assisted_by": "foe", "dice": [2, 2]}),
            ("set-stress", FOE | {"stress": 1 + n}),
        ],
    ),
}


def collect_visible_data(player):
    """The player's export and the foe's sheet, without what is random in any room."""
    export = expect_ok(player.call("GET", "/export"))
    sheet = player.send_sheet_request("GET", "foe")
    shown = json.dumps([export, sheet.json(), sheet.headers.get("etag")], indent=0)
    shown = re.sub(r'"(at|cursor|request_id|commitment|id|room_id|checksum|me|owner)": "[^"]*"', "", shown)
    return shown.splitlines()


@pytest.mark.parametrize("game", SECRET_VARIANTS)
def test_secret_sheets_with_equal_outcomes_give_equal_exports(http, game):
    views = []
    for n, foe in enumerate(SECRET_VARIANTS[game][0]):
        gm, ann, _ = create_session(http, game)
        ann.add_character("hero", OWN[game])
        gm.add_character("foe", {"game": game, "name": "Foe", "kind": "npc"} | foe)
        for action, inputs in SECRET_VARIANTS[game][1](n):
            assert "request" in gm.perform_action(action, **inputs)
        views.append(collect_visible_data(ann))
    assert views[0] == views[1]


def test_a_player_sees_the_name_the_outcome_and_their_own_part(sqlite_http):
    gm, ann, bo = create_session(sqlite_http, WOL)
    ann.add_character("hero", MIRA)
    gm.add_character("foe", OWN[WOL], name="Foe", kind="npc", owner=bo.id)
    full_event = gm.perform_action(
        "contest", entrants=[name | {"attribute": "will"} for name in (FOE, HERO)], dice=[15, 3, 4, 4]
    )
    visible = ann.get_event(full_event["seq"])
    assert visible["result"]["summary"] == "A contest of Foe and Mira: won; Mira rolled 8; Foe came out best"
    assert (visible["concealed"], visible["result"]["winners"]) == (True, ["foe"])
    assert ann.get_sheet("foe") == {
        "game": WOL,
        "name": "Foe",
        "kind": "npc",
        "visibility": "name_only",
        "owner": bo.id,
    }
    assert (bo.get_event(full_event["seq"]), bo.get_sheet("foe")) == (full_event, gm.get_sheet("foe"))


def test_concealed_dice_are_salted_and_the_salt_is_kept_with_them(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, WOL)
    ann.add_character("hero", MIRA)
    gm.add_character("foe", OWN[WOL], kind="npc")
    assert "salt" not in gm.perform_action("roll-initiative", characters=["hero"])["proof"]
    mixed = gm.perform_action("roll-initiative", characters=["hero", "foe"])
    visible = ann.get_event(mixed["seq"])
    assert ("salt" in mixed["proof"], "proof" in visible) == (True, False)
    assert visible["result"]["dice"] == mixed["result"]["dice"][:1]


def test_a_full_stress_track_is_as_secret_as_its_sheet(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, "fallen-empire")
    ann.add_character("hero", LIVIA, stress=8)
    gm.add_character("foe", LIVIA, name="Foe", kind="npc", stress=8)
    full_event = gm.perform_action("act", **HERO, ability="social", push=True, assisted_by="foe")
    visible = ann.get_event(full_event["seq"])["result"]
    assert (full_event["result"]["stress_full"], visible["stress_full"]) == (["foe", "hero"], ["hero"])
    assert "Foe" not in visible["summary"]


@pytest.mark.parametrize("face", [1, 20], ids=["hid", "failed to hide"])
def test_seeking_does_not_disclose_outcome_of_hidden_hide_roll(sqlite_http, face):
    gm, ann, _ = create_session(sqlite_http, WML)
    ann.add_character("hero", ODO)
    gm.add_character("foe", ODO, kind="npc")
    gm.perform_action("hide", **FOE, hidden="gm", dice=[face])
    expect_problem(ann.request_odds("act", **HERO, seeking="foe"), 403, "concealed")
    assert ann.get_action_result("act", **HERO, seeking="foe", modifier=100)["outcome"] == "failure"


def test_errors_and_odds_disclose_no_secret_value(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, "wyrdafel")
    ann.add_character("hero", ASH)
    gm.add_character("foe", ASH, kind="npc")
    gm.perform_action("attack", **FOE, target="hero", weapon="sword")
    for action, inputs in [
        ("react", HERO | {"kind": "dodge"}),
        ("decline", HERO),
        ("maneuver", HERO | {"target": "foe", "kind": "grab"}),
    ]:
        assert ann.request_odds(action, **inputs).json()["code"] == (
            "no-odds" if action == "decline" else "concealed"
        )
        ann.is_refused(403, "concealed", action, **inputs, dice=[1])
    expect_problem(ann.request_odds("check", **FOE, stat="stamina"), 403, "concealed")
    ann.is_refused(403, "not-yours", "attack", **FOE, target="hero", weapon="axe")
    expect_ok(ann.request_odds("attack", **HERO, target="foe", weapon="sword"))

    ann.add_character("vera", VERA)
    gm.add_character("guard", VERA, kind="npc")
    entrants = [{"character": name, "attribute": "agility"} for name in ("vera", "guard")]
    ann.is_refused(403, "concealed", "legion.conflict", entrants=entrants)


def test_nothing_of_a_hidden_character_or_journey_reaches_a_player(http):
    gm, ann, _ = create_session(http, WML)
    ann.add_character("hero", ODO)
    gm.perform_action("worlds-of-legend.set-mode", mode="encounter")
    before = ann.get_session()
    with ann.client.subscribe() as socket:
        for character, sheet in {"x9wolf": ODO, "x9spy": MIRA, "x9imp": ASH, "x9bat": ASH}.items():
            gm.add_character(character, sheet, name="X9secret", visibility="hidden")
        expect_ok(gm.send_sheet_request("PUT", "x9wolf", ODO | {"name": "X9secret"}))
        gm.patch_character("x9wolf", visibility=None)
        gm.perform_action(
            "table.undo", seq=gm.perform_action("take-damage", character="x9wolf", amount=4)["seq"]
        )
        gm.perform_action("start-journey", journey="x9road", guide="hero", length=3, visibility="hidden")
        gm.perform_action("travel-leg", journey="x9road", check=True, move_clock=False, hidden="gm")
        gm.perform_action("worlds-of-legend.roll-initiative", characters=["x9spy"])
        gm.perform_action("wyrdafel.attack", character="x9imp", target="x9bat", weapon="sword")
        assert len(gm.get_session()["round"]["pending"]) == 1
        gm.client.roll({"type": "dice.roll", "expression": "1d6+@savvy"}, character="x9wolf", label="X9label")
        gm.send_sheet_request("DELETE", "x9wolf")
        events = [
            event for event, _ in socket.receive_events(len(gm.client.get_log()) - socket.welcome["seq"])
        ]

    assert ann.get_session() == before
    assert all(
        event["changes"] == [] and (event.get("hidden") or event["type"] == "undo") for event in events
    )
    # No random id, hash or cursor has "x9" in it.
    assert "x9" not in ("".join(socket.raw) + ann.call("GET", "/export").text).lower()


def test_hidden_character_gives_same_errors_as_absent_one(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, WML)
    ann.add_character("hero", ODO)

    def collect_responses():
        replies = [ann.send_sheet_request(method, "foe", {}) for method in ("GET", "PATCH", "DELETE")]
        replies += [ask("grapple", **HERO, target="foe") for ask in (ann.send_action, ann.request_odds)]
        replies.append(ann.call("POST", "/rolls", {"check": {"type": "dice.roll", "expression": "1"}} | FOE))
        return [expect_problem(reply, 404, "no-such-character") for reply in replies]

    absent = collect_responses()
    gm.add_character("foe", VERA, visibility="hidden")
    assert collect_responses() == absent
    expect_problem(ann.send_sheet_request("PUT", "foe", ODO), 404, "no-such-character")


def test_put_that_would_be_rejected_does_not_disclose_a_hidden_id(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, WML)

    def collect_responses():
        responses = [
            ann.send_sheet_request("PUT", "foe", {"game": WML}),
            ann.send_sheet_request("PUT", "foe", ODO | {"visibility": "hidden"}),
            ann.send_sheet_request("PUT", "foe", ODO | {"owner": gm.id}),
            *(ann.send_sheet_request("PUT", "foe", ODO, headers={"If-Match": etag}) for etag in ("*", '"a"')),
        ]
        return [(response.status_code, response.json()) for response in responses]

    absent = collect_responses()
    assert [status for status, _ in absent] == [422, 403, 403, 412, 412]
    sheet = gm.add_character("foe", VERA, visibility="hidden")
    assert collect_responses() == absent
    expect_problem(
        ann.send_sheet_request("PUT", "foe", ODO, headers={"If-None-Match": "*"}), 404, "no-such-character"
    )
    assert gm.get_sheet("foe") == sheet


def test_action_with_hidden_and_visible_participants_is_rejected(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, WML)
    ann.add_character("hero", ODO)
    gm.add_character("foe", ODO, visibility="hidden")
    gm.is_refused(409, "mixed-secrecy", "grapple", **FOE, target="hero")
    gm.is_refused(409, "mixed-secrecy", "rest", characters=["hero", "foe"])
    gm.is_refused(409, "mixed-secrecy", "track-turns", characters=["foe"])
    gm.is_refused(409, "mixed-secrecy", "start-journey", journey="road", guide="foe", length=1)
    gm.perform_action("start-journey", journey="road", guide="foe", length=1, visibility="hidden")
    gm.is_refused(409, "mixed-secrecy", "update-journey", journey="road", visibility="open")
    shared = {"check": {"type": "dice.roll", "expression": "1d6"}} | FOE
    expect_problem(gm.call("PUT", "/saved-rolls/room/bite", shared), 409, "mixed-secrecy")


def test_hiding_character_removes_all_visible_references(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, WML)
    ann.add_character("hero", ODO)
    gm.add_character("foe", ODO)
    gm.perform_action("track-turns", characters=["hero", "foe"])
    gm.perform_action("grapple", **FOE, target="hero", dice=[1])
    gm.perform_action("start-journey", journey="road", guide="foe", length=1)
    gm.patch_character("foe", visibility="hidden")
    assert "foe" not in json.dumps(ann.get_session()).replace(ann.id, "")
    assert ann.client.get_log()[-1]["change"] == "removed"


def test_unhidden_character_joins_turn_order_by_initiative(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, WOL)
    ann.add_character("hero", MIRA)
    gm.add_character("foe", MIRA, visibility="hidden")
    gm.is_refused(409, "no-encounter", "roll-initiative", characters=["foe"])
    gm.perform_action("roll-initiative", characters=["hero"], dice=[2])
    gm.perform_action("roll-initiative", characters=["foe"], dice=[7], hidden="gm")
    gm.patch_character("foe", visibility="name_only")
    assert ann.get_session()["encounter"]["order"] == ["foe", "hero"]


@pytest.mark.parametrize("visibility", ["gm", "blind", "self"])
def test_hidden_roll_is_rejected_if_outcome_changes_visible_state(sqlite_http, visibility):
    gm, ann, bo = create_session(sqlite_http, WML)
    ann.add_character("hero", ODO)
    ann.add_character("mira", MIRA)
    gm.add_character("foe", ODO, kind="npc")
    problem = ann.is_refused(422, "cannot-be-hidden", "hide", **HERO, hidden=visibility)
    assert "could change what others see of Odo" in problem["detail"]
    ann.is_refused(422, "cannot-be-hidden", "take-damage", **HERO, amount=4, hidden=visibility)
    gm.is_refused(422, "cannot-be-hidden", "grapple", **FOE, target="hero", hidden=visibility)
    ann.perform_action("take-damage", **HERO, amount=1, hidden=visibility)

    spent = ann.perform_action(
        f"{WOL}.act", character="mira", skill="mechanics", add_luck=True, hidden=visibility
    )
    visible = bo.get_event(spent["seq"])
    assert (visible["hidden"], "result" in visible, len(visible["changes"])) == (True, False, 1)
    assert gm.send_action("hide", **FOE, hidden=visibility).status_code == 201


def test_a_revealed_action_still_conceals_the_numbers(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, WML)
    gm.add_character("foe", ODO, kind="npc")
    attack = gm.perform_action("attack", **FOE, hidden="gm")
    revealed = ann.get_event(expect_ok(gm.call("POST", "/reveals", {"seq": attack["seq"]}), 201)["seq"])[
        "event"
    ]
    assert (revealed["result"]["outcome"], revealed["result"]["dice"]) == (attack["result"]["outcome"], [])


def test_odds_and_refusals_do_not_disclose_blind_morale_roll(sqlite_http):
    observations = []
    for face in (1, 6):
        gm, ann, _ = create_session(sqlite_http, WML)
        ann.add_character("hero", ODO)
        gm.add_character("foe", ODO, kind="npc")
        gm.perform_action("test-morale", **FOE, hidden="blind", dice=[face])
        observations.append(
            [
                expect_problem(ann.request_odds("console", **FOE, by="hero"), 403, "concealed"),
                ann.is_refused(403, "concealed", "console", **FOE, by="hero", dice=[1]),
                expect_ok(ann.request_odds("grapple", **HERO, target="foe")),
            ]
        )
        assert (ann.get_action_result("console", **FOE, by="hero")["outcome"] == "no_effect") == (face == 1)
        assert list(verify_in_python(fetch_export(gm)).rolls.values())
    assert observations[0] == observations[1]


def test_self_action_that_changes_state_is_visible_to_gms(sqlite_http):
    gm, ann, bo = create_session(sqlite_http, "wyrdafel")
    ann.add_character("hero", ASH)
    ann.add_character("mira", MIRA)
    gm.add_character("foe", ASH)
    gm.perform_action("attack", **FOE, target="hero", weapon="sword")
    reaction = ann.perform_action("react", **HERO, kind="dodge", hidden="self")
    assert (reaction["visibility"], gm.get_event(reaction["seq"])["result"]) == ("gm", reaction["result"])
    assert bo.get_event(reaction["seq"])["hidden"]
    expect_ok(gm.call("POST", "/reveals", {"seq": reaction["seq"]}), 201)
    unchanging_roll = ann.perform_action(f"{WOL}.act", character="mira", skill="mechanics", hidden="self")
    assert gm.get_event(unchanging_roll["seq"])["hidden"]

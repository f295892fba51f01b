"""Renaming and unsharing saved rolls, and saving actions, lists and checks with variables."""

import pytest

from dicehall_schemas.rooms import MAX_SAVED_ROLLS
from tests.support.exports import fetch_export, reveal_seed, verify_in_python
from tests.support.rooms import TASK, expect_ok, expect_problem, generate_key
from tests.support.session import ODO, apply_events, create_session

ACTION = {"type": "legion.task", "character": "kit", "attribute": "strength"}


def save_roll(member, path, body, **params):
    return member.call("PUT", f"/saved-rolls/{path}", body, **params)


def test_a_rename_or_a_guarded_save_never_replaces_another_roll(gm):
    key = generate_key()
    expect_ok(save_roll(gm, "mine/Climb", {"check": TASK}, replace=False))
    expect_ok(save_roll(gm, "mine/Swim", {"check": TASK, "label": "Swim"}))
    expect_problem(save_roll(gm, "mine/climb", {"check": TASK}, replace=False), 409, "name-taken")
    expect_problem(gm.call("PATCH", "/saved-rolls/mine/Swim", {"name": "CLIMB"}), 409, "name-taken")
    events = [
        expect_ok(gm.call("PATCH", "/saved-rolls/mine/swim", {"name": "Dive"}, key=key)) for _ in range(2)
    ]
    assert events[0] == events[1]
    expect_ok(gm.call("PATCH", "/saved-rolls/mine/Climb", {"name": "climb"}))
    expect_problem(gm.call("PATCH", "/saved-rolls/mine/Swim", {"name": "Wade"}), 404, "no-such-saved-roll")
    expect_problem(
        gm.add_member("Ana").call("PATCH", "/saved-rolls/room/Dive", {"name": "Wade"}), 403, "gm-only"
    )
    labels = {name: roll.get("label") for name, roll in gm.get_room()["saved_rolls"]["mine"].items()}
    assert labels == {"climb": None, "Dive": "Swim"}


def test_the_action_route_refuses_a_saved_or_requested_plain_roll(gm):
    expect_ok(save_roll(gm, "mine/Climb", {"check": TASK}))
    seq = expect_ok(gm.call("POST", "/roll-requests", {"saved": "climb", "to": [gm.id]}), 201)["seq"]
    for body in ({"saved": "climb"}, {"answers": seq}):
        expect_problem(gm.call("POST", "/actions", body), 422, "invalid-request")
        assert expect_ok(gm.call("POST", "/rolls", body), 201)["type"] == "roll"


def test_the_roll_route_refuses_a_saved_undo(gm):
    action = {"type": "table.advance-clock", "hours": 1}
    seq = expect_ok(gm.call("POST", "/actions", {"action": action}), 201)["seq"]
    expect_ok(save_roll(gm, "mine/Undo", {"action": {"type": "table.undo", "seq": seq}}))
    expect_problem(gm.call("POST", "/rolls", {"saved": "undo"}), 422, "invalid-request")
    assert expect_ok(gm.call("POST", "/actions", {"saved": "undo"}), 201)["undone"] == seq


def test_a_saved_action_takes_its_character_and_inputs_when_rolled(gm):
    gm.put_sheet("kit", attributes={"strength": 4, "agility": 6})
    gm.put_sheet("lurker", visibility="hidden")
    expect_ok(save_roll(gm, "room/Task", {"action": ACTION, "label": "Heave"}))
    body = {"saved": "task", "variables": {"attribute": "agility"}}
    event = expect_ok(gm.call("POST", "/actions", body), 201)
    assert (event["request"], event["label"]) == (ACTION | {"attribute": "agility"}, "Heave")
    event = expect_ok(gm.call("POST", "/rolls", {"saved": "task", "character": "lurker"}), 201)
    assert (event["type"], event["request"]["character"]) == ("action", "lurker")
    odds = [
        expect_ok(gm.call("POST", "/actions/odds", body)) for body in ({"saved": "task"}, {"action": ACTION})
    ]
    assert odds[0] == odds[1]
    expect_problem(
        save_roll(gm, "room/Lurk", {"action": ACTION | {"character": "lurker"}}), 409, "mixed-secrecy"
    )


def test_a_saved_check_or_list_takes_variables_when_rolled(gm):
    expect_ok(save_roll(gm, "mine/Task", {"check": {"type": "legion.task", "attribute": "@rank + 1"}}))
    expect_ok(
        save_roll(gm, "mine/Volley", {"checks": [{"type": "dice.roll", "expression": "1d1 + @rank"}] * 2})
    )
    task, volley = (
        expect_ok(gm.call("POST", "/rolls", {"saved": name, "variables": {"rank": 3}}), 201)
        for name in ("Task", "Volley")
    )
    assert task["request"]["attribute"] == 4
    assert [check["result"]["total"] for check in volley["result"]["checks"]] == [4, 4]


def list_saved_names(member):
    return {scope: sorted(rolls) for scope, rolls in member.get_room()["saved_rolls"].items()}


@pytest.mark.parametrize(("method", "body"), [("PATCH", {"visibility": "hidden"}), ("DELETE", None)])
def test_hiding_or_deleting_a_character_moves_its_shared_rolls_to_the_gm(gm, method, body):
    ana = gm.add_member("Ana")
    gm.put_sheet("kit", attributes={"strength": 4})
    expect_ok(save_roll(gm, "room/Climb", {"check": TASK, "character": "kit"}))
    expect_ok(save_roll(gm, "room/Heave", {"action": ACTION}))
    for path in ("room/Swim", "mine/climb"):
        expect_ok(save_roll(gm, path, {"check": TASK}))
    rooms_before = {member: member.get_room() for member in (gm, ana)}

    assert gm.call(method, "/session/characters/kit", body).is_success

    assert list_saved_names(ana) == {"mine": [], "room": ["Swim"]}
    assert list_saved_names(gm) == {"mine": ["Climb 2", "Heave", "climb"], "room": ["Swim"]}
    assert gm.get_room()["saved_rolls"]["mine"]["Heave"] == rooms_before[gm]["saved_rolls"]["room"]["Heave"]
    for member, room in rooms_before.items():
        assert apply_events(room, member.get_log()[-1:])["saved_rolls"] == member.get_room()["saved_rolls"]


def test_hiding_a_counter_journey_or_table_unshares_its_rolls_and_exports_verify(http):
    gm, ann, _ = create_session(http, "we-mortal-legends")
    ann.add_character("odo", ODO)
    gm.perform_action("start-journey", journey="road", guide="odo", length=3)
    gm.perform_action("table.set-counter", counter="Doom Clock", value=1)
    creation = gm.perform_action("table.set-counter", counter="Alarm", value=1)
    expect_ok(gm.call("PUT", "/random-tables/Loot", {"text": "1 Gold"}))
    advance = {"action": {"type": "we-mortal-legends.advance", "character": "odo", "table_name": "loot"}}
    rolls = {
        "Advance": advance,
        "Alarm": {"action": {"type": "table.adjust-counter", "counter": "Alarm", "by": 1}},
        "Doom": {"action": {"type": "table.adjust-counter", "counter": "doom-clock", "by": 1}},
        "Leg": {"action": {"type": "we-mortal-legends.travel-leg", "journey": "road"}},
        "Loot": {"checks": [TASK, {"type": "custom.table", "table_name": "loot"}]},
    }
    for name, roll in rolls.items():
        expect_ok(save_roll(gm, f"room/{name}", roll))

    gm.perform_action("table.set-counter", counter="Doom Clock", visibility="hidden")
    assert list_saved_names(gm.client)["mine"] == ["Doom"]
    gm.perform_action("update-journey", journey="road", visibility="hidden")
    gm.perform_action("table.undo", seq=creation["seq"])
    assert list_saved_names(ann.client)["room"] == ["Advance", "Loot"]
    expect_ok(gm.call("PUT", "/random-tables/Loot", {"text": "1 Gold", "visibility": "hidden"}))
    assert list_saved_names(gm.client) == {"mine": list(rolls), "room": []}
    expect_problem(save_roll(gm, "room/Advance", advance), 409, "mixed-secrecy")
    reveal_seed(gm)
    for member in (gm, ann):
        assert verify_in_python(fetch_export(member)).unchecked_room_paths == []


def test_hiding_is_refused_if_the_gm_cannot_keep_the_shared_rolls(gm):
    gm.put_sheet("kit", attributes={"strength": 4})
    expect_ok(save_roll(gm, "room/Heave", {"action": ACTION}))
    for number in range(MAX_SAVED_ROLLS):
        expect_ok(save_roll(gm, f"mine/{number}", {"check": TASK}))
    before = gm.get_room()
    expect_problem(gm.call("PATCH", "/session/characters/kit", {"visibility": "hidden"}), 409, "limit")
    assert gm.get_room() == before

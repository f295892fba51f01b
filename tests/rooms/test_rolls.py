from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.rooms import TASK, MemberClient, expect_ok, expect_problem, generate_key

HUNDRED_DICE = {"type": "dice.roll", "expression": "100d100"}


def test_two_listeners_see_a_third_members_rolls(gm):
    ana, ben = gm.add_member("Ana"), gm.add_member("Ben")
    with gm.subscribe() as first, ana.subscribe() as second, ben.subscribe() as third:
        over_http = ben.roll(label="The door")
        reply = third.send_command("roll", check=TASK)
        assert first.receive_event() == second.receive_event() == over_http
        assert first.receive_event() == second.receive_event() == gm.get_log()[reply["seq"] - 1]
    assert over_http["member"] == ben.member
    assert (over_http["label"], over_http["visibility"]) == ("The door", "public")
    assert over_http["request"] == TASK
    assert over_http["result"]["total"] == sum(die["face"] for die in over_http["result"]["dice"])


def test_a_room_survives_a_kill(start, store_settings):
    service = start(**store_settings)
    gm = MemberClient.create_room(service.http)
    key = generate_key()
    roll = gm.roll(key=key)
    service.kill()
    service.start()
    assert gm.get_log()[-1] == gm.roll(key=key) == roll


def test_supplied_dice_require_physical_dice(gm):
    body = {"check": TASK | {"dice": [2, 1, 4]}}
    expect_problem(gm.call("POST", "/rolls", body), 403, "physical-dice-off")
    expect_ok(gm.call("PATCH", "", {"physical_dice": True}))
    event = expect_ok(gm.call("POST", "/rolls", body), 201)
    assert (event["result"]["total"], event["result"]["supplied"]) == (7, True)
    assert "proof" not in event
    problem = expect_problem(gm.call("POST", "/rolls", {"check": TASK | {"dice": [2]}}), 422, "too-few-dice")
    assert problem["errors"][0]["pointer"] == "/check/dice"


def test_the_rooms_house_rules_apply_and_no_others(http):
    gm = MemberClient.create_room(http, house_rules={"ties_succeed": True}, physical_dice=True)
    tie = {"type": "we-mortal-legends.check", "attribute": 12, "dice": [12]}
    for check in (tie, tie | {"house_rules": {"ties_succeed": True}}):
        event = gm.roll(check)
        assert event["result"]["success"]
        assert event["request"]["house_rules"] == {"ties_succeed": True}
    for check in (
        tie | {"house_rules": {"ties_succeed": False}},
        TASK | {"house_rules": {"absolute_success_wins": True}},
    ):
        expect_problem(gm.call("POST", "/rolls", {"check": check}), 422, "house-rules")


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({"check": TASK, "visibility": None}, "/visibility"),
        ({"check": TASK, "visibility": "secret"}, "/visibility"),
        ({"check": TASK, "visiblity": "gm"}, "/visiblity"),
        ({"check": TASK, "label": "one\ntwo"}, "/label"),
        ({"check": {"type": "legion.task"}}, "/check/attribute"),
        ({"check": {"type": "dice.roll", "expression": "1d6/(1d1-1)"}}, "/check/expression"),
    ],
)
def test_a_refused_roll_stores_nothing_and_keeps_its_key(gm, body, pointer):
    key = generate_key()
    problem = expect_ok(gm.call("POST", "/rolls", body, key=key), 422)
    assert problem["errors"][0]["pointer"] == pointer
    assert gm.roll(key=key)["seq"] == 2


def test_a_retry_gets_the_first_result_on_either_transport(gm):
    key = generate_key()
    first = gm.roll(HUNDRED_DICE, key)
    assert gm.roll(HUNDRED_DICE, key, visibility="public") == first
    with gm.subscribe() as socket:
        assert socket.send_command("roll", key, check=HUNDRED_DICE)["seq"] == first["seq"]
        assert socket.send_command("roll", key, check=TASK)["problem"]["code"] == "key-reused"
    expect_problem(
        gm.call("POST", "/rolls", {"check": HUNDRED_DICE, "label": "x"}, key=key), 422, "key-reused"
    )
    assert gm.get_log()[-1] == first


def test_concurrent_retries_roll_once(gm):
    key = generate_key()
    with ThreadPoolExecutor(20) as pool:
        events = list(pool.map(lambda _: gm.roll(HUNDRED_DICE, key), range(40)))
    assert events == gm.get_log()[1:] * 40


def test_a_retry_succeeds_even_if_a_new_request_would_be_rejected(gm):
    ana, key = gm.add_member("Ana"), generate_key()
    first = ana.roll(key=key)
    expect_ok(gm.call("PATCH", f"/members/{ana.id}", {"role": "spectator"}))
    expect_ok(gm.call("POST", "/seeds"), 201)
    assert ana.roll(key=key) == first


def test_a_key_belongs_to_one_member(gm):
    key = generate_key()
    assert gm.roll(HUNDRED_DICE, key)["result"] != gm.add_member("Ana").roll(HUNDRED_DICE, key)["result"]


@pytest.mark.parametrize("key", ["short", "k" * 129])
def test_a_key_of_the_wrong_length_is_refused(gm, key):
    assert "idempotency-key" in gm.call("POST", "/rolls", {"check": TASK}, key=key).text.lower()
    assert len(gm.get_log()) == 1


def test_a_saved_roll_is_stored_rolled_and_deleted_by_name(gm):
    ana, ben = gm.add_member("Ana"), gm.add_member("Ben")
    expect_ok(gm.call("PUT", "/saved-rolls/room/Kick door", {"check": TASK}))
    own = {"check": HUNDRED_DICE, "visibility": "self", "label": "My secret"}
    expect_ok(ana.call("PUT", "/saved-rolls/mine/kick door", own))

    def send_roll(member, **fields):
        return expect_ok(member.call("POST", "/rolls", {"saved": " KICK DOOR"} | fields), 201)

    assert send_roll(ben)["request"] == TASK
    assert (send_roll(ana)["request"], send_roll(ana)["visibility"]) == (HUNDRED_DICE, "self")
    assert send_roll(ana, visibility="gm")["visibility"] == "gm"
    assert ana.get_room()["saved_rolls"]["mine"] == {"kick door": own}
    assert "My secret" not in ben.call("GET", "/export").text

    expect_problem(ana.call("PUT", "/saved-rolls/room/x", {"check": TASK}), 403, "gm-only")
    expect_ok(ana.call("DELETE", "/saved-rolls/mine/Kick Door"))
    assert send_roll(ana)["request"] == TASK
    expect_problem(ana.call("POST", "/rolls", {"saved": "nothing"}), 404, "no-such-saved-roll")


def test_a_saved_roll_is_checked_when_it_is_saved(gm):
    broken = {"check": {"type": "dice.roll", "expression": "1d20+"}}
    expect_problem(gm.call("PUT", "/saved-rolls/mine/x", broken), 422, "syntax")
    expect_ok(
        gm.call(
            "PUT", "/saved-rolls/mine/hit/miss", {"check": {"type": "dice.roll", "expression": "d20+@str"}}
        )
    )
    assert list(gm.get_room()["saved_rolls"]["mine"]) == ["hit/miss"]

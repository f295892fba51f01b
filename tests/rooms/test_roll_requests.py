"""Roll requests: who sees them, who answers them, and what a secret one discloses."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.exports import assert_both_reject, fetch_export, reveal_seed, verify_in_both
from tests.support.rooms import expect_ok, expect_problem, generate_key

CHECK = {"type": "dice.roll", "expression": "1d20 + @strength >= 15"}
PLAIN_CHECK = {"type": "dice.roll", "expression": "1d20"}
DIFFICULTY = 987_654
SECRET_BODIES = [
    {"check": {"type": "dice.roll", "expression": f"1d20 + @strength >= {DIFFICULTY}"}},
    {"check": {"type": "dice.roll", "expression": "1d20 >= @dc", "variables": {"dc": DIFFICULTY}}},
    {"checks": [{"type": "dice.roll", "expression": f"1d20 >= {DIFFICULTY}"}]},
    {"action": {"type": "legion.task", "character": "ana", "attribute": "strength", "modifier": DIFFICULTY}},
]


@pytest.fixture
def players(gm):
    """Two players, each with a character whose id is their name in lower case."""
    members = [gm.add_member("Ana"), gm.add_member("Ben")]
    for member in members:
        member.put_sheet(member.member["name"].lower())
    return members


def open_request(member, addressees=(), key=None, **body):
    to = {"to": [addressee.id for addressee in addressees]} if addressees else {}
    return expect_ok(member.call("POST", "/roll-requests", body | to, key=key), 201)["seq"]


def send_answer(member, seq, key=None, **fields):
    return member.call("POST", "/rolls", {"answers": seq} | fields, key=key)


@pytest.mark.parametrize("dialect", ["default", "roll20"])
def test_a_command_sets_the_visibility_of_a_request_that_needs_variables(gm, players, dialect):
    ana, ben = players
    check = {"type": "dice.roll", "dialect": dialect}
    blind_check = check | {"expression": f"/blindroll 1d20 + @{{strength}} + {DIFFICULTY}"}
    seq = open_request(gm, [ana], check=blind_check)
    assert expect_ok(send_answer(ana, seq, character="ana"), 201)["visibility"] == "blind"
    assert str(DIFFICULTY) not in json.dumps([fetch_export(ana), fetch_export(ben)])
    body = {"check": check | {"expression": "/selfroll 1d20 + @{strength}"}, "to": [ana.id]}
    expect_problem(gm.call("POST", "/roll-requests", body), 422, "cannot-be-hidden")


def test_a_command_in_a_variable_cannot_hide_an_answer_from_gms(gm, players):
    seq = open_request(gm, players, check={"type": "dice.roll", "dialect": "roll20", "expression": "@{roll}"})
    response = send_answer(players[0], seq, variables={"roll": "/selfroll 1d20"})
    expect_problem(response, 422, "visibility-conflict")


def test_each_addressee_answers_once_with_their_own_character(gm, players):
    (ana, ben), cy, key = players, gm.add_member("Cy"), generate_key()
    seq = open_request(gm, players, key, check=CHECK, label="Strength")
    assert open_request(gm, players, key, check=CHECK, label="Strength") == seq
    assert ana.get_room()["roll_requests"][str(seq)]["check"] == CHECK
    assert cy.get_room()["roll_requests"] == {}
    expect_problem(send_answer(cy, seq), 403, "not-yours")
    expect_problem(send_answer(ana, seq), 422, "unknown-variable")
    expect_problem(send_answer(ana, seq, character="ana", visibility="self"), 422, "invalid-request")
    assert expect_ok(ana.call("POST", "/rolls/odds", {"answers": seq, "character": "ana"}))

    answer = expect_ok(send_answer(ana, seq, key, character="ana"), 201)
    assert (answer["answers"], answer["label"], answer["request"]["variables"]) == (
        seq,
        "Strength",
        {"strength": 4},
    )
    assert expect_ok(send_answer(ana, seq, key, character="ana"), 201) == answer
    expect_problem(send_answer(ana, seq, character="ana"), 409, "request-closed")
    assert ana.get_room()["roll_requests"] == {}
    assert gm.get_room()["roll_requests"][str(seq)]["pending"] == [ben.id]

    with ben.subscribe() as socket:
        assert socket.send_command("roll", answers=seq, character="ben")["type"] == "reply"
    assert gm.get_room()["roll_requests"] == {}
    expect_problem(send_answer(ben, seq), 409, "request-closed")
    expect_problem(send_answer(cy, seq), 403, "not-yours")
    expect_problem(send_answer(ben, 1), 404, "no-such-request")
    reveal_seed(gm)
    verify_in_both(*map(fetch_export, (gm, ana, ben, cy)))


def test_concurrent_requests_know_their_seq_and_concurrent_answers_count_once(gm, players):
    ana = players[0]
    with ThreadPoolExecutor(8) as pool:
        rolls = [pool.submit(ana.roll) for _ in range(20)]
        seqs = list(pool.map(lambda _: open_request(gm, [ana], check=PLAIN_CHECK), range(4)))
        statuses = pool.map(lambda _: send_answer(ana, seqs[0]).status_code, range(6))
        assert sorted(statuses) == [201] + [409] * 5
        assert all(roll.result() for roll in rolls)
    assert sorted(map(int, ana.get_room()["roll_requests"])) == sorted(seqs[1:])


def test_an_answer_cannot_override_the_variables_of_its_request(gm, players):
    check = {"type": "dice.roll", "expression": "1d20 + @bonus >= @dc", "variables": {"dc": 15}}
    seq = open_request(gm, players, check=check)
    answer = expect_ok(send_answer(players[0], seq, variables={"bonus": 2, "DC": 1}), 201)
    assert answer["request"]["variables"] == {"bonus": 2, "dc": 15}


def test_a_requested_action_takes_the_character_of_each_addressee(gm, players):
    seq = open_request(
        gm, players, action={"type": "legion.task", "character": "ana", "attribute": "strength"}
    )
    expect_problem(send_answer(players[1], seq), 403, "not-yours")
    answer = expect_ok(players[1].call("POST", "/actions", {"answers": seq, "character": "ben"}), 201)
    assert (answer["type"], answer["result"]["characters"]) == ("action", ["ben"])
    assert expect_ok(send_answer(players[0], seq), 201)["result"]["characters"] == ["ana"]
    reveal_seed(gm)
    verify_in_both(*map(fetch_export, (gm, *players)))


@pytest.mark.parametrize("body", SECRET_BODIES)
@pytest.mark.parametrize("options", [{"secret": True}, {"visibility": "blind"}])
def test_secret_inputs_reach_no_player_through_results_odds_or_errors(gm, players, body, options):
    ana, ben = players
    seq = open_request(gm, players, **body, **options)
    replies = [
        ana.get_room(),
        expect_problem(ana.call("POST", "/rolls/odds", {"answers": seq}), 403, "concealed"),
        expect_problem(ana.call("POST", "/actions/odds", {"answers": seq}), 403, "concealed"),
        expect_problem(send_answer(ana, seq, variables={"dc": 1}), 422, "invalid-request"),
        expect_problem(send_answer(ana, seq, character="ana", dice=[1]), 409, "answer-failed"),
        answer := expect_ok(send_answer(ana, seq, character="ana"), 201),
        ana.call("POST", "/rerolls", {"seq": answer["seq"], "dice_indexes": [0]}).json(),
    ]
    assert "physical_dice" in gm.get_log()[-2]["reason"] or "variable" in gm.get_log()[-2]["reason"]
    assert replies[-1]["status"] in (403, 409)
    assert gm.get_log()[-1]["proof"]["salt"]
    reveal_seed(gm)
    exports = list(map(fetch_export, (gm, ana, ben)))
    verify_in_both(*exports)
    assert str(DIFFICULTY) in json.dumps(exports[0])
    text = json.dumps([replies, exports[1:], expect_ok(ana.call("GET", "/statistics"))])
    assert not any(secret in text for secret in (str(DIFFICULTY), '"sides"', '"total"', '"reason": "This'))


def test_a_player_asks_for_a_contest_that_any_gm_answers_in_one_call(gm, players):
    ana, ben = players
    gm.put_sheet("ogre", visibility="name_only", attributes={"strength": 9})
    gm.put_sheet("lurker", visibility="hidden")

    def build_body(*character_ids):
        entrants = [{"character": character_id, "attribute": "strength"} for character_id in character_ids]
        return {"action": {"type": "legion.conflict", "entrants": entrants}}

    for body, status, code in [
        (build_body("ana", "lurker"), 404, "no-such-character"),
        (build_body("ben", "ogre"), 403, "not-yours"),
        (build_body("ana", "ogre") | {"to": [ben.id]}, 403, "gm-only"),
        ({"check": PLAIN_CHECK, "to": [gm.id]}, 403, "gm-only"),
    ]:
        expect_problem(ana.call("POST", "/roll-requests", body), status, code)
    seq = open_request(ana, **build_body("ana", "ogre"))
    assert list(ana.get_room()["roll_requests"]) == list(gm.get_room()["roll_requests"]) == [str(seq)]
    expect_problem(send_answer(ana, seq), 403, "not-yours")
    other_action = {"type": "legion.task", "character": "ogre", "attribute": "strength"}
    expect_problem(
        gm.call("POST", "/actions", {"answers": seq, "action": other_action}), 422, "invalid-request"
    )
    amended = build_body("ogre", "ana")
    assert (
        expect_ok(gm.call("POST", "/actions", {"answers": seq} | amended), 201)["request"]
        == amended["action"]
    )
    assert (
        ana.get_log()[-1]["concealed"],
        ana.get_log()[-1]["answers"],
        ana.get_room()["roll_requests"],
    ) == (
        True,
        seq,
        {},
    )
    expect_problem(send_answer(gm, seq), 409, "request-closed")
    reveal_seed(gm)
    verify_in_both(*map(fetch_export, (gm, ana, ben)))

    own_seqs = [open_request(ana, **build_body("ana", "ogre")) for _ in range(10)]
    expect_problem(ana.call("POST", "/roll-requests", build_body("ana", "ogre")), 409, "limit")
    expect_problem(ben.call("DELETE", f"/roll-requests/{own_seqs[0]}"), 403, "gm-only")
    expect_ok(ana.call("DELETE", f"/roll-requests/{own_seqs[0]}"))


def test_a_cancelled_request_leaves_the_room_and_cannot_be_answered(gm, players):
    ana, ben = players
    with gm.subscribe() as socket:
        seq = socket.send_command(
            "roll_request", check=PLAIN_CHECK, to=[ana.id], visibility="gm", label="Trap"
        )["seq"]
        expect_problem(ana.call("DELETE", f"/roll-requests/{seq}"), 403, "gm-only")
        assert socket.send_command("roll_request_cancellation", seq=seq)["type"] == "reply"
    assert ana.get_log()[-1]["changes"] == [{"op": "remove", "path": f"/roll_requests/{seq}"}]
    assert "Trap" not in json.dumps(ben.get_log())
    expect_problem(send_answer(ana, seq), 409, "request-closed")
    expect_problem(gm.call("DELETE", f"/roll-requests/{seq}"), 409, "request-closed")


def test_a_request_that_nobody_could_answer_is_refused(gm, players):
    gm.put_sheet("lurker", visibility="hidden")
    spectator = gm.add_member("Cy", spectator=True)
    for fields, status, code in [
        ({"to": None}, 422, "invalid-request"),
        ({"to": [spectator.id]}, 422, "invalid-request"),
        ({"visibility": "self"}, 422, "cannot-be-hidden"),
        ({"character": "lurker"}, 409, "mixed-secrecy"),
        ({"check": PLAIN_CHECK | {"dice": [20]}}, 422, "invalid-request"),
        ({"check": PLAIN_CHECK | {"expression": "1d"}}, 422, "syntax"),
        ({"check": None, "action": {"type": "table.advance-clock", "hours": 1}}, 422, "invalid-request"),
    ]:
        body = {"check": PLAIN_CHECK, "to": [players[0].id]} | fields
        expect_problem(gm.call("POST", "/roll-requests", body), status, code)


@pytest.mark.parametrize(
    "forge_request",
    [
        lambda request: request.update(to=["another"]),
        lambda request: request["check"].update(expression="1d4"),
    ],
    ids=["addressee", "expression"],
)
def test_an_answer_that_differs_from_its_request_fails_verification(gm, players, forge_request):
    seq = open_request(gm, players, check=PLAIN_CHECK)
    expect_ok(send_answer(players[0], seq), 201)
    reveal_seed(gm)
    export = fetch_export(gm.add_member("Cy"))
    forge_request(export["events"][seq - 1]["roll_request"])
    assert_both_reject(export, seq + 1)

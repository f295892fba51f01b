"""Every visibility against every kind of member, on every path, by the bytes that are sent."""

import json
from contextlib import ExitStack

import pytest

from tests.support.rooms import expect_ok, expect_problem, generate_key

SECRET_CHECK = {"type": "dice.roll", "expression": "3d977+424242"}
SECRET_LABEL = "poison in the wine"
SEEN_BY = {
    "public": {"roller", "gm", "player", "spectator"},
    "gm": {"roller", "gm"},
    "blind": {"gm"},
    "self": {"roller"},
}
HIDDEN_FIELDS = {"seq", "cursor", "type", "at", "member", "changes", "visibility", "hidden"}


@pytest.fixture
def members(gm):
    return {
        "gm": gm,
        "roller": gm.add_member("Ana"),
        "player": gm.add_member("Ben"),
        "spectator": gm.add_member("Cy", spectator=True),
    }


def find_secrets(text):
    return {secret for secret in (SECRET_LABEL, "3d977", '"sides"', '"outcome"') if secret in text}


@pytest.mark.parametrize("visibility", SEEN_BY)
def test_a_roll_reaches_only_those_who_may_see_it(service, members, visibility):
    cursor, key = members["gm"].get_room()["cursor"], generate_key()
    body = {"check": SECRET_CHECK, "label": SECRET_LABEL, "visibility": visibility}
    sent = {name: [] for name in members}
    with ExitStack() as stack:
        sockets = {name: stack.enter_context(member.subscribe()) for name, member in members.items()}
        sent["roller"] += [members["roller"].call("POST", "/rolls", body, key=key).text for _ in range(2)]
        assert sockets["roller"].send_command("roll", key, **body)["type"] == "reply"
        live = {name: socket.receive_event() for name, socket in sockets.items()}
        for name, socket in sockets.items():
            sent[name].append("".join(socket.raw))
    expect_ok(members["gm"].call("POST", "/seeds"), 201)

    for name, member in members.items():
        with member.subscribe(after=cursor) as socket:
            assert socket.receive_event() == live[name]
            sent[name].append("".join(socket.raw))
        sent[name] += [
            member.call("GET", "/events", after=cursor).text,
            member.call("GET", "/events", before="end").text,
            member.call("GET", "/export").text,
        ]
        sees = name in SEEN_BY[visibility]
        assert [len(find_secrets(text)) for text in sent[name]] == [4 * sees] * len(sent[name]), name
        if not sees:
            assert live[name].keys() == HIDDEN_FIELDS
            assert not any(key in text for text in sent[name] if '"reply"' not in text)
    assert json.loads(sent["roller"][0]) == json.loads(sent["roller"][1]) == live["roller"]

    conflict = members["roller"].call("POST", "/rolls", body | {"label": "other"}, key=key)
    assert not find_secrets(json.dumps(expect_problem(conflict, 422, "key-reused")))
    log = service.log.read_text()
    assert not find_secrets(log)
    assert not any(
        secret in log for secret in [members["gm"].invite, *(member.token for member in members.values())]
    )


@pytest.mark.parametrize("visibility", ["gm", "blind", "self"])
def test_only_members_who_see_a_roll_can_reveal_it(members, visibility):
    seq = members["roller"].roll(SECRET_CHECK, visibility=visibility, label=SECRET_LABEL)["seq"]
    for name, member in members.items():
        response = member.call("POST", "/reveals", {"seq": seq})
        if name in SEEN_BY[visibility]:
            assert expect_ok(response, 201)["event"] == member.get_log()[seq - 1]
            assert members["spectator"].get_log()[-1] == response.json()
        else:
            assert not find_secrets(json.dumps(expect_problem(response, 403, "not-yours")))


def test_only_a_hidden_roll_is_revealed(gm):
    expect_problem(gm.call("POST", "/reveals", {"seq": gm.roll()["seq"]}), 409, "not-hidden")
    expect_problem(gm.call("POST", "/reveals", {"seq": 99}), 404, "no-such-event")


def test_a_token_that_a_gm_reissues_cannot_read_self_rolls(gm):
    ana, key = gm.add_member("Ana"), generate_key()
    seq = ana.roll(SECRET_CHECK, key, visibility="self")["seq"]
    to_gm = ana.roll(visibility="gm")
    ana = ana.with_membership(expect_ok(ana.call("POST", "/members/me/token"), 201))
    assert "result" in ana.get_log()[seq - 1]

    holder = gm.with_membership(expect_ok(gm.call("POST", f"/members/{ana.id}/token"), 201))
    assert holder.roll(SECRET_CHECK, key, visibility="self")["hidden"]
    assert "3d977" not in holder.call("GET", "/export").text
    expect_problem(holder.call("POST", "/reveals", {"seq": seq}), 403, "not-yours")
    assert holder.get_log()[to_gm["seq"] - 1] == to_gm
    assert "result" in holder.roll(visibility="self")


def test_access_to_a_blind_roll_follows_the_current_role(gm):
    ana = gm.add_member("Ana")
    seq = ana.roll(visibility="blind")["seq"]
    for role, sees in (("gm", True), ("player", False)):
        expect_ok(gm.call("PATCH", f"/members/{ana.id}", {"role": role}))
        assert ("result" in ana.get_log()[seq - 1]) is sees

import subprocess
import sys

import jsonpatch
import pytest

from tests.support.rooms import TASK, MemberClient, expect_ok, expect_problem, generate_key

pytestmark = pytest.mark.slow


def test_joining_needs_the_current_invite(gm, http):
    def join_room(invite):
        return http.post(f"/v1/rooms/{gm.room_id}/members", json={"name": "Ana", "invite": invite})

    assert expect_ok(join_room(f" {gm.invite.upper()}\n"), 201)["member"]["role"] == "player"
    invite = expect_ok(gm.call("POST", "/invite"), 201)["invite"]
    expect_problem(join_room(gm.invite), 403, "bad-invite")
    expect_ok(join_room(invite), 201)
    assert len(gm.get_room()["members"]) == 3


def test_a_token_is_valid_only_for_its_room(gm, http):
    other = MemberClient.create_room(http)
    for token in (other.token, gm.room_id + other.token[len(gm.room_id) :], gm.invite):
        unauthorized = gm.with_membership({"token": token, "member": gm.member})
        expect_problem(unauthorized.call("GET"), 401, "bad-token")
        with unauthorized.open_socket() as socket:
            assert socket.wait_for_close_code() == 4501
    expect_problem(http.get(f"/v1/rooms/{gm.room_id}"), 401, "unauthorized")


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PATCH", "", {"name": "Mine"}),
        ("DELETE", "", None),
        ("POST", "/invite", None),
        ("POST", "/seeds", None),
        ("PATCH", "/members/me", {"role": "gm"}),
        ("PATCH", "/members/GM", {"name": "Fool"}),
        ("DELETE", "/members/GM", None),
        ("POST", "/members/GM/token", None),
    ],
)
def test_a_player_gets_403_on_gm_only_calls(gm, method, path, body):
    expect_problem(gm.add_member("Ana").call(method, path.replace("GM", gm.id), body), 403, "gm-only")
    assert len(gm.get_log()) == 2


def test_a_spectator_cannot_roll(gm):
    expect_problem(
        gm.add_member("Cy", spectator=True).call("POST", "/rolls", {"check": TASK}), 403, "spectator"
    )


def test_the_last_gm_cannot_leave_or_be_demoted(gm):
    expect_problem(gm.call("DELETE", "/members/me"), 409, "last-gm")
    expect_problem(gm.call("PATCH", "/members/me", {"role": "player"}), 409, "last-gm")
    expect_ok(gm.call("PATCH", f"/members/{gm.add_member('Ana').id}", {"role": "gm"}))
    assert expect_ok(gm.call("DELETE", "/members/me"))["change"] == "removed"


def test_a_second_device_is_the_same_member(gm):
    ana = gm.add_member("Ana")
    roll = ana.roll(visibility="self")
    phone = ana.with_membership(expect_ok(ana.call("POST", "/members/me/devices"), 201))
    assert phone.get_log() == ana.get_log()
    assert roll in phone.get_log()


@pytest.mark.parametrize(
    ("method", "path", "body", "code", "status"),
    [
        ("DELETE", "/members/ANA", None, 4503, 401),
        ("POST", "/members/ANA/token", None, 4501, 401),
        ("PATCH", "/members/ANA", {"role": "spectator"}, 4001, 403),
        ("DELETE", "", None, 4504, 404),
    ],
)
def test_revoked_access_closes_the_socket_and_rejects_rolls(gm, method, path, body, code, status):
    ana = gm.add_member("Ana")
    with ana.subscribe() as socket:
        assert gm.call(method, path.replace("ANA", ana.id), body).is_success
        assert socket.wait_for_close_code() == code
    expect_ok(ana.call("POST", "/rolls", {"check": TASK}), status)


def test_a_retried_removal_returns_the_first_event(gm):
    path, key = f"/members/{gm.add_member('Ana').id}", generate_key()
    assert expect_ok(gm.call("DELETE", path, key=key)) == expect_ok(gm.call("DELETE", path, key=key))
    expect_problem(gm.call("DELETE", path), 404, "no-such-member")


def test_applying_changes_reproduces_the_snapshot(gm):
    ana = gm.add_member("Ana")
    copies = {member: member.get_room() for member in (gm, ana)}
    ben, _ = gm.add_member("Ben"), gm.add_member("Cy")
    expect_ok(ben.call("PUT", "/saved-rolls/mine/own", {"check": TASK}))
    expect_ok(ana.call("PUT", "/saved-rolls/mine/a~b/c", {"check": TASK}))
    expect_ok(gm.call("PUT", "/saved-rolls/room/shared", {"check": TASK}))
    expect_ok(ana.call("PATCH", "/members/me", {"name": "Anna"}))
    expect_ok(gm.call("DELETE", f"/members/{ben.id}"))
    expect_ok(
        gm.call("PATCH", "", {"name": "Moved", "game": "Legion", "house_rules": {"ties_succeed": True}})
    )
    expect_ok(gm.call("POST", "/seeds"), 201)
    for member, copy in copies.items():
        for event in member.get_page(after=copy["cursor"])["events"]:
            copy = jsonpatch.apply_patch(copy, event["changes"]) | {"cursor": event["cursor"]}
        assert copy == member.get_room()
        assert [member["name"] for member in copy["members"]] == ["GM", "Anna", "Cy"]
        assert (copy["game"], copy["seed"]["number"]) == ("legion", 2)


def test_the_501st_join_is_rejected(gm, http):
    for number in range(499):
        gm.add_member(f"Guest {number}")
    response = http.post(f"/v1/rooms/{gm.room_id}/members", json={"name": "Late", "invite": gm.invite})
    expect_problem(response, 409, "room-full")


def test_the_operator_recovers_a_lost_gm_token(start, store_settings):
    service = start(heartbeat_seconds=5, **store_settings)
    gm = MemberClient.create_room(service.http)

    def run_recovery(*options):
        command = [sys.executable, "-m", "dicehall", "recover", gm.room_id, *options]
        return subprocess.run(command, env=service.env, capture_output=True, text=True)

    with gm.subscribe() as socket:
        recovered = gm.with_membership({"token": run_recovery().stdout.strip(), "member": gm.member})
        assert socket.wait_for_close_code() == 4501
    expect_problem(gm.call("GET"), 401, "bad-token")
    event = recovered.get_log()[-1]
    assert (event["change"], event["member"], event["subject"]) == ("token_reissued", None, gm.member)

    second = gm.add_member("Ana")
    expect_ok(recovered.call("PATCH", f"/members/{second.id}", {"role": "gm"}))
    assert f"{second.id}  Ana" in run_recovery().stderr
    assert run_recovery("--member", second.id).returncode == 0

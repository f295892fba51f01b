"""Requests that issue a secret, their retries, and a member's devices."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dicehall_schemas.rooms import MAX_DEVICES
from tests.support.rooms import TASK, MemberClient, expect_ok, expect_problem, generate_key


def send_join(gm, key, name="Ana", invite=None):
    body = {"name": name, "invite": invite or gm.invite}
    return gm.http.post(f"/v1/rooms/{gm.room_id}/members", json=body, headers={"Idempotency-Key": key})


def add_device(member):
    return member.with_membership(expect_ok(member.call("POST", "/members/me/devices"), 201))


def list_devices(member):
    return expect_ok(member.call("GET", "/members/me/devices"))["devices"]


def test_concurrent_retries_of_a_join_make_one_member(gm):
    key = generate_key()
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: expect_ok(send_join(gm, key), 201), range(4)))
    assert replies == [replies[0]] * 4
    assert [member["name"] for member in gm.with_membership(replies[0]).get_room()["members"]] == [
        "GM",
        "Ana",
    ]


def test_a_retried_join_succeeds_after_the_invite_is_replaced(gm):
    key = generate_key()
    first = expect_ok(send_join(gm, key), 201)
    new_invite = expect_ok(gm.call("POST", "/invite"), 201)["invite"]
    assert expect_ok(send_join(gm, key), 201) == first
    expect_problem(send_join(gm, key, invite=new_invite), 422, "key-reused")
    expect_problem(send_join(gm, key, name="Ben"), 422, "key-reused")


def test_a_retried_creation_returns_the_same_room(http):
    def create_room(name):
        return http.post("/v1/rooms", json={"name": name}, headers={"Idempotency-Key": key})

    key = generate_key()
    first = expect_ok(create_room("Friday"), 201)
    assert expect_ok(create_room("Friday"), 201) == first
    expect_problem(create_room("Saturday"), 422, "key-reused")
    gm = MemberClient(http, first["id"], first)
    assert gm.add_member("Ana").get_room()["name"] == "Friday"
    expect_problem(gm.call("POST", "/rolls", {"check": TASK}, key=key), 422, "key-reused")


def test_a_roll_cannot_publish_the_key_of_a_join(gm):
    key = generate_key()
    ana = gm.with_membership(expect_ok(send_join(gm, key), 201))
    expect_problem(ana.call("POST", "/rolls", {"check": TASK}, key=key), 422, "key-reused")


@pytest.mark.parametrize(
    "path", ["/invite", "/members/me/devices", "/members/me/token", "/members/ANA/token"]
)
def test_a_retry_returns_the_same_secret_only_to_the_same_token(gm, path):
    path, key = path.replace("ANA", gm.add_member("Ana").id), generate_key()
    phone = add_device(gm)
    phone.get_room()
    first = expect_ok(gm.call("POST", path, key=key), 201)
    event_count = len(gm.get_log())
    assert expect_ok(gm.call("POST", path, key=key), 201) == first
    expect_problem(phone.call("POST", path, key=key), 422, "key-reused")
    assert len(gm.get_log()) == event_count
    if "token" in first:
        assert gm.with_membership(first).get_room()["me"] == first["member"]["id"]
    else:
        expect_ok(send_join(gm, generate_key(), invite=first["invite"]), 201)


def test_the_store_has_neither_a_secret_nor_the_key_that_derives_it(start, tmp_path):
    service = start()
    gm, keys = MemberClient.create_room(service.http), [generate_key(), generate_key()]
    ana = gm.with_membership(expect_ok(send_join(gm, keys[0]), 201))
    link = expect_ok(ana.call("POST", "/members/me/devices", key=keys[1]), 201)
    service.stop()
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").iterdir())
    assert ana.id.encode() in stored
    for secret in (gm.token, gm.invite, ana.token, link["token"], *keys):
        assert secret.encode() not in stored + service.log.read_bytes()


def test_old_tokens_are_revoked_when_the_reissued_one_is_first_used(gm):
    lost, received = (
        gm.with_membership(expect_ok(gm.call("POST", "/members/me/token"), 201)) for _ in range(2)
    )
    with gm.subscribe() as old_socket:
        roll = gm.roll(visibility="self")
        with received.subscribe() as new_socket:
            assert old_socket.wait_for_close_code() == 4501
            assert new_socket.send_command("roll", check=TASK)["type"] == "reply"
    for revoked in (gm, lost):
        expect_problem(revoked.call("GET"), 401, "bad-token")
    assert roll in received.get_log()


def test_concurrent_first_uses_of_a_token_log_one_event(gm):
    phone = add_device(gm)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: phone.get_room(), range(4)))
    assert [event["change"] for event in gm.get_log()] == ["created", "device_added", "token_activated"]


def test_unused_links_do_not_exhaust_the_tokens(gm):
    links = [add_device(gm) for _ in range(2 * MAX_DEVICES)]
    assert len(list_devices(gm)) == MAX_DEVICES
    expect_problem(links[0].call("GET"), 401, "bad-token")
    for link in links[1 - MAX_DEVICES :]:
        link.get_room()
    expect_problem(gm.call("POST", "/members/me/devices"), 409, "too-many-devices")
    assert len(list_devices(gm.with_membership(expect_ok(gm.call("POST", "/members/me/token"), 201)))) == 1


def test_removing_a_device_revokes_only_its_token(gm):
    phone, link = add_device(gm), expect_ok(gm.call("POST", "/members/me/devices"), 201)
    with phone.subscribe() as phone_socket, gm.subscribe() as socket:
        states = [(device["used"], device["current"]) for device in list_devices(phone)]
        assert states == [(True, False), (True, True), (False, False)]
        expect_ok(phone.call("DELETE", "/members/me/devices/current"))
        assert phone_socket.wait_for_close_code() == 4501
        assert socket.send_command("roll", check=TASK)["type"] == "reply"
    expect_problem(gm.call("DELETE", "/members/me/devices/current"), 409, "last-device")
    path = f"/members/me/devices/{link['device_id']}"
    expect_problem(gm.add_member("Ana").call("DELETE", path), 404, "no-such-device")
    assert expect_ok(gm.call("DELETE", path))["change"] == "device_removed"
    for revoked in (phone, gm.with_membership(link)):
        expect_problem(revoked.call("GET"), 401, "bad-token")

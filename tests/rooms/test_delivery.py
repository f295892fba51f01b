import json
import socket as tcp
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.sync.client import connect

from tests.support.rooms import TASK, MemberClient, SocketClient, expect_problem, generate_key

pytestmark = pytest.mark.slow

THOUSAND_DICE = {"type": "dice.roll", "expression": "1000d1000000"}


def test_a_resume_replays_just_what_was_missed(gm):
    seen, *missed = [gm.roll() for _ in range(4)]
    with gm.subscribe(after=seen["cursor"]) as socket:
        live = gm.roll()
        assert socket.receive_events(4) == [*((event, True) for event in missed), (live, False)]
    assert (socket.welcome["complete"], socket.welcome["seq"]) == (True, missed[-1]["seq"])


def test_resuming_an_idle_room_is_complete(gm):
    cursor = gm.get_room()["cursor"]
    assert gm.get_page(after=cursor) == {"events": [], "cursor": cursor, "more": False, "complete": True}
    with gm.subscribe(after=cursor) as socket:
        assert socket.welcome["complete"]
        assert socket.welcome["room"] == gm.get_room()


def test_an_unknown_cursor_gets_an_incomplete_welcome(gm, http):
    other = MemberClient.create_room(http)
    gm.roll()
    for cursor in (other.get_room()["cursor"], [other.roll() for _ in range(9)][-1]["cursor"]):
        assert not gm.get_page(after=cursor)["complete"]
        assert not gm.get_page(before=cursor)["complete"]
        with gm.subscribe(after=cursor) as socket:
            assert not socket.welcome["complete"]
            assert [(gm.roll(), False)] == socket.receive_events(1)
    expect_problem(gm.call("GET", "/events", after="yesterday"), 422, "bad-cursor")


def test_the_log_pages_forwards_and_backwards(gm):
    for _ in range(6):
        gm.roll()
    forward, backward = [gm.get_page(limit=3)], [gm.get_page(before="end", limit=3)]
    while forward[-1]["more"]:
        forward.append(gm.get_page(after=forward[-1]["cursor"], limit=3))
    while backward[-1]["more"]:
        backward.append(gm.get_page(before=backward[-1]["cursor"], limit=3))
    assert [[event["seq"] for event in page["events"]] for page in forward] == [[1, 2, 3], [4, 5, 6], [7]]
    assert [[event["seq"] for event in page["events"]] for page in backward] == [[5, 6, 7], [2, 3, 4], [1]]
    assert all(page["complete"] for page in forward + backward)
    assert gm.get_page(after="", limit="") == gm.get_page()


def test_reads_of_a_trimmed_log_are_marked_incomplete(start, store_settings):
    gm = MemberClient.create_room(start(log_events=100, log_trim=True, **store_settings).http)
    key = generate_key()
    rolls = [gm.roll(key=key)] + [gm.roll() for _ in range(109)]
    retained = gm.get_page(limit=1000)
    assert (retained["events"], retained["complete"]) == (rolls[-100:], False)
    assert gm.get_page(after=rolls[-101]["cursor"])["complete"]
    assert not gm.get_page(after=rolls[-102]["cursor"])["complete"]
    assert not gm.get_page(before="end", limit=1000)["complete"]
    assert gm.call("GET", "/export").json()["complete"] is False
    with gm.subscribe(after=rolls[0]["cursor"]) as socket:
        assert not socket.welcome["complete"]
    expect_problem(gm.call("POST", "/rolls", {"check": TASK}, key=key), 410, "event-trimmed")


def test_joining_during_a_burst_misses_and_repeats_nothing(gm):
    cursor = gm.get_room()["cursor"]
    with ThreadPoolExecutor(8) as pool:
        rolls = [pool.submit(gm.roll) for _ in range(300)]
        rolls[50].result()
        with gm.subscribe(after=cursor) as socket:
            received = socket.receive_events(300)
    assert received == [(event, event["seq"] <= socket.welcome["seq"]) for event in gm.get_log()[1:]]


def test_a_stalled_client_is_closed_without_delaying_others(gm):
    narrow = tcp.socket()
    narrow.setsockopt(tcp.SOL_SOCKET, tcp.SO_RCVBUF, 4096)
    narrow.connect((gm.http.base_url.host, gm.http.base_url.port))
    with connect(gm.socket_url, sock=narrow, max_queue=1) as connection, gm.subscribe() as healthy:
        stalled = SocketClient(connection)
        stalled.send({"type": "hello", "token": gm.token})
        stalled.receive_frame("welcome")
        for _ in range(250):
            assert healthy.send_command("roll", check=THOUSAND_DICE)["seq"] == healthy.receive_event()["seq"]
        assert stalled.wait_for_close_code() == 4000
    frames = [frame for frame in map(json.loads, stalled.raw) if frame["type"] == "events"]
    received = [event for frame in frames for event in frame["events"]]
    with gm.subscribe(after=received[-1]["cursor"]) as socket:
        received += [event for event, _ in socket.receive_events(250 - len(received))]
    assert [event["seq"] for event in received] == list(range(2, 252))


def test_presence_lists_the_members_with_open_sockets(gm):
    ana = gm.add_member("Ana")
    with gm.subscribe() as socket:
        assert socket.receive_frame("presence")["online"] == [gm.id]
        with ana.subscribe() as other, ana.subscribe():
            assert (
                socket.receive_frame("presence")["online"]
                == other.receive_frame("presence")["online"]
                == sorted([gm.id, ana.id])
            )
        assert socket.receive_frame("presence")["online"] == [gm.id]


def test_only_a_client_that_ignores_pings_is_closed(start):
    gm = MemberClient.create_room(start(heartbeat_seconds=0.3, hello_seconds=1).http)
    with gm.subscribe() as silent, gm.subscribe() as lively, connect(gm.socket_url, proxy=None) as mute:
        silent.send = lambda _: None
        for _ in range(8):
            lively.receive_frame("ping")
        assert lively.send_command("roll", check=TASK)["type"] == "reply"
        assert silent.wait_for_close_code() == SocketClient(mute).wait_for_close_code() == 4004


@pytest.mark.parametrize("first", ["hello", '{"type": "pong"}', '{"type": "hello"}'])
def test_the_first_frame_must_be_a_hello(gm, first):
    with connect(gm.socket_url, proxy=None) as connection:
        connection.send(first)
        socket = SocketClient(connection)
        assert socket.receive_frame("error")["problem"]["status"] in {400, 422}
        assert socket.wait_for_close_code() == 4500


def test_an_invalid_frame_gets_an_error_and_leaves_the_socket_open(gm):
    key = generate_key()
    with gm.subscribe() as socket:
        for frame in ("{", "[" * 20_000, b"\xff", '{"type": "dance"}', '{"type": "roll", "id": 7}'):
            socket.connection.send(frame)
            assert socket.receive_frame("error")["id"] is None
        error = socket.send_command("roll", key, check={"type": "legion.task"})
        assert (error["id"], error["problem"]["errors"][0]["pointer"]) == (key, "/check/attribute")
        socket.send({"type": "ping"})
        socket.receive_frame("pong")
        assert socket.send_command("roll", key, check=TASK) == {"type": "reply", "id": key, "seq": 2}
        socket.connection.send(" " * 70_000)
        assert socket.wait_for_close_code() == 1009


def test_inline_reply_arrives_with_its_event_and_only_to_its_sender(gm):
    guest, key = gm.add_member("Mira"), generate_key()
    with gm.subscribe(inline_replies=True) as sender, guest.subscribe(inline_replies=True) as listener:
        sender.send({"type": "roll", "id": key, "check": TASK})
        frame = sender.receive_frame("events", "reply")
        [event] = frame["events"]
        assert frame["replies"] == [{"id": key, "seq": event["seq"]}]
        assert listener.receive_frame("events") == {"type": "events", "events": [event], "replayed": False}
        # A retry has no new event to carry its reply.
        assert sender.send_command("roll", key, check=TASK) == {
            "type": "reply",
            "id": key,
            "seq": event["seq"],
        }
        assert sum('"type":"reply"' in text for text in sender.raw) == 1

"""One set of scenarios for the room client of every language. `SDK_LANGUAGES` selects the languages."""

import os
import re
import sys
from contextlib import ExitStack

import httpx2
import pytest

from tests.sdks.driver import Driver, describe_event
from tests.sdks.fault_proxy import FaultProxy
from tests.sdks.projects import ROOT, run_command
from tests.support.processes import Service, wait_until
from tests.support.rooms import MemberClient, expect_ok, generate_key

pytestmark = pytest.mark.slow

LANGUAGES = os.environ.get("SDK_LANGUAGES", "typescript python kotlin").split()
D6 = {"type": "dice.roll", "expression": "1d6"}


@pytest.fixture(params=LANGUAGES)
def project(request, get_project):
    return get_project(request.param)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def gm(http):
    return MemberClient.create_room(http)


@pytest.fixture
def proxy(service):
    with FaultProxy(service.port) as proxy:
        yield proxy


@pytest.fixture
def create_room(stack):
    """Starts a service, and returns the GM of a new room on it."""

    def create_room(service):
        stack.enter_context(service)
        return MemberClient.create_room(stack.enter_context(httpx2.Client(base_url=service.url, timeout=30)))

    return create_room


@pytest.fixture
def connect(project, stack):
    def connect(member, url=None, *, waits=True, **options):
        options = {
            "baseUrl": url or str(member.http.base_url),
            "roomId": member.room_id,
            "token": member.token,
        } | options
        driver = stack.enter_context(Driver(project, **options))
        if waits:
            driver.call("ready")
        return driver

    return connect


def create_labels(prefix, count):
    return [f"{prefix} {index}" for index in range(count)]


def list_labels(events):
    return [event["label"] for event in events if event["type"] == "roll"]


def wait_for_presence(client):
    """A frame that arrives after a fault would restart the client's timeout."""
    wait_until(lambda: client.call("snapshot")["online"])


def assert_events_match_log(client, member, first_seq):
    expected = [describe_event(event) for event in member.get_log() if event["seq"] >= first_seq]
    client.wait_for_event(expected[-1]["seq"])
    assert client.events == expected


def test_package_has_licence_and_working_readme_example(project, service):
    for name in ("LICENSE", "NOTICE"):
        assert (project.package_directory / name).read_text() == (ROOT / name).read_text()
    output = run_command(*project.readme_command, service.url, cwd=project.directory, timeout=50)
    assert "against 8" in output


def test_room_matches_a_new_snapshot_after_changes(gm, connect):
    ana = gm.add_member("Ana")
    client = connect(ana)
    sheet = {
        "game": "legion",
        "name": "Véra",
        "attributes": {"Strength": 5},
        "skills": {"a/b~c": 1, "Climb": 2},
    }
    client.call("request", method="PUT", path="/session/characters/vera", body=sheet)
    expect_ok(gm.call("PUT", "/session/characters/ogre", sheet | {"kind": "npc"}), 201)
    expect_ok(ana.call("PATCH", "/session/characters/vera", {"skills": {"a/b~c": None}}))
    client.call("act", body={"action": {"type": "legion.task", "character": "vera", "attribute": "Strength"}})
    bo = gm.add_member("Bo")
    gm.add_member("Cy")
    expect_ok(gm.call("DELETE", f"/members/{bo.id}"))
    expect_ok(gm.call("POST", "/actions", {"action": {"type": "table.advance-clock", "days": 2}}), 201)
    assert client.call("roll", body={"check": D6, "visibility": "blind"})["summary"] is None

    assert_events_match_log(client, ana, 3)
    room = client.call("snapshot")["room"]
    assert room == connect(ana).call("snapshot")["room"]
    assert [member["name"] for member in room["members"]] == ["GM", "Ana", "Cy"]
    assert room["session"]["characters"]["vera"]["skills"] == {"Climb": 2}
    assert (room["session"]["clock"]["day"], room["cursor"]) == (3, ana.get_room()["cursor"])
    wait_until(lambda: client.call("snapshot")["online"] == [ana.id])


def test_every_sheet_and_check_is_encoded_and_decoded(gm, http, connect):
    client = connect(gm)
    for game in expect_ok(http.get("/v1/games"))["games"]:
        if game["sheet"]:
            sheet = game["sheet"]["example"] | {"game": game["id"]}
            expect_ok(gm.call("PUT", f"/session/characters/{game['id']}", sheet), 201)
        for check in game["checks"]:
            assert client.call("roll", body={"check": check["example"] | {"type": check["type"]}})["summary"]
    large = "1d6 * 100000 * 100000"
    definition = {
        "name": "Large",
        "steps": [{"name": "total", "expression": large}],
        "outcomes": [{"id": "rolled"}],
    }
    client.call("roll", body={"check": D6 | {"expression": f"{large}; {large}"}})
    client.call("roll", body={"check": {"type": "custom.check", "definition": definition}})
    check = D6 | {"expression": "@damage + @bonus", "variables": {"damage": "2d6", "bonus": 3}}
    assert "2d6" in client.call("roll", body={"check": check})["summary"]
    assert_events_match_log(client, gm, 2)
    assert client.call("snapshot")["room"] == connect(gm).call("snapshot")["room"]


def test_template_keeps_its_undeclared_inputs(gm, connect):
    sheet = {"game": "custom", "name": "Kit", "stats": {"str": 4}}
    expect_ok(gm.call("PUT", "/session/characters/kit", sheet), 201)
    body = {"template": {"type": "legion.task", "attribute": "@str + 1"}, "character": "kit"}
    assert "against 5" in connect(gm).call("roll", body=body)["summary"]


def test_rejected_command_does_not_block_the_next(gm, connect):
    client, key = connect(gm), generate_key()
    error = client.expect_error("roll", body={"check": D6 | {"expression": "2d"}}, key=key)
    assert (error["status"], error["key"]) == (422, key)
    assert client.expect_error("roll", body={"check": D6, "label": "é" * 40_000})["status"] == 413
    assert client.expect_error("request", method="GET", path="/session/characters/nobody")["status"] == 404
    assert client.call("roll", body={"check": D6})["seq"] == 2


def test_repeated_key_returns_the_first_event(gm, connect):
    client, key = connect(gm), generate_key()
    assert client.call("roll", body={"check": D6}, key=key) == client.call(
        "roll", body={"check": D6}, key=key
    )
    assert list_labels(gm.get_log()) == [None]


def call_twice(client, name, body):
    """The second call has the same key, so the client fetches its event over HTTP."""
    key = generate_key()
    result = client.call(name, body=body, key=key)
    assert client.call(name, body=body, key=key) == result
    return result


def test_whisper_is_sent_and_removed_once(gm, connect):
    ana, bo = gm.add_member("Ana"), gm.add_member("Bo")
    client = connect(gm)
    seq, text = call_twice(client, "message", {"text": "Café, at dusk", "to": [ana.id]})
    assert [text, ana.get_log()[-1]["text"], bo.get_log()[-1].get("text")] == ["Café, at dusk", text, None]
    assert call_twice(client, "message_removal", {"seq": seq}) == seq
    assert [(event["type"], event.get("text")) for event in ana.get_log()[seq - 1 :]] == [
        ("message", None),
        ("message_removal", None),
    ]
    assert_events_match_log(client, gm, seq)


def test_roll_request_is_answered_once_and_can_be_cancelled(gm, connect):
    ana = gm.add_member("Ana")
    sheet = {"game": "legion", "name": "Vera", "attributes": {"Strength": 5}}
    expect_ok(ana.call("PUT", "/session/characters/vera", sheet), 201)
    gm_client, client = connect(gm), connect(ana)
    action = {"type": "legion.task", "character": "vera", "attribute": "Strength"}
    roll_seq, action_seq, cancelled_seq = (
        call_twice(gm_client, "roll_request", {"to": [ana.id]} | content)
        for content in ({"check": D6}, {"action": action}, {"check": D6})
    )
    assert "1d6" in client.call("roll", body={"answers": roll_seq})["summary"]
    assert client.expect_error("roll", body={"answers": roll_seq})["status"] in (403, 409)
    assert call_twice(gm_client, "roll_request_cancellation", {"seq": cancelled_seq}) == cancelled_seq
    assert_events_match_log(client, ana, roll_seq)
    assert list(client.call("snapshot")["room"]["roll_requests"]) == [str(action_seq)]
    assert client.call("act", body={"answers": action_seq}) == ana.get_log()[-1]["seq"]
    assert client.call("snapshot")["room"]["roll_requests"] == {}


@pytest.mark.parametrize("options", [{}, {"secret": True}, {"visibility": "blind"}])
def test_requested_action_that_is_answered_as_a_roll_is_decoded(gm, connect, options):
    ana = gm.add_member("Ana")
    ana.put_sheet("vera", game="worlds-of-legend", attributes={"will": 6})
    action = {"type": "worlds-of-legend.act", "character": "vera", "attribute": "will", "difficulty": 10}
    request = expect_ok(gm.call("POST", "/roll-requests", {"action": action, "to": [ana.id]} | options), 201)
    assert connect(ana).call("roll", body={"answers": request["seq"]}) == describe_event(ana.get_log()[-1])


def test_list_of_checks_is_rerolled_once_and_again_after_a_grant(gm, connect):
    client = connect(gm)
    first = client.call("roll", body={"checks": [D6, D6 | {"expression": "2d8"}]})
    second = call_twice(client, "reroll", {"seq": first["seq"], "dice_indexes": [1, 2]})
    assert second["summary"].partition(";")[0] == first["summary"].partition(";")[0]
    body = {"seq": second["seq"], "dice_indexes": [0]}
    assert client.expect_error("reroll", body=body)["code"] == "already-rerolled"
    assert call_twice(client, "reroll_grant", {"seq": first["seq"]}) == first["seq"]
    assert client.call("reroll", body=body)["seq"] == second["seq"] + 2
    assert_events_match_log(client, gm, 2)


@pytest.mark.parametrize("export_format", ["markdown", "html", "csv"])
def test_transcript_is_the_text_of_the_readable_export(gm, connect, export_format):
    gm.roll(label="Café")
    transcript = connect(gm).call("transcript", format=export_format)
    assert "Café" in transcript
    expected = gm.call("GET", "/export", format=export_format).text
    assert transcript.removeprefix("\ufeff") == expected.removeprefix("\ufeff")


def test_saved_cursor_replays_missed_events(gm, connect):
    cursor = gm.roll()["cursor"]
    gm.add_member("Ana")
    gm.roll()
    client = connect(gm, after=cursor)
    client.call("roll", body={"check": D6})
    assert_events_match_log(client, gm, 3)
    assert (client.replayed_seqs, client.resets) == ([3, 4], [])
    assert len(client.call("snapshot")["room"]["members"]) == 2


def test_foreign_cursor_reports_a_reset(gm, http, connect):
    cursor = gm.roll()["cursor"]
    client = connect(gm, after=MemberClient.create_room(http).roll()["cursor"])
    assert wait_until(lambda: client.resets) == [cursor]
    assert (client.call("snapshot")["cursor"], client.events) == (cursor, [])


def test_invalid_token_closes_the_client(gm, connect):
    assert connect(gm, token="wrong", waits=False).expect_error("ready")["status"] == 401


def test_removal_closes_the_client(gm, connect):
    ana = gm.add_member("Ana")
    client = connect(ana)
    expect_ok(gm.call("DELETE", f"/members/{ana.id}"))
    wait_until(lambda: "closed" in client.states)
    assert client.expect_error("roll", body={"check": D6})["code"] == "removed"


def test_close_rejects_a_pending_command_with_its_key(gm, proxy, connect):
    client, key = connect(gm, proxy.url), generate_key()
    proxy.mute_connections()
    call_id = client.start_call("roll", body={"check": D6}, key=key)
    wait_until(lambda: list_labels(gm.get_log()))
    client.call("close")
    assert client.wait_for_response(call_id)["error"] == {"status": 0, "code": "closed", "key": key}


def test_killed_server_loses_and_repeats_nothing(create_room, connect, tmp_path):
    service = Service(tmp_path)
    gm = create_room(service)
    client = connect(gm, retries=12)
    labels, http_labels, call_ids = create_labels("socket", 120), create_labels("http", 2), []
    for batch, http_label in zip((labels[:60], labels[60:]), http_labels, strict=True):
        call_ids += [client.start_call("roll", body={"check": D6, "label": label}) for label in batch]
        client.wait_for_response(call_ids[-58])
        service.kill()
        body = {"check": D6, "label": http_label}
        http_call_id = client.start_call("request", method="POST", path="/rolls", body=body)
        service.start()
        client.wait_for_result(http_call_id)
    results = [client.wait_for_result(call_id) for call_id in call_ids]

    assert_events_match_log(client, gm, 2)
    assert list_labels(results) == labels
    assert [event for event in client.events if event["label"] in labels] == results
    assert [label for label in list_labels(client.events) if label not in labels] == http_labels
    assert "reconnecting" in client.states


def test_cut_connection_resends_a_committed_command_without_repeating_it(gm, proxy, connect):
    client = connect(gm, proxy.url)
    proxy.mute_connections()
    call_id = client.start_call("roll", body={"check": D6, "label": "unanswered"})
    wait_until(lambda: list_labels(gm.get_log()))
    gm.roll(label="missed")
    proxy.cut_connections()
    assert client.wait_for_result(call_id)["seq"] == 2
    assert_events_match_log(client, gm, 2)
    assert (list_labels(client.events), client.replayed_seqs) == (["unanswered", "missed"], [2, 3])
    assert client.states == ["open", "reconnecting", "open"]


def test_silent_connection_times_out(gm, proxy, connect):
    client = connect(gm, proxy.url, timeout=2)
    wait_for_presence(client)
    client.call("request", method="GET", path="")
    proxy.mute_connections()
    call_id = client.start_call("roll", body={"check": D6, "label": "muted"})
    client.call("request", method="POST", path="/rolls", body={"check": D6, "label": "muted"})
    client.wait_for_result(call_id)
    assert_events_match_log(client, gm, 2)
    assert list_labels(client.events) == ["muted", "muted"]
    assert "reconnecting" in client.states


def test_wake_probes_a_silent_connection(project, gm, proxy, connect):
    if project.language == "python":
        pytest.skip("The Python client has no wake(); it pings at each timeout.")
    client = connect(gm, proxy.url, timeout=2)
    wait_for_presence(client)
    proxy.mute_connections()
    gm.roll()
    client.call("wake")
    # Without the probe, the first ping is sent after 30 seconds.
    wait_until(lambda: client.replayed_seqs == [2], 25)


def test_lost_response_to_a_join_creates_one_member(gm, proxy, connect):
    client = connect(gm, proxy.url)
    proxy.drop_next_response()
    token = client.call("join", body={"name": "Ana", "invite": gm.invite})["token"]
    keys = re.findall(rb"(?i)idempotency-key: (\w+)", proxy.request_bytes)
    assert keys == [keys[0]] * 2
    room = gm.with_membership({"token": token, "member": gm.member}).get_room()
    assert [member["name"] for member in room["members"]] == ["GM", "Ana"]


def test_logs_and_string_forms_omit_secrets(gm, connect):
    result = connect(gm).call("join", body={"name": "Ana", "invite": gm.invite})
    assert "Ana" in result["printed"]
    for secret in (result["token"], gm.token, gm.invite):
        # A token starts with its room's id, and a logger may truncate it.
        assert secret.rpartition(".")[2][:8] not in result["printed"]


def test_printed_error_omits_the_key_of_a_join(gm, connect):
    client = connect(gm)
    response = client.wait_for_response(client.start_call("join", body={"name": "Ana", "invite": "wrong"}))
    assert response["error"]["status"] == 403
    assert response["error"]["key"] not in response["printed"]


def test_rate_limited_commands_are_retried_in_order(create_room, connect, tmp_path):
    gm = create_room(Service(tmp_path, rate_limit=4, rate_limit_window_seconds=2))
    client, labels = connect(gm, retries=1), create_labels("socket", 3)

    def exhaust_rate_limit():
        assert any(gm.call("GET").status_code == 429 for _ in range(200))

    exhaust_rate_limit()
    call_ids = [client.start_call("roll", body={"check": D6, "label": label}) for label in labels]
    assert list_labels(map(client.wait_for_result, call_ids)) == labels
    exhaust_rate_limit()
    # One retry suffices only if the client honours Retry-After.
    event = client.call("request", method="POST", path="/rolls", body={"check": D6, "label": "http"})
    client.wait_for_event(event["seq"])
    assert list_labels(client.events) == [*labels, "http"]


def test_unknown_check_event_and_role_are_delivered(create_room, connect, stack, tmp_path):
    service = Service(tmp_path)
    service.command = [sys.executable, ROOT / "tests/support/coin_check_game.py", str(service.port)]
    gm = create_room(service)
    rewrites = [
        (b'"type":"seed"', b'"type":"omen"'),
        (b'"role":"player"', b'"role":"herald"'),
        (b'"type":"presence"', b'"type":"prophecy"'),
        (b"permessage-deflate", b"permessage-nothing"),
    ]
    client = connect(gm, stack.enter_context(FaultProxy(service.port, rewrites)).url)
    gm.add_member("Ana")
    expect_ok(gm.call("POST", "/seeds"), 201)
    event = client.call("command", body={"check": {"type": "coin.toss"}})
    assert event["summary"] in ("heads", "tails")
    client.wait_for_event(event["seq"])
    assert [event["type"] for event in client.events] == ["member", "omen", "roll"]
    room = client.call("snapshot")["room"]
    assert (room["seed"]["number"], len(room["members"])) == (2, 2)

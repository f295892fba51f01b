"""Messages, whispers and their removal, on every path by which events are read."""

import json

import pytest

from tests.support.exports import (
    fetch_export,
    find_python_failure,
    reveal_seed,
    update_checksum,
    verify_in_both,
    verify_in_javascript,
)
from tests.support.rooms import expect_ok, expect_problem, generate_key

SECRET = "the butler did it"


def send_message(member, text=SECRET, key=None, **fields):
    return expect_ok(member.call("POST", "/messages", {"text": text} | fields, key=key), 201)


def read_everything(member, cursor):
    """Return the text of the member's pages, export and replay from `cursor`."""
    log = member.get_log()
    with member.subscribe(after=cursor) as socket:
        replay = socket.receive_events(log[-1]["seq"] - int(cursor.partition("-")[0]))
    return [json.dumps(value) for value in (log, member.get_page(before="end"), fetch_export(member), replay)]


def test_a_message_reaches_everyone_once_over_either_transport(gm):
    ana, key = gm.add_member("Ana"), generate_key()
    body = {"text": "One\r\n\tTwo <b>", "metadata": {"channel": "7"}}
    with gm.add_member("Cy", spectator=True).subscribe() as spectator, ana.subscribe() as socket:
        reply = socket.send_command("message", key, **body)
        event = spectator.receive_event()
    assert (event["text"], event["metadata"]) == ("One\n\tTwo <b>", {"channel": "7"})
    assert send_message(ana, key=key, **body) == event
    assert reply["seq"] == event["seq"]
    expect_problem(ana.call("POST", "/messages", {"text": "Other"}, key=key), 422, "key-reused")


def test_a_whisper_reaches_only_its_sender_and_recipients(gm):
    ana, ben, cy = gm.add_member("Ana"), gm.add_member("Ben"), gm.add_member("Cy")
    cursor = gm.get_room()["cursor"]
    whisper = send_message(ana, to=[ben.id, ben.id], metadata={"note": SECRET})
    assert whisper["to"] == [ben.id]
    assert all(SECRET in text for member in (ana, ben) for text in read_everything(member, cursor))
    assert not any(SECRET in text for member in (gm, cy) for text in read_everything(member, cursor))
    assert gm.get_log()[-1].keys() == {"seq", "cursor", "type", "at", "member", "changes", "hidden"}
    expect_problem(ana.call("POST", "/reveals", {"seq": whisper["seq"]}), 409, "not-hidden")


def test_a_whisper_survives_a_role_change_but_not_a_token_reissued_by_a_gm(gm):
    ana, ben = gm.add_member("Ana"), gm.add_member("Ben")
    send_message(ana, to=[ben.id])
    expect_ok(gm.call("PATCH", f"/members/{ben.id}", {"role": "gm"}))
    assert SECRET in json.dumps(ben.get_log())
    for member in (ana, ben):
        reissued = gm.with_membership(expect_ok(gm.call("POST", f"/members/{member.id}/token"), 201))
        assert SECRET not in json.dumps(reissued.get_log())


def test_a_message_in_character_needs_control_and_does_not_name_a_hidden_character(gm):
    ana = gm.add_member("Ana")
    ana.put_sheet("kit")
    gm.put_sheet("guard")
    gm.put_sheet("lurker", visibility="hidden")
    assert send_message(ana, character="kit")["character_name"] == "Kit"
    expect_problem(ana.call("POST", "/messages", {"text": "Hi", "character": "guard"}), 403, "not-yours")
    response = ana.call("POST", "/messages", {"text": "Hi", "character": "lurker"})
    expect_problem(response, 404, "no-such-character")
    assert send_message(gm, "Boo", character="lurker")["character"] == "lurker"
    assert ana.get_log()[-1]["text"] == "Boo"
    assert "lurker" not in json.dumps(ana.get_log()).lower()


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"text": "x" * 8_001}, "/text"),
        ({"text": " \n\u200b"}, "/text"),
        ({"text": "\x1b[2J"}, "/text"),
        ({"to": []}, "/to"),
        ({"to": ["nobody"]}, "/to/0"),
        ({"metadata": {"key": "é" * 511}}, "/metadata"),
        ({"metadata": {"key": 1}}, "/metadata/key"),
    ],
)
def test_an_invalid_message_is_refused_and_not_logged(gm, fields, pointer):
    response = gm.call("POST", "/messages", {"text": "Hi"} | fields)
    assert response.status_code == 422
    assert pointer in response.text
    assert len(gm.get_log()) == 1


def test_a_spectator_cannot_send_and_a_player_cannot_remove(gm):
    seq = send_message(gm, "😀" * 8_000)["seq"]
    expect_problem(
        gm.add_member("Cy", spectator=True).call("POST", "/messages", {"text": "Hi"}), 403, "spectator"
    )
    expect_problem(gm.add_member("Ana").call("DELETE", f"/messages/{seq}"), 403, "gm-only")
    expect_problem(gm.call("DELETE", "/messages/1"), 409, "not-a-message")
    expect_problem(gm.call("DELETE", "/messages/99"), 404, "no-such-event")
    expect_problem(gm.call("DELETE", "/messages/first"), 422, "invalid-request")


def test_a_removed_message_leaves_every_view_and_exports_still_verify(gm):
    ana, ben = gm.add_member("Ana"), gm.add_member("Ben")
    cursor = gm.get_room()["cursor"]
    digested = send_message(ana, metadata={"note": SECRET})
    reveal_seed(gm)
    whisper = send_message(ana, to=[ben.id])
    send_message(ana, "This stays")
    with gm.subscribe() as socket:
        assert socket.send_command("message_removal", seq=digested["seq"])["type"] == "reply"
        assert socket.receive_event()["message_seq"] == digested["seq"]
    expect_ok(gm.call("DELETE", f"/messages/{whisper['seq']}"))
    expect_problem(gm.call("DELETE", f"/messages/{whisper['seq']}"), 409, "already-removed")
    reveal_seed(gm)
    for member in (gm, ana, ben):
        assert all(SECRET not in text and "This stays" in text for text in read_everything(member, cursor))
    assert [event["seq"] for event in ben.get_log() if event.get("removed")] == [
        digested["seq"],
        whisper["seq"],
    ]
    verify_in_both(*map(fetch_export, (gm, ana, ben)))
    assert verify_in_javascript(fetch_export(ana), liveEvents=[digested])[0]["liveEvents"] == 1


def test_an_export_with_an_altered_or_falsely_removed_message_fails(gm):
    send_message(gm)
    reveal_seed(gm)
    altered, removed = fetch_export(gm), fetch_export(gm)
    altered["events"][1]["text"] = "the gardener did it"
    del removed["events"][1]["text"], removed["events"][1]["salt"]
    removed["events"][1]["removed"] = True
    forgeries = [update_checksum(altered), update_checksum(removed)]
    assert all(find_python_failure(forgery).startswith("Event 2 fails") for forgery in forgeries)
    assert [verdict["failure"]["seq"] for verdict in verify_in_javascript(*forgeries)] == [2, 2]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/rolls", {"check": {"type": "dice.roll", "expression": "1d6"}}),
        ("/actions", {"action": {"type": "legion.task", "character": "kit", "attribute": "strength"}}),
    ],
)
def test_metadata_is_as_secret_as_the_label_and_part_of_a_retry(gm, path, body):
    ana, key = gm.add_member("Ana"), generate_key()
    gm.put_sheet("kit", visibility="hidden")
    body |= {"visibility": "gm", "metadata": {"note": SECRET}}
    assert expect_ok(gm.call("POST", path, body, key=key), 201)["metadata"] == {"note": SECRET}
    assert SECRET not in json.dumps(ana.get_log())
    expect_problem(gm.call("POST", path, body | {"metadata": {"note": "other"}}, key=key), 422, "key-reused")

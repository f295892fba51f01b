"""Filters on `GET /events`."""

import pytest

from dicehall.rooms.queries.events import MAX_SCANNED_EVENTS
from tests.support.rooms import expect_ok, generate_key


def put_sheet(member, character_id, **fields):
    sheet = {"game": "custom", "name": character_id, "counters": {"hp": {"value": 5}}} | fields
    assert member.call("PUT", f"/session/characters/{character_id}", sheet).is_success


def list_seqs(member, /, **params):
    """Follow the cursor in one direction until `more` is false."""
    direction, seqs = "before" if "before" in params else "after", []
    while True:
        page = member.get_page(**params)
        assert page["complete"]
        seqs += [event["seq"] for event in page["events"]]
        if not page["more"]:
            return sorted(seqs)
        params[direction] = page["cursor"]


def test_filters_combine_and_page_in_both_directions(gm):
    ana = gm.add_member("Ana")
    put_sheet(ana, "kit")
    action = {"action": {"type": "table.adjust-counter", "character": "kit", "counter": "hp", "by": -1}}
    plain, own, other = ana.roll()["seq"], ana.roll(character="kit")["seq"], gm.roll()["seq"]
    adjusted = expect_ok(gm.call("POST", "/actions", action), 201)["seq"]
    for params in ({}, {"limit": 1}, {"before": "end"}, {"before": "end", "limit": 2}):
        assert list_seqs(ana, type="roll", **params) == [plain, own, other]
        assert list_seqs(ana, type="roll", member=ana.id, **params) == [plain, own]
        assert list_seqs(ana, type="Roll, action", character="kit", **params) == [own, adjusted]
        assert list_seqs(ana, member="nobody", **params) == []


def test_a_filter_does_not_match_what_the_member_cannot_see(gm):
    ana = gm.add_member("Ana")
    put_sheet(gm, "spy", visibility="hidden")
    put_sheet(gm, "kit")
    gm.roll(character="spy")
    gm.roll(character="kit", visibility="gm")
    assert (len(list_seqs(gm, character="spy")), len(list_seqs(gm, character="kit", type="roll"))) == (2, 1)
    assert ana.get_page(character="spy") == ana.get_page(character="nobody")
    assert list_seqs(ana, character="kit", type="roll") == []


@pytest.mark.slow
def test_a_filtered_page_stops_scanning_and_the_next_continues(gm):
    roll = {"type": "roll", "check": {"type": "dice.roll", "expression": "1"}}
    with gm.subscribe() as socket:
        for _ in range(MAX_SCANNED_EVENTS // 50 + 20):
            for _ in range(50):
                socket.send(roll | {"id": generate_key()})
            for _ in range(50):
                assert socket.receive_frame("reply", "error")["type"] == "reply"
            socket.discard_frames()
    message = expect_ok(gm.call("POST", "/messages", {"text": "Last"}), 201)
    page = gm.get_page(type="message")
    assert (page["events"], page["more"]) == ([], True)
    assert gm.get_page(type="message", after=page["cursor"])["events"] == [message]

"""Forged exports fail or prove less, on both verifiers, even with a recomputed checksum."""

from copy import deepcopy

import pytest

from dicehall.fairness.report import ProofStatus
from tests.support.exports import (
    fetch_export,
    find_python_failure,
    reveal_seed,
    trim_export,
    update_checksum,
    update_digests,
    verify_in_both,
    verify_in_javascript,
)
from tests.support.rooms import MemberClient, expect_ok, generate_key
from tests.support.session import MIRA, create_session

pytestmark = pytest.mark.slow

THREE_DICE = {"type": "dice.roll", "expression": "3d6 + 2"}


def find_failures(export):
    """Return the Python verifier's message and the JavaScript verifier's, or None for each that passes."""
    [verdict] = verify_in_javascript(update_checksum(export))
    return find_python_failure(export), verdict["failure"] and verdict["failure"]["reason"]


def copy_to_spectator_events(export, seq):
    """Keep the digest intact with a copy of event `seq`, and return the original to be altered."""
    export["spectator_events"].append(deepcopy(export["events"][seq - 1]))
    return export["events"][seq - 1]


def test_rolls_in_a_partly_held_digest_range_are_not_proven(session):
    exports, seqs, _ = session
    export = trim_export(exports["player"], 2)
    export["events"][seqs["public"] - 2]["label"] = "forged"
    [report] = verify_in_both(update_checksum(export))
    assert (report.rolls[ProofStatus.PROVEN], report.covered_count, report.last_digest) == (0, 0, None)
    assert report.rolls[ProofStatus.UNCOVERED] == 5


def test_a_digest_range_cannot_be_moved_to_skip_events(session):
    export = trim_export(session[0]["player"], 2)
    [event] = (event for event in export["events"] if event["type"] == "seed")
    event["revealed"]["log"]["from_seq"] = export["seeds"][0]["log"]["from_seq"] = 2
    assert all("digest" in failure for failure in find_failures(export))


@pytest.mark.parametrize(
    ("name", "alter"),
    [
        ("blind revealed", lambda event: event["event"].update(label="forged")),
        ("public", lambda event: event.update(label="forged")),
        ("undo", lambda event: event.update(undone=1)),
        ("whispered revealed", lambda event: event.update(type="undo")),
    ],
)
def test_a_copy_in_spectator_events_does_not_excuse_an_altered_event(session, name, alter):
    exports, seqs, _ = session
    export = deepcopy(exports["player"])
    alter(copy_to_spectator_events(export, seqs[name]))
    assert all("view" in failure for failure in find_failures(export))


def test_a_spectator_view_without_rules_version_does_not_excuse_an_altered_roll(session):
    exports, seqs, _ = session
    export = deepcopy(exports["player"])
    copy_to_spectator_events(export, seqs["public"])["label"] = "forged"
    del export["spectator_events"][-1]["rules_version"]
    assert all("view" in failure for failure in find_failures(update_digests(export)))


def test_a_fabricated_private_view_of_a_hidden_roll_is_not_proven(gm):
    player = gm.add_member("Ana")
    seq = player.roll(THREE_DICE, generate_key())["seq"]
    reveal_seed(gm)
    export = fetch_export(player)
    event = export["events"][seq - 1]
    event["visibility"] = "gm"
    header = {
        name: event[name] for name in ("seq", "cursor", "type", "at", "member", "visibility", "changes")
    }
    export["spectator_events"].append(header | {"hidden": True})
    assert verify_in_both(update_digests(export))[0].rolls == {ProofStatus.UNCOVERED: 1}


@pytest.mark.parametrize("role", ["gm", "player", "spectator"])
@pytest.mark.parametrize(
    "alter",
    [
        lambda room: room.update(name="Forged"),
        lambda room: room.update(id="forged"),
        lambda room: room["members"][2].update(role="gm"),
        lambda room: room["house_rules"].clear(),
        lambda room: room["session"]["characters"]["mira"]["attributes"].update(will=12),
        lambda room: room["session"]["characters"].pop("odo"),
        lambda room: room["session"]["characters"].update(forged={"name": "Forged"}),
        lambda room: room["session"]["encounter"].update(round=9),
        lambda room: room["saved_rolls"]["mine"].update(forged={}),
    ],
    ids=["name", "id", "role", "house rules", "sheet", "removed sheet", "added sheet", "round", "saved roll"],
)
def test_an_altered_snapshot_fails(session, role, alter):
    export = deepcopy(session[0][role])
    alter(export["room"])
    assert all("differs at" in failure for failure in find_failures(export))


def test_a_shared_state_that_no_event_changed_is_compared_with_its_default(session):
    export = deepcopy(session[0]["player"])
    export["room"]["session"]["clock"]["day"] = 9
    assert "/session/clock/day" in find_python_failure(update_checksum(export))
    # The JavaScript verifier has no defaults, and says so.
    assert any("/session/clock" in path for path in verify_in_javascript(export)[0]["uncheckedRoomPaths"])


def test_changes_and_snapshot_altered_together_contradict_the_spectator_view(gm):
    expect_ok(gm.call("PUT", "/session/characters/mira", MIRA), 201)
    reveal_seed(gm)
    export = fetch_export(gm)
    copy_to_spectator_events(export, 2)["changes"][0]["value"]["xp"] = 99
    export["room"]["session"]["characters"]["mira"]["xp"] = 99
    assert all("/session/characters/mira/xp" in failure for failure in find_failures(export))


def test_altered_changes_after_the_last_digest_contradict_the_snapshot(gm):
    expect_ok(gm.call("PATCH", body={"name": "Renamed"}))
    export = fetch_export(gm)
    export["events"][1]["changes"][0]["value"] = "Forged"
    assert all("/name" in failure for failure in find_failures(export))


def test_an_event_of_an_unknown_type_is_covered_by_the_digest(gm):
    expect_ok(gm.call("PATCH", body={"name": "Renamed"}))
    reveal_seed(gm)
    export = fetch_export(gm)
    export["events"][1] |= {"type": "future", "text": "honest"}
    assert verify_in_both(update_digests(export))[0].covered_count == 2
    altered = deepcopy(export)
    altered["events"][1]["text"] = "forged"
    assert all("digest" in failure for failure in find_failures(altered))
    copy_to_spectator_events(export, 2)["text"] = "forged"
    assert verify_in_both(update_checksum(export))[0].covered_count == 1


def test_exports_verify_after_a_change_of_role_or_token(http):
    gm, ann, bo = create_session(http, "worlds-of-legend")
    gm.add_character("spy", MIRA, visibility="hidden", owner=ann.id)
    gm.add_character("ogre", MIRA, kind="npc", luck=None, owner=ann.id)
    ann.perform_action("act", character="ogre", attribute="will", hidden="gm")
    expect_ok(bo.call("PUT", "/saved-rolls/mine/attack", {"check": THREE_DICE}))
    expect_ok(gm.call("PATCH", f"/members/{ann.id}", {"role": "gm"}))
    ann.perform_action("act", character="spy", attribute="will")
    reissued = bo.client.with_membership(expect_ok(gm.call("POST", f"/members/{bo.id}/token"), 201))
    reveal_seed(gm)
    promoted = fetch_export(ann)
    expect_ok(gm.call("PATCH", f"/members/{ann.id}", {"role": "spectator"}))
    reports = verify_in_both(promoted, *map(fetch_export, (gm, ann, reissued)))
    assert [report.rolls.total() for report in reports] == [2] * 4


@pytest.fixture
def live_room(http):
    """An export with one proven roll, event 2, and the options of a page that saw it live."""
    gm = MemberClient.create_room(http)
    roll = gm.roll(THREE_DICE, generate_key(), label="attack")
    seed = gm.get_room()["seed"]
    reveal_seed(gm)
    return fetch_export(gm), {"roomId": gm.room_id, "seed": seed, "liveEvents": [roll]}


def test_javascript_lists_what_it_checked_and_what_it_did_not(live_room):
    export, options = live_room
    [compared], [offline] = verify_in_javascript(export, **options), verify_in_javascript(export)
    assert (compared["rolls"]["proven"], compared["liveEvents"]) == (1, 1)
    live_ids = {"room-id", "live-seed", "live-events"}
    assert live_ids | {"dice", "digests", "totals"} <= {item["id"] for item in compared["checked"]}
    assert live_ids.isdisjoint(item["id"] for item in offline["checked"])
    assert live_ids | {"rules"} <= {item["id"] for item in offline["notChecked"]}


def test_javascript_rejects_an_altered_total_despite_recomputed_digests(live_room):
    export, _ = live_room
    result = export["events"][1]["result"]
    result["total"] += 1
    total_only = deepcopy(update_digests(export))
    result["breakdown"][0]["value"] += 1
    for verdict in verify_in_javascript(total_only, update_digests(export)):
        assert ("sum" in verdict["failure"]["reason"], verdict["rolls"]["proven"]) == (True, 0)


def test_javascript_rejects_an_export_that_differs_from_what_was_seen_live(live_room, gm):
    export, options = live_room
    [roll] = options["liveEvents"]
    reworded = deepcopy(export)
    reworded["events"][1]["result"]["summary"] = "3d6 (6, 6, 6) + 2 = 20"
    other_room = fetch_export(gm)
    for file, option, reason in (
        (update_digests(reworded), options, "differs from what was seen live"),
        (other_room, options, "another room"),
        (other_room, {"seed": options["seed"]}, "not the one seen live"),
        (export, {"liveEvents": [roll | {"seq": 4}]}, "lacks it"),
    ):
        assert reason in verify_in_javascript(file, **option)[0]["failure"]["reason"]

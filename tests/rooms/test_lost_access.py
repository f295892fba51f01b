"""What a demoted GM and a token that a GM reissued can no longer read, in new and in format 1 events."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.exports import fetch_export, reveal_seed, verify_in_python
from tests.support.rooms import TASK, MemberClient, expect_ok, expect_problem
from tests.support.session import VERA

pytestmark = pytest.mark.slow

# Release 0.1.0 stored this room, after the steps of `new_room`, a seed reveal and a roll by Ana.
FORMAT_1 = Path(__file__).with_name("format_1")
RECORDED = json.loads((FORMAT_1 / "room.json").read_text(encoding="utf-8"))


@pytest.fixture
def format_1_room(start, tmp_path):
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(tmp_path / "data/dicehall.sqlite3")) as database:
        database.executescript((FORMAT_1 / "sqlite.sql").read_text(encoding="utf-8"))
    http = start().http
    members = [MemberClient(http, RECORDED["id"], member) for member in RECORDED["members"].values()]
    members[0].invite = RECORDED["invite"]
    return *members, RECORDED["seqs"]


@pytest.fixture
def new_room(start):
    gm = MemberClient.create_room(start().http)
    dee, ana = gm.add_member("Dee"), gm.add_member("Ana")
    set_role(gm, dee, "gm")
    expect_ok(ana.call("PUT", "/saved-rolls/mine/ambush", {"check": TASK}))
    lurker = VERA | {"name": "Lurker", "kind": "npc", "visibility": "hidden"}
    expect_ok(dee.call("PUT", "/session/characters/lurker", lurker), 201)
    seqs = {visibility: dee.roll(visibility=visibility)["seq"] for visibility in ("blind", "gm", "self")}
    seqs["npc_roll"] = dee.roll(character="lurker", visibility="gm")["seq"]
    action = {"type": "legion.task", "character": "lurker", "attribute": "agility"}
    seqs["npc_action"] = expect_ok(dee.call("POST", "/actions", {"action": action}), 201)["seq"]
    set_role(gm, dee, "spectator")
    return gm, dee, ana, seqs


@pytest.fixture(params=["new_room", "format_1_room"])
def room(request):
    return request.getfixturevalue(request.param)


def set_role(gm, member, role):
    expect_ok(gm.call("PATCH", f"/members/{member.id}", {"role": role}))


def list_visible(member, seqs):
    log = member.get_log()
    return {name for name, seq in seqs.items() if "result" in log[seq - 1]}


def reissue_token(issuer, member_id):
    return issuer.with_membership(expect_ok(issuer.call("POST", f"/members/{member_id}/token"), 201))


def test_a_demoted_gm_keeps_only_what_any_roller_sees(room):
    gm, dee, ana, seqs = room
    assert list_visible(dee, seqs) == {"gm", "self"}
    assert "lurker" not in dee.call("GET", "/export").text.lower()
    for name in ("blind", "npc_roll"):
        expect_problem(dee.call("POST", "/reveals", {"seq": seqs[name]}), 403, "not-yours")
    roll_counts = [expect_ok(member.call("GET", "/statistics"))["rolls"] for member in (dee, ana)]
    assert roll_counts[0] - roll_counts[1] == 2

    set_role(gm, dee, "gm")
    assert list_visible(dee, seqs) == seqs.keys()
    assert list_visible(reissue_token(gm, dee.id), seqs) == seqs.keys() - {"self"}


def test_a_token_from_a_gm_cannot_read_private_saved_rolls(room):
    gm, _, ana, _ = room
    assert list(ana.get_room()["saved_rolls"]["mine"]) == ["ambush"]
    assert "ambush" in json.dumps(ana.get_log())
    holder = reissue_token(gm, ana.id)
    assert "ambush" not in holder.call("GET", "/export").text
    expect_problem(holder.call("POST", "/rolls", {"saved": "ambush"}), 404, "no-such-saved-roll")
    expect_problem(holder.call("DELETE", "/saved-rolls/mine/ambush"), 404, "no-such-saved-roll")
    verify_in_python(fetch_export(holder))


def test_a_previous_token_recovers_the_saved_rolls_once_no_gm_has_the_current_one(room):
    def recover_saved_rolls(member, token):
        return member.call("POST", "/saved-rolls/recovery", {"previous_token": token})

    gm, _, ana, _ = room
    first = reissue_token(gm, ana.id)
    second = reissue_token(gm, ana.id)
    expect_ok(second.call("PUT", "/saved-rolls/mine/climb", {"check": TASK}))
    expect_problem(recover_saved_rolls(second, ana.token), 409, "token-from-gm")
    own = reissue_token(second, "me")
    expect_problem(recover_saved_rolls(own, first.token), 404, "no-such-saved-roll")
    expect_ok(recover_saved_rolls(own, ana.token))
    assert list(own.get_room()["saved_rolls"]["mine"]) == ["climb", "ambush"]
    assert "ambush" not in gm.call("GET", "/export").text
    verify_in_python(fetch_export(own))


def test_a_format_1_room_keeps_its_members_keys_and_statistics(format_1_room):
    gm, dee, ana, _ = format_1_room
    assert expect_ok(gm.call("GET", "/statistics")) == RECORDED["statistics"]
    assert ana.roll(key=RECORDED["key"], label="Climb") == ana.get_log()[-2]
    gm.add_member("Ben")
    reveal_seed(gm)
    assert expect_ok(gm.call("GET", "/statistics")) == RECORDED["statistics"]
    ana.roll()
    reveal_seed(gm)
    assert [member["name"] for member in ana.get_room()["members"]] == ["GM", "Dee", "Ana", "Ben"]
    for member in (gm, dee, ana):
        assert verify_in_python(fetch_export(member)).rolls.total() == 7

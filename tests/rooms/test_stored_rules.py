"""Definitions and random tables that a room stores: their rolls, secrecy and verification."""

import copy
import json
import re

import pytest

from dicehall.fairness.report import ProofStatus, RuleStatus
from dicehall.games.custom.checks import EXAMPLE_DEFINITION
from tests.support.exports import (
    fetch_export,
    find_python_failure,
    reveal_seed,
    trim_export,
    update_digests,
    verify_in_both,
)
from tests.support.rooms import MemberClient, expect_ok, expect_problem, generate_key
from tests.support.session import ODO, create_session

MOVE = {"type": "custom.check", "definition_name": "move", "inputs": {"stat": 1}}
ROAD = {"type": "custom.table", "table_name": "road"}
ROAD_TEXT = "1-2 Quiet\n3-4 [[2d4]] [[table: Beasts]]\n5 A toll\n6 A dragon"
# Ids, hashes and times.
RANDOM_VALUE = re.compile(
    r'"(cursor|id|room_id|me|request_id|commitment|checksum|salt)":"[^"]*"|"hashes":[^]]*|\d\d:[\d:.]+'
)


@pytest.fixture
def gm(http):
    return MemberClient.create_room(http, physical_dice=True)


def store_table(gm, name, text, key=None, **fields):
    return expect_ok(gm.call("PUT", f"/random-tables/{name}", {"text": text} | fields, key=key))


def store_road(gm, **fields):
    store_table(gm, "Road", ROAD_TEXT, **fields)
    store_table(gm, "Beasts", "wolves\nboars", **fields)


def post_roll(member, check, path="/rolls", **fields):
    return member.call("POST", path, {"check": check} | fields)


def test_a_player_cannot_select_a_concealed_row_with_the_dice_of_a_check_list(gm):
    ana = gm.add_member("Ana")
    store_road(gm)
    expect_ok(ana.call("PUT", "/saved-rolls/mine/travel", {"checks": [ROAD]}))
    seq = expect_ok(gm.call("POST", "/roll-requests", {"checks": [ROAD], "to": [ana.id]}), 201)["seq"]
    for body in ({"saved": "travel"}, {"answers": seq}):
        expect_problem(ana.call("POST", "/rolls", body | {"dice": [6]}), 403, "concealed")
        expect_ok(ana.call("POST", "/rolls", body), 201)


def test_a_request_or_a_shared_roll_cannot_publish_the_name_of_a_hidden_table(gm):
    store_road(gm, visibility="hidden")
    to = {"to": [gm.add_member("Ana").id]}
    for body in ({"check": ROAD}, {"checks": [ROAD]}, {"template": ROAD | {"modifier": "@dex"}}):
        expect_problem(gm.call("POST", "/roll-requests", body | to), 409, "mixed-secrecy")
        expect_problem(gm.call("PUT", "/saved-rolls/room/travel", body), 409, "mixed-secrecy")
        expect_ok(gm.call("PUT", "/saved-rolls/mine/travel", body))


def test_a_stored_definition_serves_rolls_odds_and_saved_rolls(gm):
    ana = gm.add_member("Ana")
    expect_ok(gm.call("PUT", "/definitions/Move", EXAMPLE_DEFINITION))
    assert expect_ok(ana.call("GET", "/definitions")) == {
        "definitions": {"Move": expect_ok(ana.call("GET", "/definitions/move"))}
    }
    assert list(ana.get_room()["definitions"]) == ["Move"]
    assert ana.roll(MOVE | {"dice": [4, 3]})["result"]["outcome"] == "weak_hit"
    assert expect_ok(post_roll(ana, MOVE, "/rolls/odds"))["outcomes"]["strong_hit"]["fraction"] == "5/18"
    expect_ok(ana.call("PUT", "/saved-rolls/mine/act", {"check": MOVE}))
    assert "total" in expect_ok(ana.call("POST", "/rolls", {"saved": "act"}), 201)["result"]["values"]
    expect_ok(gm.call("DELETE", "/definitions/MOVE"))
    expect_problem(post_roll(ana, MOVE), 404, "no-such-definition")
    expect_problem(gm.call("DELETE", "/definitions/move"), 404, "no-such-definition")
    assert "definitions" not in ana.get_room()


def test_only_a_gm_stores_rules_and_only_valid_ones(gm, http):
    ana = gm.add_member("Ana")
    assert ana.call("PUT", "/definitions/move", EXAMPLE_DEFINITION).status_code == 403
    assert ana.call("PUT", "/random-tables/road", {"text": "1 A"}).status_code == 403
    invalid = EXAMPLE_DEFINITION | {"steps": [{"name": "total", "expression": "@missing"}]}
    expect_problem(gm.call("PUT", "/definitions/move", invalid), 422, "unknown-variable")
    expect_problem(gm.call("PUT", "/random-tables/road", {"text": "1 A\n3 B"}), 422, "invalid-table")
    expect_problem(http.post("/v1/custom/check", json=MOVE), 422, "needs-room")
    expect_problem(http.post("/v1/custom/table", json=ROAD), 422, "needs-room")


def test_a_nested_table_is_rolled_in_text_order_over_the_socket(gm):
    store_road(gm)
    with gm.subscribe() as socket:
        socket.send_command("roll", check=ROAD | {"dice": [3, 1, 4, 2]})
        result = socket.receive_event()["result"]
    assert (result["text"], result["outcome"]) == ("5 boars", "3-4")
    assert result["summary"] == "Road: 1d6 = 3: “5 boars”"
    inline = {"type": "custom.table", "table": {"rows": ["Two [[table: beasts]]"]}, "dice": [1, 1]}
    assert gm.roll(inline)["result"]["text"] == "Two wolves"


def test_a_csv_body_is_stored_and_can_be_put_back(gm, http):
    headers = {"Authorization": f"Bearer {gm.token}", "Content-Type": "text/csv"}
    url = f"/v1/rooms/{gm.room_id}/random-tables/Loot"
    expect_ok(
        http.put(url, content="\ufeffd100;Item\r\n01\u201395;Épée\r\n96-00;Gem".encode(), headers=headers)
    )
    table = expect_ok(gm.call("GET", "/random-tables/loot"))
    assert table["rows"] == [{"low": 1, "high": 95, "text": "Épée"}, {"low": 96, "high": 100, "text": "Gem"}]
    expect_ok(gm.call("PUT", "/random-tables/Loot", table))
    assert expect_ok(gm.call("GET", "/random-tables/loot")) == table
    expect_problem(http.put(url, content="1 Épée".encode("cp1252"), headers=headers), 422, "invalid-table")


def test_a_retried_put_commits_once(gm):
    key = generate_key()
    assert store_table(gm, "Road", "1 A", key) == store_table(gm, "Road", "1 A", key)


def test_cycles_missing_tables_and_oversized_rolls_are_named_before_any_die(gm):
    store_table(gm, "Road", ROAD_TEXT)
    assert "'Beasts'" in expect_problem(post_roll(gm, ROAD), 404, "no-such-table")["detail"]
    response = gm.call("PUT", "/random-tables/Beasts", {"text": "[[table: road]]"})
    assert "Road -> Beasts -> Road" in expect_problem(response, 422, "table-cycle")["detail"]
    store_table(gm, "Beasts", "[[table: Pack]]" * 10)
    store_table(gm, "Pack", "[[table: Wolf]]")
    store_table(gm, "Wolf", "wolf")
    expect_problem(post_roll(gm, ROAD), 422, "limit")


def test_a_player_rolls_a_table_without_learning_its_other_rows(gm):
    ana = gm.add_member("Ana")
    store_road(gm)
    store_table(gm, "Ambush", "1 Assassins", visibility="hidden")
    gm.roll(ROAD | {"dice": [5]})
    visible_text = json.dumps([fetch_export(ana), expect_ok(ana.call("GET", "/random-tables"))])
    assert "A toll" in visible_text
    assert not [word for word in ("Quiet", "dragon", "wolves", "Ambush", "Assassins") if word in visible_text]
    for response in (
        ana.call("GET", "/random-tables/road"),
        post_roll(ana, ROAD, "/rolls/odds"),
        post_roll(ana, ROAD, visibility="self"),
        post_roll(ana, ROAD | {"dice": [6]}),
        post_roll(ana, ROAD | {"modifier": 5}),
    ):
        expect_problem(response, 403, "concealed")
    hidden, missing = (post_roll(ana, ROAD | {"table_name": name}) for name in ("ambush", "other"))
    assert expect_problem(hidden, 404, "no-such-table")["detail"] == missing.json()["detail"]
    nesting = {"type": "custom.table", "table": {"rows": ["[[table: ambush]]"]}}
    expect_problem(post_roll(ana, nesting), 404, "no-such-table")
    assert ana.roll(ROAD)["result"]["text"]


def test_the_odds_of_an_open_table_follow_its_edits(gm):
    ana = gm.add_member("Ana")
    store_road(gm, visibility="open")
    assert expect_ok(post_roll(ana, ROAD, "/rolls/odds"))["outcomes"]["1-2"]["fraction"] == "1/3"
    store_table(gm, "Road", "1-2 A\n3-4 B")
    assert expect_ok(post_roll(ana, ROAD, "/rolls/odds"))["outcomes"]["1-2"]["fraction"] == "1/2"


def test_exports_verify_after_edits_deletions_and_trims(gm):
    ana = gm.add_member("Ana")
    store_road(gm)
    store_table(gm, "Ambush", "1 Assassins", visibility="hidden")
    expect_ok(gm.call("PUT", "/definitions/move", EXAMPLE_DEFINITION))
    rolls = [ana.roll(check, key=generate_key()) for check in (MOVE, *[ROAD] * 12)]
    hidden_roll = gm.roll(ROAD, key=generate_key(), visibility="gm")
    store_table(gm, "Road", "1 Changed")
    expect_ok(gm.call("DELETE", "/random-tables/beasts"))
    expect_ok(gm.call("PUT", "/definitions/move", EXAMPLE_DEFINITION | {"name": "Other"}))
    expect_ok(gm.call("POST", "/reveals", {"seq": hidden_roll["seq"]}), 201)
    reveal_seed(gm)
    export = fetch_export(ana)
    assert [event for event in export["events"] if event["type"] == "roll"][:-1] == rolls
    for report in verify_in_both(export, fetch_export(gm)):
        assert (report.rolls[ProofStatus.PROVEN], report.unchecked_room_paths) == (13, [])
    assert find_python_failure(trim_export(export, rolls[0]["seq"])) is None


def test_a_forged_or_outdated_row_fails_verification(gm):
    store_table(gm, "Road", "1-6 Quiet")
    old_result = gm.roll(ROAD | {"dice": [1]})["result"]
    store_table(gm, "Road", "1-3 Wolves\n4-6 Gold")
    gold_row = gm.roll(ROAD | {"dice": [6]})["result"]["rows"][0]
    index = gm.roll(ROAD | {"dice": [1]})["seq"] - 1
    reveal_seed(gm)
    export = fetch_export(gm)
    result = export["events"][index]["result"]
    edited = json.loads(json.dumps(result).replace("Wolves", "Gold"))
    other_row = edited | {"outcome": "4-6", "rows": [gold_row | {"total": 1}]}
    for forged_result in (edited, other_row, old_result):
        forged = copy.deepcopy(export)
        forged["events"][index]["result"] = forged_result
        assert "its row is not from a table" in find_python_failure(update_digests(forged))


def test_we_mortal_legends_rolls_a_named_table_for_encounters_and_advancement(http):
    gm, ann, _ = create_session(http, "we-mortal-legends")
    ann.add_character("odo", ODO)
    store_road(gm)
    store_table(gm, "Features", "01-50 Keen eyes\n51-00 Iron gut")
    journey = {"guide": "odo", "length": 5, "encounter_above": 3, "table_name": "road"}
    assert len(gm.get_action_result("start-journey", journey="a", **journey, dice=[1, 2])["checks"]) == 1
    assert (
        "“A toll”" in gm.get_action_result("start-journey", journey="b", **journey, dice=[4, 1, 5])["summary"]
    )
    gm.is_refused(404, "no-such-table", "start-journey", journey="c", **journey | {"table_name": "sea"})
    gm.perform_action("award-xp", characters=["odo"], amount=50)
    entry = ann.get_action_result("advance", character="odo", table_name="features")["entry"]
    feature = gm.get_session()["characters"]["odo"]["features"][-1]
    assert feature == {"entry": entry, "name": "Keen eyes" if entry <= 50 else "Iron gut"}
    reveal_seed(gm)
    for report in verify_in_both(fetch_export(gm), fetch_export(ann)):
        assert set(report.rule_statuses) == {RuleStatus.REPRODUCED}


def test_tables_that_differ_only_in_secret_rows_give_a_player_equal_views(http):
    views = []
    for secret in ("A dragon", "[[3d6]] orcs under a long bridge"):
        gm = MemberClient.create_room(http, physical_dice=True)
        ana = gm.add_member("Ana")
        store_table(gm, "Road", f"1-3 Quiet\n4-6 {secret}")
        store_table(gm, secret[-6:], f"1 {secret}", visibility="hidden")
        gm.roll(ROAD | {"dice": [2]})
        gm.roll(ROAD | {"dice": [6, 1, 1, 1], "allow_unused": True}, visibility="gm")
        paths = ["/export", "/random-tables", "/events"]
        texts = [ana.call("GET", path).text for path in paths] + [
            ana.call("GET", "/events", type="roll").text
        ]
        texts += [ana.call("GET", "/export", format=name).text for name in ("markdown", "html", "csv")]
        views.append([RANDOM_VALUE.sub("", text) for text in texts])
    assert views[0] == views[1]


def test_stored_rules_work_in_check_lists_and_roll_requests(gm):
    ana = gm.add_member("Ana")
    store_road(gm)
    expect_ok(gm.call("PUT", "/definitions/move", EXAMPLE_DEFINITION))
    expect_ok(ana.call("POST", "/rolls", {"checks": [ROAD, MOVE, ROAD]}), 201)
    for check in (MOVE, ROAD):
        request = expect_ok(gm.call("POST", "/roll-requests", {"check": check, "to": [ana.id]}), 201)
        answer = expect_ok(ana.call("POST", "/rolls", {"answers": request["seq"]}), 201)
        reroll = ana.call("POST", "/rerolls", {"seq": answer["seq"], "dice_indexes": [0]})
        assert reroll.status_code == (201 if check is MOVE else 422), reroll.text
    reveal_seed(gm)
    [report] = verify_in_both(fetch_export(ana))
    assert set(report.rule_statuses) == {RuleStatus.REPRODUCED}
    check_list_line = ana.call("GET", "/export", format="markdown").text.split("#6 ")[1].partition("\n")[0]
    assert (check_list_line.count("Road: 1d6"), check_list_line.count("Move: ")) == (2, 1)

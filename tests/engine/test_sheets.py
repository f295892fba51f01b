"""Storing sheets: who may, what an edit keeps, and the building rules."""

import pytest

from tests.support.rooms import expect_ok, expect_problem, generate_key
from tests.support.session import ASH, LIVIA, MIRA, ODO, VERA, SessionClient, create_session

SPEND = {"character": "mira", "skill": "mechanics", "add_luck": True}
ARMOR = {"name": "Mail", "category": "armor", "armor_bonus": 2}


@pytest.mark.parametrize("sheet", [MIRA, ODO, VERA, ASH, LIVIA], ids=lambda sheet: sheet["game"])
def test_sheet_round_trips_through_get_and_put(http, sheet):
    _, ann, bo = create_session(http)
    stored = ann.add_character("hero", sheet)
    assert (stored["kind"], stored["visibility"], stored["owner"]) == ("pc", "open", ann.id)
    first = ann.send_sheet_request("GET", "hero")
    again = ann.send_sheet_request("PUT", "hero", first.json())
    assert (expect_ok(again), again.headers["etag"]) == (stored, first.headers["etag"])
    assert bo.get_session()["characters"] == {"hero": stored}
    assert bo.get_session() == bo.client.get_room()["session"]


def test_a_stale_etag_is_412(http):
    gm, ann, _ = create_session(http, "we-mortal-legends")
    headers = {"If-Match": ann.send_sheet_request("PUT", "odo", ODO).headers["etag"]}
    assert (
        ann.send_sheet_request("GET", "odo", headers={"If-None-Match": headers["If-Match"]}).status_code
        == 304
    )
    gm.perform_action("take-damage", character="odo", amount=1)
    for method in ("PUT", "PATCH", "DELETE"):
        expect_problem(ann.send_sheet_request(method, "odo", ODO, headers=headers), 412, "stale")
    expect_problem(
        ann.send_sheet_request("PUT", "odo", ODO, headers={"If-None-Match": "*"}), 412, "character-exists"
    )
    expect_problem(ann.send_sheet_request("PUT", "wren", ODO, headers={"If-Match": "*"}), 412, "stale")
    fresh = {"If-Match": f'"other", W/{ann.send_sheet_request("GET", "odo").headers["etag"]}'}
    assert gm.send_sheet_request("DELETE", "odo", headers=fresh).status_code == 204
    expect_problem(ann.send_sheet_request("GET", "odo"), 404, "no-such-character")


def test_a_retried_edit_is_made_once(http):
    _, ann, _ = create_session(http)
    key = generate_key()
    first, second = (
        ann.send_sheet_request("PUT", "mira", MIRA, key=key, headers={"If-None-Match": "*"}) for _ in range(2)
    )
    assert (expect_ok(first, 201), first.headers["etag"]) == (expect_ok(second, 201), second.headers["etag"])
    assert [event["type"] for event in ann.client.get_log()].count("character") == 1


def test_patch_merges_nested_fields(sqlite_http):
    _, ann, _ = create_session(sqlite_http)
    ann.add_character("mira", MIRA, perks={"keen": 1}, xp=4)
    sheet = ann.patch_character(
        "mira",
        attributes={"will": "d12"},
        skills={"mechanics": None, "lore": {"attribute": " Wisdom"}},
        xp=None,
    )
    assert sheet["attributes"] == MIRA["attributes"] | {"will": 12}
    assert sheet["skills"] == {"lore": {"attribute": "wisdom", "training": "trained"}}
    assert (sheet["perks"], sheet["xp"]) == ({"keen": 1}, 0)


def test_a_patch_finds_a_name_however_it_is_typed(sqlite_http):
    _, ann, _ = create_session(sqlite_http)
    ann.add_character("mira", MIRA, perks={"keen eye": 1, "brave": 2})
    sheet = ann.patch_character(
        "mira", skills={"Mechanics": {"training": "specialized"}}, perks={"Keen-Eye": None}
    )
    assert (sheet["skills"]["mechanics"]["training"], sheet["perks"]) == ("specialized", {"brave": 2})
    assert ann.patch_character("mira", perks={"Brave": 3, "brave": None})["perks"] == {"Brave": 3}
    assert "luck" in expect_ok(ann.send_sheet_request("PATCH", "mira", {"lukc": None}), 422)["detail"]


def test_player_edits_only_owned_sheets(sqlite_http):
    gm, ann, bo = create_session(sqlite_http, "worlds-of-legend")
    watcher = SessionClient(gm.client.add_member("Cy", spectator=True), gm.game)
    ann.add_character("mira", MIRA)
    for method in ("PUT", "PATCH", "DELETE"):
        expect_problem(bo.send_sheet_request(method, "mira", MIRA), 403, "not-yours")
    bo.is_refused(403, "not-yours", "act", **SPEND)
    expect_problem(watcher.send_sheet_request("PUT", "cy", MIRA), 403, "spectator")
    watcher.is_refused(403, "spectator", "act", **SPEND)
    for reserved in ({"owner": bo.id}, {"owner": None}, {"kind": "npc"}, {"visibility": "hidden"}):
        expect_problem(ann.send_sheet_request("PATCH", "mira", reserved), 403, "gm-only")
    expect_problem(ann.send_sheet_request("PUT", "twin", MIRA | {"owner": bo.id}), 403, "gm-only")
    expect_problem(gm.send_sheet_request("PATCH", "mira", {"owner": "nobody"}), 422, "no-such-member")

    gm.patch_character("mira", owner=bo.id)
    bo.perform_action("act", **SPEND)
    expect_problem(ann.send_sheet_request("DELETE", "mira"), 403, "not-yours")


def test_only_explicit_gm_edit_restores_spent_luck(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, "worlds-of-legend")
    unspent = ann.add_character("mira", MIRA)
    ann.perform_action("act", **SPEND)
    for editor, body in ((ann, unspent), (ann, MIRA), (gm, MIRA)):
        assert expect_ok(editor.send_sheet_request("PUT", "mira", body))["luck_available"] is False
    for value in (True, None):
        expect_problem(ann.send_sheet_request("PATCH", "mira", {"luck_available": value}), 403, "gm-only")
    expect_problem(ann.send_sheet_request("PUT", "mira", VERA), 409, "wrong-game")
    assert gm.patch_character("mira", luck_available=True)["luck_available"] is True


def test_an_edit_ends_no_panic_and_heals_nothing(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, "we-mortal-legends")
    ann.add_character("odo", ODO)
    ann.perform_action("take-damage", character="odo", amount=5, armor=1, dice=[6])
    for editor, body in ((ann, ODO | {"panicked": False, "load": 0}), (gm, ODO)):
        sheet = expect_ok(editor.send_sheet_request("PUT", "odo", body))
        assert (sheet["panicked"], sheet["hit_points"], sheet["armor_class"], sheet["load"]) == (
            True,
            2,
            2,
            1,
        )
    assert gm.patch_character("odo", panicked=False)["panicked"] is False

    ann.perform_action("take-damage", character="odo", amount=9)
    expect_problem(ann.send_sheet_request("PATCH", "odo", {"hit_points": 1}), 403, "gm-only")
    assert gm.patch_character("odo", hit_points=1)["dead"] is False


def test_current_values_follow_edited_maximum(sqlite_http):
    _, ann, _ = create_session(sqlite_http, "we-mortal-legends")
    ann.add_character("odo", ODO)
    full_event = ann.patch_character("odo", tools=[ARMOR], max_hit_points=9)
    assert (full_event["armor_class"], full_event["hit_points"]) == (5, 9)
    ann.perform_action("take-damage", character="odo", amount=2, armor=1)
    worn = ann.patch_character("odo", tools=[], max_hit_points=12)
    assert (worn["armor_class"], worn["max_armor_class"], worn["hit_points"]) == (3, 3, 8)


def test_explicit_current_value_overrides_new_maximum(sqlite_http):
    _, ann, _ = create_session(sqlite_http, "we-mortal-legends")
    ann.add_character("odo", ODO)
    wounded = ODO | {"max_hit_points": 12, "hit_points": 6}
    assert expect_ok(ann.send_sheet_request("PUT", "odo", wounded))["hit_points"] == 6
    assert ann.patch_character("odo", tools=[ARMOR], armor_class=3)["armor_class"] == 3


def test_death_by_edit_removes_character_from_grapples_and_turns(sqlite_http):
    gm, *_ = create_session(sqlite_http, "we-mortal-legends")
    for character_id in ("odo", "wolf"):
        gm.add_character(character_id, ODO)
    gm.perform_action("hide", character="wolf", dice=[1])
    gm.perform_action("grapple", character="wolf", target="odo", dice=[1])
    gm.perform_action("track-turns", characters=["odo", "wolf"])
    wolf = gm.patch_character("wolf", hit_points=0)
    assert (wolf["dead"], wolf["hiding"], wolf["grappling"]) == (True, None, {})
    assert (gm.get_sheet("odo")["subdued_by"], gm.get_session()["turns"]["waiting"]) == (None, ["odo"])


def test_a_monster_needs_only_hit_dice_armor_and_a_blurb(sqlite_http):
    gm, *_ = create_session(sqlite_http)
    expect_ok(gm.call("PATCH", body={"game": "we-mortal-legends"}))
    wolf = gm.add_character(
        "wolf", {"name": "Wolf", "kind": "npc", "hit_dice": 3, "armor_class": 2, "blurb": "Bites."}
    )
    assert (wolf["visibility"], wolf["owner"]) == ("name_only", None)
    assert (wolf["hit_points"], wolf["armor_class"], wolf["max_armor_class"]) == (11, 2, 2)


@pytest.mark.parametrize(
    ("sheet", "pointer", "rule"),
    [
        (MIRA | {"kind": "npc"}, "/luck", "Only player characters have luck"),
        (MIRA | {"luck": 8}, "/luck", "7"),
        (MIRA | {"attributes": {"will": 20}}, "/attributes/will", "12"),
        (MIRA | {"perks": {"Keen eye": 1, "keen-eye": 2}}, "/perks", "same name twice"),
        (MIRA | {"lukc": 3}, "/lukc", "luck"),
        (ODO | {"attributes": {"weird": 19}}, "/attributes/weird", "above 18"),
        (ODO | {"hit_points": 7}, "/hit_points", "maximum of 6"),
        (ODO | {"armor_class": 4}, "/armor_class", "maximum of 3"),
        (ODO | {"tools": [ARMOR | {"category": "weapon"}]}, "/tools/0/armor_bonus", "Only armour"),
        (VERA | {"pips": {"judo": 1}}, "/pips", "has no such skill"),
        (ASH | {"weapons": {"a/b": {"damage": "6/(1d6-1)"}}}, "/weapons/a~1b/damage", "can fail"),
        (ASH | {"spells": {"hex": {"damage": "2d"}}}, "/spells/hex/damage", ""),
        (ASH | {"stats": {"agility": 1001}}, "/stats/agility", "1,000"),
        (LIVIA | {"social": 0}, "/social", "at least 1"),
        (LIVIA | {"magical": 6}, "/magical", "5"),
        (LIVIA | {"details": {"mental": ["a", "a", "b", "c"]}}, "/details/mental", "three detail slots"),
        (LIVIA | {"details": {"mental": ["a", "A"], "social": ["b", "b"]}}, "/details/social", "one doubled"),
        (LIVIA | {"details": {"mental": ["a", "a", "a"]}}, "/details/mental", "three times"),
        (LIVIA | {"details": {"magical": ["fire"]}}, "/details/magical", ""),
        (LIVIA | {"stress": 10}, "/stress", "end of its track"),
        ({"name": "Nobody"}, "/game", "legion"),
        (MIRA | {"game": ["legion"]}, "/game", ""),
        (MIRA | {"xp": 10**30}, "", "too large"),
        ([MIRA], "", "JSON object"),
    ],
)
def test_invalid_sheet_error_names_building_rule(sqlite_http, sheet, pointer, rule):
    gm, *_ = create_session(sqlite_http)
    response = gm.send_sheet_request("PUT", "hero", sheet)
    (error,) = expect_ok(response, 422)["errors"]
    assert (error["pointer"], rule in error["detail"]) == (pointer, True), error
    assert gm.get_session()["characters"] == {}


def test_npc_made_by_gm_is_exempt_from_player_caps(sqlite_http):
    gm, *_ = create_session(sqlite_http)
    assert gm.add_character("giant", ODO, kind="npc", attributes={"athletics": 24})["armor_class"] == 14
    assert gm.add_character("ooze", LIVIA, kind="npc", social=0)["social"] == 0


def test_sheet_beyond_limits_is_rejected(http):
    gm, *_ = create_session(http)
    expect_problem(
        gm.send_sheet_request("PUT", "big", VERA | {"notes": "\N{SNOWMAN}" * 6_000}), 413, "too-large"
    )
    expect_problem(gm.send_sheet_request("PUT", "no spaces", VERA), 422, "bad-id")
    for number in range(500):
        gm.add_character(f"c{number}", VERA)
    expect_problem(gm.send_sheet_request("PUT", "one-more", VERA), 409, "room-full")
    assert gm.patch_character("c0", name="Still editable")["name"] == "Still editable"

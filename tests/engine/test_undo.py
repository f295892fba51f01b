import pytest

from dicehall.fairness.report import SheetStatus
from dicehall.fairness.verifier import verify_export
from dicehall.registry import GameRegistry
from tests.support.rooms import expect_ok, generate_key
from tests.support.session import KIT, LIVIA, MIRA, ODO, create_session

ACT = "worlds-of-legend.act"
SPEND = {"skill": "mechanics", "add_luck": True}


def test_actions_are_undone_latest_first_and_the_log_keeps_them(http):
    gm, ann, _ = create_session(http, "we-mortal-legends")
    ann.add_character("odo", ODO)
    sessions, seqs = [], []
    for action, inputs in [
        ("start-journey", {"journey": "road", "guide": "odo", "length": 2}),
        ("take-damage", {"character": "odo", "amount": 5, "armor": 1, "dice": [6]}),
        ("travel-leg", {"journey": "road"}),
        ("rest", {"characters": ["odo"]}),
        ("end-journey", {"journey": "road"}),
    ]:
        sessions.append(ann.get_session())
        seqs.append(gm.perform_action(action, **inputs)["seq"])

    gm.is_refused(409, "changed-since", "table.undo", seq=seqs[1])
    for session, seq in zip(reversed(sessions), reversed(seqs), strict=True):
        event = gm.perform_action("table.undo", seq=seq)
        assert (event["type"], event["undone"], ann.get_session()) == ("undo", seq, session)
        gm.is_refused(409, "changed-since", "table.undo", seq=seq)
    assert ann.get_event(seqs[1])["result"]["outcome"] == "panicked"


def test_undo_conflicts_with_later_edit_but_not_unrelated_action(http):
    gm, ann, bo = create_session(http)
    ann.add_character("mira", MIRA)
    bo.add_character("tam", MIRA)
    miras, tams = (
        ann.perform_action(ACT, character="mira", **SPEND),
        bo.perform_action(ACT, character="tam", **SPEND),
    )
    gm.patch_character("tam", luck_available=True)
    ann.patch_character("mira", notes="Limping.")
    gm.is_refused(409, "changed-since", "table.undo", seq=tams["seq"])
    key = generate_key()
    assert gm.perform_action("table.undo", seq=miras["seq"], key=key) == gm.perform_action(
        "table.undo", seq=miras["seq"], key=key
    )
    assert [gm.get_sheet(name)["luck_available"] for name in ("mira", "tam")] == [True, True]


def test_undoing_a_new_day_spends_the_luck_again_until_the_next(http):
    gm, ann, _ = create_session(http)
    ann.add_character("mira", MIRA)
    ann.perform_action(ACT, character="mira", **SPEND)
    gm.perform_action("table.undo", seq=gm.perform_action("table.advance-clock", days=1)["seq"])
    ann.is_refused(409, "luck-spent", ACT, character="mira", **SPEND)
    gm.perform_action("table.advance-clock", days=1)
    assert ann.get_sheet("mira")["luck_available"]


def test_undo_restores_no_hidden_character_to_turn_order(http):
    gm, *_ = create_session(http, "worlds-of-legend")
    gm.add_character("spy", MIRA)
    gm.perform_action("roll-initiative", characters=["spy"])
    ended = gm.perform_action("set-mode", mode="exploration")
    gm.patch_character("spy", visibility="hidden")
    gm.is_refused(409, "changed-since", "table.undo", seq=ended["seq"])


@pytest.mark.parametrize("removal", [("PATCH", "odo", {"visibility": "hidden"}), ("DELETE", "odo")])
@pytest.mark.parametrize(("action", "inputs"), [("end-journey", {}), ("update-journey", {"guide": "wren"})])
def test_undo_restores_no_hidden_or_deleted_guide(sqlite_http, action, inputs, removal):
    gm, *_ = create_session(sqlite_http, "we-mortal-legends")
    for character_id in ("odo", "wren"):
        gm.add_character(character_id, ODO)
    gm.perform_action("start-journey", journey="road", guide="odo", length=2)
    seq = gm.perform_action(action, journey="road", **inputs)["seq"]
    assert gm.send_sheet_request(*removal).is_success
    gm.is_refused(409, "changed-since", "table.undo", seq=seq)


def test_undo_of_ineligible_event_is_rejected(sqlite_http):
    gm, ann, _ = create_session(sqlite_http)
    ann.add_character("mira", MIRA)
    for seq in (
        1,
        gm.client.roll()["seq"],
        ann.perform_action(ACT, character="mira", skill="mechanics")["seq"],
    ):
        gm.is_refused(409, "nothing-to-undo", "table.undo", seq=seq)
    gm.is_refused(404, "no-such-event", "table.undo", seq=99)
    gm.is_refused(422, "cannot-be-hidden", "table.undo", seq=1, hidden="gm")


def test_undo_keeps_later_changes_to_other_fields_and_verifies(http):
    gm, ann, _ = create_session(http, "table")
    ann.add_character("kit", KIT)
    first = ann.perform_action("adjust-counter", character="kit", counter="hp", by=-3)["seq"]
    second = ann.perform_action("adjust-counter", character="kit", counter="hp", by=-1)["seq"]
    ann.perform_action("adjust-counter", character="kit", counter="slots", by=-1)
    ann.patch_character("kit", notes="Limping.", counters={"hp": {"maximum": 12}})
    gm.is_refused(409, "changed-since", "undo", seq=first)
    for seq in (second, first):
        gm.perform_action("undo", seq=seq)
    sheet = ann.get_sheet("kit")
    assert [counter["value"] for counter in sheet["counters"].values()] == [7, 1]
    assert (sheet["notes"], sheet["counters"]["hp"]["maximum"]) == ("Limping.", 12)
    for member in (gm, ann):
        report = verify_export(expect_ok(member.call("GET", "/export")), GameRegistry())
        assert report.sheet_statuses[SheetStatus.MATCHED] == 3


def test_undo_is_refused_after_its_field_changed_and_returned_to_the_same_value(sqlite_http):
    gm, *_ = create_session(sqlite_http, "table")
    gm.add_character("kit", KIT)
    seqs = [
        gm.perform_action("adjust-counter", character="kit", counter="hp", by=by)["seq"] for by in (-3, 3, -3)
    ]
    gm.is_refused(409, "changed-since", "undo", seq=seqs[0])


@pytest.mark.parametrize(
    ("sheet", "action", "inputs", "patch"),
    [
        (KIT, "table.adjust-counter", {"counter": "hp", "by": -3}, {"counters": {"hp": {"maximum": 5}}}),
        (ODO, "we-mortal-legends.take-damage", {"amount": 2}, {"max_hit_points": 5}),
    ],
)
def test_undo_that_would_exceed_a_later_maximum_is_refused(sqlite_http, sheet, action, inputs, patch):
    gm, *_ = create_session(sqlite_http)
    gm.add_character("hero", sheet)
    seq = gm.perform_action(action, character="hero", **inputs)["seq"]
    gm.patch_character("hero", **patch)
    gm.is_refused(409, "changed-since", "table.undo", seq=seq)


def test_undo_recomputes_derived_fields_and_verifies(sqlite_http):
    gm, *_ = create_session(sqlite_http)
    gm.add_character("livia", LIVIA, stress=9)
    seq = gm.perform_action("fallen-empire.set-stress", character="livia", stress=2)["seq"]
    gm.patch_character("livia", max_stress=12)
    gm.perform_action("table.undo", seq=seq)
    assert [gm.get_sheet("livia")[name] for name in ("stress", "stress_full")] == [9, False]
    report = verify_export(expect_ok(gm.call("GET", "/export")), GameRegistry())
    assert report.sheet_statuses[SheetStatus.MATCHED] == 1


def test_undo_restores_no_grapple_by_a_character_hidden_since(sqlite_http):
    gm, *_ = create_session(sqlite_http, "we-mortal-legends")
    for character_id in ("odo", "wolf"):
        gm.add_character(character_id, ODO)
    gm.perform_action("grapple", character="wolf", target="odo", dice=[1])
    seq = gm.perform_action("release", character="wolf")["seq"]
    gm.patch_character("wolf", visibility="hidden")
    gm.is_refused(409, "changed-since", "table.undo", seq=seq)


def test_undo_restores_no_grapple_of_a_character_unhidden_since(sqlite_http):
    gm, *_ = create_session(sqlite_http, "we-mortal-legends")
    for character_id in ("odo", "wolf"):
        gm.add_character(character_id, ODO, visibility="hidden")
    gm.perform_action("grapple", character="wolf", target="odo", dice=[1])
    seq = gm.perform_action("release", character="wolf")["seq"]
    gm.patch_character("odo", visibility="open")
    gm.is_refused(409, "changed-since", "table.undo", seq=seq)

"""Actions and character rolls are compared with the sheets, even if the server recomputes every digest."""

import pytest

from dicehall.fairness.report import ProofStatus, SheetStatus
from tests.support.exports import (
    fetch_export,
    find_python_failure,
    reveal_seed,
    trim_export,
    update_digests,
    verify_in_python,
)
from tests.support.rooms import generate_key
from tests.support.session import ASH, MIRA, ODO, create_session


def export_after_reveal(gm, member):
    reveal_seed(gm)
    return fetch_export(member)


def forge_initial_sheet(export, character_id, alter):
    """Alter a sheet from its creation on, so that the `changes` still give the snapshot."""
    path = f"/session/characters/{character_id}"
    [created] = (
        change for event in export["events"] for change in event["changes"] if change["path"] == path
    )
    alter(created["value"])
    alter(export["room"]["session"]["characters"][character_id])
    return update_digests(export)


@pytest.fixture
def damage_export(http):
    """Event 5 takes 2 of Odo's 6 hit points."""
    gm, ann, _ = create_session(http, "we-mortal-legends")
    ann.add_character("odo", ODO)
    ann.perform_action("take-damage", character="odo", amount=2)
    return export_after_reveal(gm, ann)


@pytest.mark.parametrize("attribute", [6, 12])
def test_an_action_with_an_input_that_its_sheet_lacks_fails(http, attribute):
    gm, ann, _ = create_session(http, "worlds-of-legend")
    ann.add_character("mira", MIRA)
    seq = ann.perform_action("act", character="mira", attribute="will", key=generate_key())["seq"]
    export = export_after_reveal(gm, ann)
    assert verify_in_python(export).sheet_statuses == {SheetStatus.MATCHED: 1}

    forge_initial_sheet(export, "mira", lambda sheet: sheet["attributes"].update(will=attribute))
    assert f"Event {seq} fails" in find_python_failure(export)
    export["events"][seq - 1]["rules_version"] = 99
    report = verify_in_python(update_digests(export))
    assert (report.rolls, report.sheet_statuses) == (
        {ProofStatus.RULES_UNCHECKED: 1},
        {SheetStatus.UNCHECKED: 1},
    )


def test_an_action_with_an_altered_effect_fails(damage_export):
    [change] = damage_export["events"][4]["changes"]
    change["value"] = damage_export["room"]["session"]["characters"]["odo"]["hit_points"] = 1
    assert "Event 5 fails: its `changes` to 'characters/odo'" in find_python_failure(
        update_digests(damage_export)
    )


def test_an_action_with_an_omitted_effect_fails(damage_export):
    damage_export["events"][4]["changes"].clear()
    damage_export["room"]["session"]["characters"]["odo"]["hit_points"] = 6
    assert "Event 5 fails: its `changes` to 'characters/odo'" in find_python_failure(
        update_digests(damage_export)
    )


def test_an_action_with_an_effect_outside_the_session_fails(damage_export):
    damage_export["events"][4]["changes"].append({"op": "replace", "path": "/name", "value": "Forged"})
    damage_export["room"]["name"] = "Forged"
    assert "Event 5 fails: it has `changes` outside" in find_python_failure(update_digests(damage_export))


def test_an_action_with_an_altered_summary_fails(damage_export):
    damage_export["events"][4]["result"]["summary"] = "Odo is unhurt"
    assert "Event 5 fails: its `result`" in find_python_failure(update_digests(damage_export))


def test_an_undo_that_does_not_restore_the_sheet_fails(http):
    gm, ann, _ = create_session(http, "we-mortal-legends")
    ann.add_character("odo", ODO)
    gm.perform_action("table.undo", seq=ann.perform_action("take-damage", character="odo", amount=2)["seq"])
    export = fetch_export(ann)
    assert find_python_failure(export) is None
    [change] = export["events"][-1]["changes"]
    change["value"] = export["room"]["session"]["characters"]["odo"]["hit_points"] = 5
    assert "do not restore 'odo'" in find_python_failure(update_digests(export))


def test_an_action_on_a_sheet_from_the_trimmed_log_is_unchecked(damage_export):
    assert verify_in_python(trim_export(damage_export, 5)).sheet_statuses == {SheetStatus.UNCHECKED: 1}


def test_actions_on_a_secret_sheet_are_checked_only_in_an_export_that_shows_it(http):
    gm, ann, _ = create_session(http, "wyrdafel")
    ann.add_character("ash", ASH)
    gm.add_character("troll", ASH, name="Troll", kind="npc")
    ann.perform_action("attack", character="ash", target="troll", weapon="sword")
    gm.perform_action("react", character="troll", kind="dodge", modifier=-1000)
    assert verify_in_python(fetch_export(gm)).sheet_statuses == {SheetStatus.MATCHED: 2}
    assert verify_in_python(fetch_export(ann)).sheet_statuses == {SheetStatus.UNCHECKED: 2}


def test_an_action_that_needs_omitted_shared_state_is_unchecked_and_does_not_fail(http):
    gm, ann, _ = create_session(http, "worlds-of-legend")
    ann.add_character("mira", MIRA)
    gm.add_character("ogre", MIRA, name="Ogre", kind="npc", luck=None)
    gm.perform_action("roll-initiative", characters=["ogre"])
    # Mira's index in the order depends on the ogre's score, which Ann's export omits.
    gm.perform_action("roll-initiative", characters=["mira"])
    assert verify_in_python(fetch_export(gm)).sheet_statuses == {SheetStatus.MATCHED: 2}
    assert verify_in_python(fetch_export(ann)).sheet_statuses == {SheetStatus.UNCHECKED: 2}


def test_the_variables_of_a_character_roll_are_compared_with_its_sheet(http):
    gm, ann, _ = create_session(http)
    ann.add_character("mira", MIRA)
    roll = {"type": "dice.roll", "expression": "1d20 + @will"}
    ann.client.roll(roll, character="mira")
    ann.client.roll(roll | {"variables": {"will": 99}}, character="mira")
    export = export_after_reveal(gm, ann)
    assert verify_in_python(export).sheet_statuses == {SheetStatus.MATCHED: 1, SheetStatus.OVERRIDDEN: 1}
    forge_initial_sheet(export, "mira", lambda sheet: sheet["attributes"].update(will=4))
    assert verify_in_python(export).sheet_statuses == {SheetStatus.OVERRIDDEN: 2}

import pytest

from tests.support.session import ODO, create_session

ROAD = {"journey": "road", "guide": "odo", "length": 5}
ON_COURSE, SHORTCUT, DELAY_OF_3 = [1, 2], [2, 2], [12, 1, 3]


@pytest.fixture
def gm(sqlite_http):
    gm, ann, _ = create_session(sqlite_http, "we-mortal-legends")
    ann.add_character("odo", ODO)
    return gm


def get_position(gm):
    session = gm.get_session()
    road, clock = session["journeys"]["road"], session["clock"]
    return road["travelled"], road["length"], road["arrived"], (clock["day"], clock["hour"])


def test_a_leg_moves_the_party_and_the_clock_and_rolls_nothing(gm):
    gm.perform_action("start-journey", **ROAD, dice=ON_COURSE)
    gm.is_refused(409, "journey-exists", "start-journey", **ROAD)
    assert gm.get_action_result("travel-leg", journey="road")["dice"] == []
    assert get_position(gm) == (1, 5, False, (2, 8))
    assert gm.get_action_result("travel-leg", journey="road", distance=99)["outcome"] == "arrived"
    assert get_position(gm) == (5, 5, True, (6, 8))
    gm.is_refused(409, "arrived", "travel-leg", journey="road")
    gm.perform_action("end-journey", journey="road")
    gm.is_refused(404, "no-such-journey", "travel-leg", journey="road")


def test_delay_on_last_leg_postpones_arrival(gm):
    gm.perform_action("start-journey", **ROAD, encounter_above=11, dice=ON_COURSE)
    result = gm.get_action_result("travel-leg", journey="road", distance=5, check=True, dice=DELAY_OF_3)
    assert (result["outcome"], result["encounter"], get_position(gm)) == (
        "delayed",
        True,
        (5, 8, False, (6, 8)),
    )


@pytest.mark.parametrize(
    ("unit", "delay_unit", "length", "arrival"),
    [
        ("days", "hours", 5, (6, 11)),
        ("hours", "days", 77, (4, 13)),
        ("days", "months", 95, (96, 8)),
        ("months", None, 8, (241, 8)),
    ],
)
def test_delay_in_another_unit_is_converted_exactly(gm, unit, delay_unit, length, arrival):
    gm.perform_action("start-journey", **ROAD, unit=unit, delay_unit=delay_unit, dice=DELAY_OF_3)
    gm.perform_action("travel-leg", journey="road", distance=1_000)
    assert get_position(gm) == (length, length, True, arrival)


def test_gm_update_sets_distance_saved_by_shortcut(gm):
    gm.perform_action("start-journey", **ROAD, dice=SHORTCUT)
    assert gm.get_session()["journeys"]["road"]["shortcut"]
    gm.perform_action("travel-leg", journey="road", move_clock=False)
    gm.perform_action("update-journey", journey="road", shortcut_saves=2)
    assert (get_position(gm), gm.get_session()["journeys"]["road"]["shortcut"]) == (
        (1, 3, False, (1, 8)),
        False,
    )
    gm.perform_action("update-journey", journey="road", shortcut_saves=9)
    assert get_position(gm) == (1, 1, True, (1, 8))


def test_journey_update_changes_guide_and_encounter_threshold(gm):
    gm.perform_action("start-journey", **ROAD, dice=ON_COURSE)
    gm.send_sheet_request("DELETE", "odo")
    gm.is_refused(409, "no-guide", "travel-leg", journey="road", check=True)
    gm.add_character("wren", ODO, attributes={"savvy": 9}, panicked=True)
    gm.perform_action("update-journey", journey="road", guide="wren", encounter_above=2)
    check = gm.get_check_result("travel-leg", journey="road", check=True, dice=[1, 3])
    assert (check["total"], check["margin"], check["encounter"]) == (8, 1, True)

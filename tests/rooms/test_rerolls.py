"""Rerolls, and several checks as one event: their limits, proofs and statistics."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dicehall.fairness.report import ProofStatus
from tests.support.exports import assert_both_reject, fetch_export, reveal_seed, trim_export, verify_in_both
from tests.support.rooms import TASK, MemberClient, expect_ok, expect_problem, generate_key

POOL = {"type": "dice.roll", "expression": "4d100"}


def send_reroll(member, seq, indexes=(0,), key=None, **fields):
    return member.call("POST", "/rerolls", {"seq": seq, "dice_indexes": indexes} | fields, key=key)


def list_faces(event):
    return [die["face"] for die in event["result"]["dice"]]


def count_dice(member):
    members = expect_ok(member.call("GET", "/statistics"))["members"]
    return sum(dice["count"] for roller in members for dice in roller["dice"])


def test_a_reroll_keeps_the_other_dice_and_is_proven_across_seeds(gm):
    ana, key = gm.add_member("Ana"), generate_key()
    first = ana.roll(POOL, generate_key(), label="Climb")
    reveal_seed(gm)
    second = expect_ok(send_reroll(ana, first["seq"], [3, 1], key, metadata={"push": "yes"}), 201)
    assert second["reroll"] == {"seq": first["seq"], "first_seq": first["seq"], "number": 1}
    assert (second["die_sources"], second["label"]) == ([0, None, 2, None], "Climb")
    assert list_faces(second)[::2] == list_faces(first)[::2]
    assert second["result"]["total"] == sum(list_faces(second))
    assert expect_ok(send_reroll(ana, first["seq"], [3, 1], key, metadata={"push": "yes"}), 201) == second
    assert count_dice(gm) == 6
    reveal_seed(gm)
    assert count_dice(gm) == 6
    export = fetch_export(gm)
    complete, trimmed = verify_in_both(export, trim_export(export, first["seq"] + 1))
    assert (complete.rolls, trimmed.rolls) == ({ProofStatus.PROVEN: 2}, {ProofStatus.UNCOVERED: 1})


def test_a_roll_has_one_reroll_unless_a_gm_allows_another(gm):
    ana = gm.add_member("Ana")
    seq = ana.roll(POOL)["seq"]
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda _: send_reroll(ana, seq).status_code, range(4))
        assert sorted(statuses) == [201, 409, 409, 409]
    expect_problem(send_reroll(ana, seq + 1), 409, "already-rerolled")
    expect_problem(ana.call("POST", "/reroll-grants", {"seq": seq}), 403, "gm-only")
    expect_ok(gm.call("POST", "/reroll-grants", {"seq": seq + 1}), 201)
    expect_problem(send_reroll(ana, seq), 409, "already-rerolled")
    with ana.subscribe() as socket:
        third_seq = socket.send_command("reroll", seq=seq + 1, dice_indexes=[1])["seq"]
    expect_problem(send_reroll(ana, third_seq), 409, "already-rerolled")
    reveal_seed(gm)
    verify_in_both(export := fetch_export(ana))
    export["events"][seq + 1]["roll_seq"] = 1
    assert_both_reject(export, third_seq)


def test_only_visible_dice_of_an_own_roll_can_be_rerolled(gm):
    ana = gm.add_member("Ana")
    blind, private = (ana.roll(POOL, visibility=visibility)["seq"] for visibility in ("blind", "self"))
    expect_problem(send_reroll(ana, blind, [9]), 403, "concealed")
    expect_problem(send_reroll(gm, blind), 403, "not-yours")
    expect_problem(send_reroll(ana, 1), 409, "not-rerollable")
    expect_problem(send_reroll(ana, 99), 404, "no-such-event")
    for indexes in ([4], [], [0, 0], [-1]):
        expect_problem(send_reroll(ana, private, indexes), 422, "invalid-request")
    expect_problem(send_reroll(ana, private, dice=[1]), 403, "physical-dice-off")
    reroll = expect_ok(send_reroll(ana, private), 201)
    assert (reroll["visibility"], gm.get_log()[-1]["hidden"], "reroll" in gm.get_log()[-1]) == (
        "self",
        True,
        False,
    )
    expect_ok(ana.call("POST", "/reveals", {"seq": reroll["seq"]}), 201)
    reveal_seed(gm)
    verify_in_both(fetch_export(gm), fetch_export(ana))
    reissued = gm.with_membership(expect_ok(gm.call("POST", f"/members/{ana.id}/token"), 201))
    expect_problem(send_reroll(reissued, reroll["seq"]), 403, "concealed")


def test_a_reroll_judges_the_rule_again_and_supplied_faces_stay_marked(http):
    gm = MemberClient.create_room(http, physical_dice=True)
    check = {"type": "dice.roll", "expression": "1d6! + 1d6 >= 10", "dice": [3, 5]}
    seq = gm.roll(check)["seq"]
    needs = expect_problem(send_reroll(gm, seq, dice=[6]), 422, "too-few-dice")["needs"]
    assert needs == {"sides": 6, "count": 1, "label": "1d6!", "kind": "standard", "cause": "explosion"}
    expect_problem(send_reroll(gm, seq, dice=[2, 2]), 422, "unused-dice")
    reroll = expect_ok(send_reroll(gm, seq, dice=[6, 1]), 201)
    assert (list_faces(reroll), reroll["result"]["outcome"]) == ([6, 1, 5], "success")
    mixed = expect_ok(send_reroll(gm, gm.roll(check, generate_key())["seq"], [1], generate_key()), 201)
    assert (list_faces(mixed)[0], mixed["result"]["supplied"], count_dice(gm)) == (3, True, 1)
    reveal_seed(gm)
    assert verify_in_both(fetch_export(gm))[0].rolls == {ProofStatus.SUPPLIED: 4}


def replace_kept_die(event):
    event["result"]["dice"][1]["sides"] = 101


@pytest.mark.parametrize(
    "forge",
    [
        replace_kept_die,
        lambda event: event.update(dice_indexes=[1]),
        lambda event: event["reroll"].update(number=2),
        lambda event: event.pop("reroll"),
    ],
    ids=["kept die", "indexes", "number", "link"],
)
def test_a_forged_reroll_fails_verification(gm, forge):
    seq = expect_ok(send_reroll(gm, gm.roll(POOL)["seq"]), 201)["seq"]
    reveal_seed(gm)
    export = fetch_export(gm)
    forge(export["events"][seq - 1])
    assert_both_reject(export, seq)


def test_several_checks_are_one_proven_event_that_can_be_rerolled(gm):
    ana, key = gm.add_member("Ana"), generate_key()
    ana.put_sheet("kit", visibility="name_only")
    body = {"checks": [POOL, {"type": "legion.task", "attribute": 5}]}
    event = expect_ok(ana.call("POST", "/rolls", body, key=key), 201)
    results = [check["result"] for check in event["result"]["checks"]]
    assert event["result"]["summary"] == "; ".join(result["summary"] for result in results)
    assert count_dice(gm) == len(list_faces(event)) == sum(len(result["dice"]) for result in results)
    assert expect_ok(ana.call("POST", "/rolls", body, key=key), 201) == event
    reroll = expect_ok(send_reroll(ana, event["seq"], key=generate_key()), 201)
    assert reroll["result"]["checks"][1] == event["result"]["checks"][1]
    template = {"type": "legion.task", "attribute": "@strength"}
    concealed = expect_ok(ana.call("POST", "/rolls", {"checks": [template], "character": "kit"}), 201)
    assert concealed["request"]["checks"] == [template | {"attribute": 4}]
    reveal_seed(gm)
    reports = verify_in_both(export := fetch_export(gm), fetch_export(gm.add_member("Ben")))
    assert reports[1].rolls == {ProofStatus.PROVEN: 2, ProofStatus.HIDDEN: 1}
    export["events"][event["seq"] - 1]["result"]["checks"][0]["result"]["total"] += 1
    assert_both_reject(export, event["seq"])


def test_one_invalid_check_refuses_the_whole_list(http):
    gm = MemberClient.create_room(http, physical_dice=True)
    supplied = POOL | {"dice": [1, 2, 3, 4]}
    for checks, code, pointer in [
        ([POOL, POOL | {"expression": "1d"}], "syntax", "/checks/1/expression"),
        ([supplied, POOL], "too-few-dice", "/checks/1/dice"),
        ([TASK] * 21, "invalid-request", "/checks"),
    ]:
        problem = expect_problem(gm.call("POST", "/rolls", {"checks": checks}), 422, code)
        assert problem["errors"][0]["pointer"] == pointer
    expect_problem(gm.call("POST", "/rolls", {"checks": [POOL | {"expression": "600d6"}] * 2}), 422, "limit")
    expect_problem(gm.call("POST", "/rolls/odds", {"checks": [POOL]}), 422, "no-odds")
    assert len(gm.get_log()) == 1
    assert (
        list_faces(expect_ok(gm.call("POST", "/rolls", {"checks": [supplied] * 2}), 201)) == [1, 2, 3, 4] * 2
    )
    verify_in_both(fetch_export(gm))

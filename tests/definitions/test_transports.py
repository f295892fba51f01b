"""`custom.check` and a pack's check, through each way to send a check."""

import json

import pytest

from dicehall.fairness.report import RuleStatus
from dicehall.games.custom.checks import CHECK
from tests.support.definitions import create_definition
from tests.support.exports import fetch_export, reveal_seed, verify_in_python
from tests.support.rooms import MemberClient, expect_ok, expect_problem
from tests.support.servers import run_dicehall

CUSTOM = {"type": "custom.check", **CHECK.example}
PACK = {"type": "dungeon-world.move", "modifier": 1}
SUMMARY = "Move: total 2d6 (4, 3) + 1 = 8: weak hit"


@pytest.mark.parametrize("check", [CUSTOM, PACK], ids=["custom", "pack"])
def test_every_transport_gives_the_same_result(http, check):
    gm = MemberClient.create_room(http, physical_dice=True)
    path, body = "/v1/" + check["type"].replace(".", "/"), check | {"dice": [4, 3]}
    result = expect_ok(http.post(path, json=body))
    assert (result["outcome"], result["values"], result["summary"]) == ("weak_hit", {"total": 8}, SUMMARY)
    assert expect_ok(http.post("/v1/checks", json={"checks": [body]}))["results"] == [result]
    assert expect_ok(http.post(f"{path}/odds", json=check))["success"]["fraction"] == "13/18"
    assert gm.roll(body)["result"] == result
    with gm.subscribe() as socket:
        socket.send_command("roll", check=body)
    assert [event["result"] for event in gm.get_log() if event["type"] == "roll"] == [result] * 2


def test_export_verifies_with_no_other_file(gm):
    gm.roll(CUSTOM)
    gm.roll({"type": "srd5.attack", "armor_class": 1, "damage": "2d6+1"})
    reveal_seed(gm)
    assert verify_in_python(fetch_export(gm)).rule_statuses == {RuleStatus.REPRODUCED: 2}


def test_fault_in_a_batch_has_the_pointer_of_its_check(http):
    faulty = {"type": "custom.check", "definition": create_definition("1d6 + @x")}
    problem = expect_problem(
        http.post("/v1/checks", json={"checks": [PACK, faulty]}), 422, "unknown-variable"
    )
    error = problem["errors"][0]
    assert (error["pointer"], error["position"]) == ("/checks/1/definition/steps/0/expression", 6)


def test_commands_resolve_a_definition_and_chart_flags():
    definition = f"definition={json.dumps(CUSTOM['definition'])}"
    assert (
        run_dicehall("check", "custom.check", definition, "inputs.stat=1", "dice=4,3").stdout
        == f"{SUMMARY}\n"
    )
    assert "stable" in run_dicehall("odds", "srd5.death-save", "successes=2").stdout

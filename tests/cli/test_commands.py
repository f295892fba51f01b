import json
import os
import shlex
import subprocess
import sys

import pytest

from dicehall.cli.inputs import find_check, parse_request
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from tests.support.servers import run_dicehall

pytestmark = pytest.mark.slow


def build_request(name, *inputs):
    return parse_request(find_check(name), inputs)


def test_check_prints_the_summary():
    result = run_dicehall("check", "legion.task", "attribute=5", "skills=3", "dice=2,1,4")
    assert result.stdout == "3d6 (2, 1, 4) = 7 against 8: success\n"


@pytest.mark.parametrize(
    ("arguments", "total"),
    [
        (["3d8+5"], 11),
        (["3d8", "-", "2"], 4),
        (["-3d8"], -6),
        (["3d8+@str", "--var", "str=4"], 10),
        (["3d8+@str.mod", "--var", "str.mod=4"], 10),
    ],
)
def test_roll_prints_the_total_of_supplied_dice(arguments, total):
    assert json.loads(run_dicehall("roll", *arguments, "--dice", "1,2,3", "--json").stdout)["total"] == total


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "legion.tsk"], 'Did you mean "legion.task"?'),
        (["check", "legion.task", "atribute=5"], 'Did you mean "attribute"?'),
        (["roll", "2000d6"], "1,000"),
        (["verify", "missing.json"], "missing.json: No such file or directory."),
    ],
)
def test_invalid_arguments_give_a_message(arguments, message):
    result = run_dicehall(*arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_closed_output_pipe_prints_no_error():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end, "wb") as pipe:
        command = [sys.executable, "-m", "dicehall", "roll", "1d6"]
        result = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, timeout=60)
    assert (result.returncode, result.stderr) == (1, b"")


def test_the_listed_commands_are_the_checks_examples():
    lines = [
        shlex.split(line) for line in run_dicehall("check").stdout.splitlines() if line.startswith("dicehall")
    ]
    examples = [check.request(**check.example) for check in GameRegistry().checks.values()]
    assert [build_request(*arguments[2:]) for arguments in lines] == examples


def test_inputs_are_read_as_typed():
    typed = build_request("Legion/Task", "Attribute=+5", "skills=3, -1", "house-rules.nearest-miss-wins=yes")
    assert typed == build_request(
        "legion.task", "attribute=5", "skills=[3,-1]", 'house_rules={"nearest_miss_wins":true}'
    )
    assert build_request("dice.roll", "expression=12").expression == "12"


@pytest.mark.parametrize(
    ("inputs", "message"),
    [(["5"], "NAME=VALUE"), (["attribute=5", "attribute=6"], "twice"), (["skills=[1,"], "not valid JSON")],
)
def test_unclear_inputs_are_refused(inputs, message):
    with pytest.raises(ProblemError, match=message):
        build_request("legion.task", *inputs)

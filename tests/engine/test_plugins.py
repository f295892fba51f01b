"""Games load from the `dicehall.games` entry point."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.support.processes import Service
from tests.support.rooms import expect_ok
from tests.support.session import create_session

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PLUGIN_DIRECTORY = ROOT / "examples" / "game-plugin"


def run_command(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def test_example_plugin_passes_its_own_tests():
    environment = os.environ | {"PYTHONPATH": str(PLUGIN_DIRECTORY)}
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", PLUGIN_DIRECTORY / "tests"]
    assert "6 passed" in run_command(*command, env=environment)


def test_installed_plugin_is_served_with_odds_and_verifiable_export(tmp_path):
    venv, uv = tmp_path / "venv", shutil.which("uv", path=ROOT / ".tools/bin") or "uv"
    run_command(uv, "venv", "--python", sys.executable, venv)
    for project in (ROOT, PLUGIN_DIRECTORY):
        run_command(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, project)
    constraints = ROOT / "requirements/runtime.txt"
    run_command(uv, "pip", "install", "--python", venv, "--constraints", constraints, *tmp_path.glob("*.whl"))
    dicehall, export_path = venv / "bin" / "dicehall", tmp_path / "export.json"
    assert "success" in run_command(dicehall, "check", "coin.toss", "coins=2", "dice=2,1")
    assert "75" in run_command(dicehall, "odds", "coin.toss", "coins=2")

    service = Service(tmp_path)
    service.command = [dicehall, "serve", "--port", str(service.port)]
    with service, httpx2.Client(base_url=service.url, timeout=60) as http:
        listing = expect_ok(http.get("/v1/games"))["games"][-1]
        assert listing["checks"][0]["schema"]["properties"]["coins"]["title"] == "Coins"
        assert {"CoinSheet", "CoinBetResult", "CoinPot"} <= expect_ok(http.get("/openapi.json"))[
            "components"
        ]["schemas"].keys()
        gm, ann, _ = create_session(http, "coin")
        ann.add_character("flip", listing["sheet"]["example"])
        assert expect_ok(ann.request_odds("bet", character="flip"))["success"]["fraction"] == "3/4"
        summary = ann.get_action_result("bet", character="flip", dice=[1, 1])["summary"]
        assert summary == "Flip bets: 2d2 (1, 1), 0 heads: failure; the purse holds 2"
        assert ann.get_session()["pot"] == {"coins": 1}
        ann.perform_action("bet", character="flip")
        ann.client.roll({"type": "coin.toss", "coins": 5})
        expect_ok(gm.call("POST", "/seeds"), 201)
        export_path.write_bytes(ann.call("GET", "/export").content)
    # Without the plugin the dice still verify, but the rules cannot be evaluated again.
    report = run_command(dicehall, "verify", export_path)
    report_without_plugin = subprocess.run(
        [sys.executable, "-m", "dicehall", "verify", export_path], capture_output=True, text=True
    )
    assert report != report_without_plugin.stdout + report_without_plugin.stderr

    # The room outlives the plugin.
    service.command = [sys.executable, "-m", "dicehall", "serve", "--port", str(service.port)]
    with service, httpx2.Client(base_url=service.url, timeout=60) as http:
        member = gm.client.with_http_client(http)
        assert member.get_room()["session"]["characters"]["flip"]["game"] == "coin"
        assert member.call("DELETE", "/session/characters/flip").status_code == 204


@pytest.mark.parametrize(
    ("command", "source", "cause"),
    [
        (["serve", "--port", "0"], "import missing_module", "missing_module"),
        (["check", "legion.task", "attribute=5"], "GAME = 1", "must be a dicehall.engine.Game"),
        (["odds", "legion.task", "attribute=5"], "from dicehall.games.legion import GAME", "already used"),
        (["verify", str(ROOT / "tests/fairness/exports/1.json")], "", "no attribute 'GAME'"),
    ],
)
def test_broken_plugin_stops_command_with_its_name(tmp_path, command, source, cause):
    (tmp_path / "broken_game.py").write_text(source)
    metadata_directory = tmp_path / "broken_game-1.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "METADATA").write_text("Metadata-Version: 2.1\nName: broken-game\nVersion: 1\n")
    (metadata_directory / "entry_points.txt").write_text("[dicehall.games]\nbroken = broken_game:GAME\n")
    environment = os.environ | {
        "PYTHONPATH": str(tmp_path),
        "DICEHALL_DATA_DIR": str(tmp_path),
        "COLUMNS": "400",
    }
    result = subprocess.run(
        [sys.executable, "-m", "dicehall", *command],
        capture_output=True,
        text=True,
        env=environment,
        timeout=60,
    )
    assert result.returncode != 0
    assert "The game plugin 'broken' (broken_game:GAME, in the package broken-game)" in result.stderr
    assert cause in result.stderr
    assert "Traceback" not in result.stderr

import shutil
import subprocess
import sys

import httpx2
import pytest

from tests.support.processes import Service
from tests.support.rooms import MemberClient, expect_ok
from tests.support.servers import post_task

pytestmark = pytest.mark.slow


def run_command(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_service_runs_with_no_checkout_node_or_redis(tmp_path, pytestconfig, source):
    root, venv = pytestconfig.rootpath, tmp_path / "venv"
    uv = shutil.which("uv", path=root / ".tools/bin") or "uv"
    run_command(uv, "venv", "--python", sys.executable, venv)
    if source == "wheel":
        run_command(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, root)
        [package] = tmp_path.glob("*.whl")
    else:
        package = f"git+{root.as_uri()}"
    run_command(
        uv, "pip", "install", "--python", venv, "--constraints", root / "requirements/runtime.txt", package
    )

    service = Service(tmp_path)
    service.command = ["dicehall", "serve", "--port", str(service.port)]
    service.env = {"PATH": str(venv / "bin"), "HOME": str(tmp_path)}
    with service, httpx2.Client(base_url=service.url, timeout=30) as http:
        expect_ok(post_task(http))
        assert (
            MemberClient.create_room(http).roll({"type": "dice.roll", "expression": "3d8+5"})["result"][
                "total"
            ]
            >= 8
        )
        assert http.get("/docs/swagger-ui-bundle.js").status_code == 200

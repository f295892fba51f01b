"""The manual's links lead somewhere, and its commands run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), ROOT / "examples/foundry/README.md"]
# The rest need a room's secrets or an operator's tools, or never end.
RUNNABLE = re.compile(r"curl |dicehall (roll|check|odds)")


def list_anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def list_commands(page):
    for block in re.findall(r"(?s)```sh\n(.*?)```", page.read_text()):
        for command in re.split(r"\n(?=\S)", block):
            if RUNNABLE.match(command) and "$" not in command:
                yield command.strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in list_anchors(target), (path, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in ROOT.glob("docs/**/*.md") if f"({page.relative_to(ROOT)})" not in readme] == []


@pytest.mark.parametrize("command", sorted({command for page in PAGES for command in list_commands(page)}))
def test_a_command_runs(sqlite_service, command):
    command = command.replace("curl ", "curl --fail-with-body ")
    command = command.replace("localhost:8000", f"127.0.0.1:{sqlite_service.port}")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, shell=True, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout

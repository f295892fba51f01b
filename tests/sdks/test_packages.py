"""The typed APIs of the TypeScript and Python packages. test_room_clients.py has the connection faults."""

import re
import sys

import pytest

from tests.sdks.fault_proxy import FaultProxy
from tests.sdks.projects import ROOT, extract_code_blocks, run_command
from tests.support.processes import Service

pytestmark = pytest.mark.slow

ILL_TYPED_LINES = {
    "typescript": [
        'import { Dicehall } from "@dicehall/sdk"; const dicehall = new Dicehall();',
        'const client = dicehall.connect({ roomId: "", token: "" });',
        "dicehall.legionTask({ body: { attribute: 5, skils: [3] } });",
        'client.roll({ check: { type: "legion.task", attribute: 5, expression: "d6" } });',
        "client.roll({ check: { attribute: 5 } });",
        'client.roll({ saved: "Longsword", visibility: "secret" });',
        '(await client.roll({ check: { type: "dice.roll", expression: "d6" } })).result?.pips;',
        'client.on("event", (event) => event.result);',
    ],
    "python": [
        "from dicehall_sdk import Dicehall, models",
        'dicehall = Dicehall("")',
        "dicehall.legion.task(attribute=5, skils=[3])",
        'models.LegionTask(attribute=5, expression="d6")',
        'models.RollRequest(check={"attribute": 5})',
        'models.RollRequest(saved="Longsword", visibility="secret")',
        'dicehall.dice.roll(expression="d6").pips',
        'dicehall.log.list_events(room_id="").events[0].result',
    ],
}


@pytest.fixture(params=["typescript", "python"])
def project(request, get_project):
    return get_project(request.param)


@pytest.mark.parametrize(
    "scenario", ["resolve_checks", "play_session", "play_custom_game", "omit_unset_fields"]
)
def test_scenario_passes(project, service, scenario):
    project.run_scenario(scenario, service.url)


def test_python_client_rolls_the_logged_request_of_a_check_list(get_project, service):
    get_project("python").run_scenario("repeat_logged_check_list", service.url)


def test_python_create_roll_decodes_the_event_of_a_saved_action(get_project, service):
    get_project("python").run_scenario("roll_saved_action", service.url)


def test_write_without_crypto_names_the_polyfill(get_project, service):
    get_project("typescript").run_scenario("write_without_crypto", service.url)


def test_room_creation_is_retried_with_one_key_after_a_lost_response(project, service):
    with FaultProxy(service.port) as proxy:
        proxy.drop_next_response()
        project.run_scenario("create_room", proxy.url)
    keys = re.findall(rb"(?i)idempotency-key: (\w+)", proxy.request_bytes)
    assert keys == [keys[0]] * 2
    assert proxy.request_bytes.lower().count(b"x-api-key: operator-key") == 3


def test_python_models_keep_unknown_tags_and_enum_values(get_project, tmp_path):
    service = Service(tmp_path)
    service.command = [sys.executable, ROOT / "tests/support/coin_check_game.py", str(service.port)]
    rewrites = [
        (b'"type":"seed"', b'"type":"omen"'),
        (b'"role":"player"', b'"role":"herald"'),
        (b"permessage-deflate", b"permessage-nothing"),
    ]
    with service, FaultProxy(service.port, rewrites) as proxy:
        get_project("python").run_scenario("decode_unknown_types", proxy.url)


def test_type_checker_rejects_invalid_fields(project):
    lines = ILL_TYPED_LINES[project.language]
    file_name = project.write_file(f"invalid{project.suffix}", "\n".join(lines))
    errors = project.list_type_errors(file_name, f"scenarios{project.suffix}")
    locations = {re.match(r"(\S+?)\.\w\w[:(](\d+)", error).groups() for error in errors}
    assert locations == {("invalid", str(number)) for number in range(3, len(lines) + 1)}, errors


def test_manual_examples_pass_type_check_and_run(project, service):
    source = extract_code_blocks(ROOT / "docs/sdks.md", project.fence)
    file_name = project.write_file(
        f"manual{project.suffix}", source.replace("http://localhost:8000", service.url)
    )
    assert project.list_type_errors(file_name) == []
    output = run_command(*project.interpreter, file_name, cwd=project.directory, timeout=60)
    assert "against 8" in output
    assert "Roll 3d6" in output


def test_generated_types_have_no_numbered_names_or_any(get_project):
    types = (get_project("typescript").package_directory / "dist/generated/types.gen.d.ts").read_text()
    models = next(get_project("python").directory.glob(".venv/**/dicehall_sdk/models.py")).read_text()
    for source in (types, models):
        names = re.findall(r"(?m)^(?:export )?(?:type|class) (\w+)", source)
        assert len(names) > 300
        assert [name for name in names if re.search(r"\d$", name)] == []
        assert not re.search(r"(?i)[:|=\[<,] ?any\b(?! \w)", re.sub(r'(?s)/\*.*?\*/|""".*?"""', "", source))

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema_rs import validate
from playwright.sync_api import expect, sync_playwright

from tests.support.rooms import MemberClient, expect_ok
from tests.support.servers import run_dicehall

pytestmark = pytest.mark.slow


def test_committed_documents_are_current(tmp_path, pytestconfig):
    assert run_dicehall("openapi", "--out", tmp_path).returncode == 0
    contents_by_name = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    stale = [
        name
        for name in contents_by_name
        if contents_by_name[name] != (pytestconfig.rootpath / "openapi" / name).read_bytes()
    ]
    assert "openapi.json" in contents_by_name
    assert not stale, "Run `make openapi`."


def test_names_are_camel_case_and_every_operation_is_described(http):
    document = expect_ok(http.get("/openapi.json"))
    assert [
        name for name in document["components"]["schemas"] if not re.fullmatch("[A-Z][A-Za-z0-9]+", name)
    ] == []
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    for operation in operations:
        assert re.fullmatch("[a-z][A-Za-z0-9]+", operation["operationId"])
        assert operation["description"]
        assert list(operation["responses"]["4XX"]["content"]) == ["application/problem+json"]


def test_released_operations_and_schema_names_are_kept(http):
    released = json.loads(Path(__file__).with_name("released_openapi_names.json").read_text())
    document = expect_ok(http.get("/openapi.json"))
    operations = {
        operation["operationId"]: f"{method.upper()} {path}"
        for path, path_item in document["paths"].items()
        for method, operation in path_item.items()
    }
    assert released["operations"].items() - operations.items() == set()
    assert released["schemas"] - document["components"]["schemas"].keys() == set()


def test_roll_route_declares_the_event_of_a_saved_action(http, gm):
    document = expect_ok(http.get("/openapi.json"))
    response = document["paths"]["/v1/rooms/{room_id}/rolls"]["post"]["responses"]["201"]
    schema = response["content"]["application/json"]["schema"] | {"components": document["components"]}
    expect_ok(
        gm.call("PUT", "/saved-rolls/mine/Wait", {"action": {"type": "table.advance-clock", "hours": 1}})
    )
    action_event = expect_ok(gm.call("POST", "/rolls", {"saved": "wait"}), 201)
    for event in (gm.roll(), action_event):
        validate(schema, event)


def test_path_parameters_are_all_declared_in_path_order(http):
    for path, path_item in expect_ok(http.get("/openapi.json"))["paths"].items():
        for operation in path_item.values():
            names = [item["name"] for item in operation.get("parameters", ()) if item["in"] == "path"]
            assert names == re.findall(r"{(\w+)}", path)


def test_patch_lists_and_accepts_the_merge_patch_media_type(http, gm):
    media_type, paths = "application/merge-patch+json", expect_ok(http.get("/openapi.json"))["paths"]
    contents = [item["patch"]["requestBody"]["content"] for item in paths.values() if "patch" in item]
    assert len(contents) >= 3
    assert all(content[media_type] == content["application/json"] for content in contents)
    expect_ok(gm.call("PATCH", body={"name": "Renamed"}, headers={"Content-Type": media_type}))
    assert gm.get_room()["name"] == "Renamed"


def test_document_passes_the_recommended_redocly_rules(http, tmp_path, pytestconfig):
    root, document = pytestconfig.rootpath, tmp_path / "openapi.json"
    document.write_bytes(http.get("/openapi.json").content)
    command = [root / "node_modules/.bin/redocly", "lint", document, "--extends=recommended", "--format=json"]
    env = os.environ | {"REDOCLY_TELEMETRY": "off", "REDOCLY_SUPPRESS_UPDATE_NOTICE": "true"}
    result = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    # No HTTP operation refers to the socket's frames. They are in the document for the SDK generators.
    warnings = {problem["location"][0]["pointer"] for problem in json.loads(result.stdout)["problems"]}
    assert warnings <= {"#/components/schemas/ClientFrame", "#/components/schemas/ServerFrame"}


@pytest.mark.browser
def test_swagger_ui_resolves_a_check_without_external_requests(sqlite_service):
    external_requests = []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.route(
            lambda url: not url.startswith(sqlite_service.url),
            lambda r: (external_requests.append(r), r.abort()),
        )
        page.goto(f"{sqlite_service.url}/docs")
        page.get_by_placeholder("Filter by tag").fill("Legion")
        page.locator('[data-path="/v1/legion/task"]').click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text("against 8", timeout=30_000)
    assert external_requests == []


@pytest.mark.timeout(1200)
def test_schemathesis_finds_no_failure_and_no_reply_outside_the_schema(http, sqlite_service, tmp_path):
    gm = MemberClient.create_room(http, physical_dice=True)
    # The room must outlast the run, and the token stay good, so members are changed in a guest's name.
    (tmp_path / "schemathesis.toml").write_text(
        f"""
        seed = 1
        headers.Authorization = "Bearer {gm.token}"
        parameters = {{ room_id = "{gm.room_id}", member_id = "{gm.add_member("Odo").id}", scope = "mine" }}
        generation.max-examples = 10
        phases.stateful.enabled = false
        operations = [{{ include-operation-id = "deleteRoom", enabled = false }}]
        """
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = sys.executable, "-m", "schemathesis.cli", "run", f"{sqlite_service.url}/openapi.json"
    result = subprocess.run([*command, f"--checks={checks}"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-9000:] + result.stderr
    assert any(event["type"] == "roll" for event in gm.get_log())

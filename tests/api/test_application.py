import re
import shutil
import sys

import httpx2
import pytest
from fastapi import FastAPI
from fastapi.routing import APIRoute, APIWebSocketRoute, iter_route_contexts
from playwright.sync_api import sync_playwright

from dicehall.api.routes.checks import get_check_path
from dicehall.app import create_app
from dicehall.registry import GameRegistry
from dicehall.settings import Settings
from tests.support.processes import Service
from tests.support.rooms import TASK, MemberClient, expect_ok, expect_problem
from tests.support.servers import TASK_PATH, post_task

pytestmark = pytest.mark.slow

# These authenticate with the room's invite.
INVITE_OPERATIONS = {"joinRoom", "previewRoom"}
VARIABLE_HEADERS = {"date", "ratelimit", "x-request-id", "x-route"}


@pytest.fixture(scope="module")
def host(tmp_path_factory, pytestconfig):
    service = Service(tmp_path_factory.mktemp("host"))
    service.command = [sys.executable, "-m", "tests.support.mounted_host", str(service.port)]
    service.env["PYTHONPATH"] = str(pytestconfig.rootpath)
    with service:
        yield service


@pytest.fixture
def mounted(host):
    with httpx2.Client(base_url=f"{host.url}/dice", timeout=30) as client:
        yield client


def test_every_route_is_a_fastapi_path_operation():
    app = create_app(Settings())
    assert isinstance(app, FastAPI)
    route_types = {type(context.original_route) for context in iter_route_contexts(app.routes)}
    assert route_types == {APIRoute, APIWebSocketRoute}


def test_every_room_route_rejects_a_missing_or_foreign_token(http):
    room_id, foreign_token = MemberClient.create_room(http).room_id, MemberClient.create_room(http).token
    requests = [
        (method, re.sub(r"{\w+}", "mine", path.replace("{room_id}", room_id)))
        for path, path_item in expect_ok(http.get("/openapi.json"))["paths"].items()
        for method, operation in path_item.items()
        if "{room_id}" in path and operation["operationId"] not in INVITE_OPERATIONS
    ]
    assert len(requests) > 20
    for method, path in requests:
        expect_problem(http.request(method, path), 401, "unauthorized")
        response = http.request(method, path, headers={"Authorization": f"Bearer {foreign_token}"})
        is_application_only = "/external-members" in path
        expect_problem(response, *((403, "application-only") if is_application_only else (401, "bad-token")))


def test_mounted_application_serves_checks_rooms_and_sockets(host, mounted):
    assert httpx2.get(f"{host.url}/v1/games").json() == ["chess"]
    assert "RateLimit" in post_task(mounted).headers
    expect_problem(mounted.get("/v1/nothing"), 404, "not-found")
    assert mounted.get(TASK_PATH).headers["Allow"] == "POST"
    assert mounted.post("/v1/rooms", json={"name": "Hall"}).headers["Location"].startswith("/dice/v1/rooms/")
    assert expect_ok(mounted.get("/openapi.json"))["servers"] == [{"url": "/dice"}]
    gm = MemberClient.create_room(mounted)
    with gm.subscribe() as socket:
        assert gm.roll() == socket.receive_event()
        assert socket.send_command("roll", check=TASK)["type"] == "reply"


@pytest.mark.browser
def test_mounted_page_stays_under_the_prefix(host, mounted):
    gm, responses = MemberClient.create_room(mounted), []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page()
        page.on("response", lambda response: responses.append((response.url, response.status)))
        page.goto(f"{host.url}/dice/#room={gm.room_id}&invite={gm.invite}")
        page.get_by_label("Your name").fill("Odo")
        with page.expect_websocket() as opened:
            page.get_by_label("Your name").press("Enter")
        assert f"/dice/v1/rooms/{gm.room_id}/socket" in opened.value.url
    assert [
        url for url, status in responses if status >= 400 or not url.startswith(f"{host.url}/dice/")
    ] == []


@pytest.mark.anyio
async def test_mounting_without_the_lifespan_names_the_mistake():
    transport = httpx2.ASGITransport(create_app(Settings()))
    async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as client:
        with pytest.raises(RuntimeError, match="lifespan"):
            await client.get("/healthz")


def list_stateless_requests():
    for check in GameRegistry().checks.values():
        yield get_check_path(check), {"json": check.example | {"dice": [1] * 200, "allow_unused": True}}
        yield get_check_path(check), {"json": check.example | {"dice": []}}
        yield get_check_path(check) + "/odds", {"json": check.example}
    yield "/v1/checks", {"json": {"checks": [TASK | {"dice": [1, 2, 3]}]}}
    yield "/v1/checks", {"json": {"checks": [TASK, {"type": "no.such"}]}}
    yield "/v1/dice/roll/odds", {"json": {"expression": "1d2000"}}
    for content in b"", b"{", b"[]", b'{"atribute": 5}', b'{"attribute": null}', b" " * 300_000:
        yield TASK_PATH, {"content": content}


def test_shortcut_and_route_give_the_same_bytes_and_problems(host):
    def describe_response(response):
        headers = {name: value for name, value in response.headers.items() if name not in VARIABLE_HEADERS}
        return response.status_code, headers, response.content

    statuses = set()
    with httpx2.Client(base_url=host.url, timeout=60) as http:
        for path, body in list_stateless_requests():
            direct, routed = http.post(f"/dice{path}", **body), http.post(f"/routed{path}", **body)
            assert routed.headers["X-Route"] == path
            assert describe_response(direct) == describe_response(routed)
            statuses.add(direct.status_code)
    assert statuses == {200, 400, 413, 422}

"""Checks that the HTTP protocol answers without ASGI."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.client import HTTPResponse
from types import SimpleNamespace

import httpx2
import pytest
import uvicorn

from dicehall.api import immediate_responder
from dicehall.api.immediate_protocol import ImmediateHttpProtocol
from dicehall.api.rate_limit import circuit_breaker
from dicehall.api.rate_limit.policy import LEASE_MIN_TOKENS
from dicehall.api.response_sender import CHUNK_BYTES
from dicehall.api.routes.checks import get_check_path
from dicehall.api.runtime.logs import JsonFormatter
from dicehall.app import create_app
from dicehall.registry import GameRegistry
from dicehall.settings import Settings
from dicehall.store.sqlite.store import SqliteStore
from tests.support.processes import find_free_port, wait_until, wait_until_async
from tests.support.rooms import MemberClient, expect_ok, expect_problem
from tests.support.servers import LONG_WINDOW_SECONDS, TASK_PATH, post_task

pytestmark = pytest.mark.slow

API_KEY = "a-key-for-the-tests"
BODY = b'{"attribute": 5}'
HEAD = b"POST %b HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % (TASK_PATH.encode(), len(BODY))
VARIABLE_HEADERS = {"date", "ratelimit", "x-request-id"}


class LocalServer:
    def __init__(self, server, http):
        self.server, self.http = server, http

    @property
    def asgi_request_count(self):
        return self.server.server_state.total_requests

    def open_connection(self):
        return socket.create_connection(("127.0.0.1", self.server.config.port), 20)


@contextmanager
def run_local_server(directory, *, trusted_proxy=None, keep_alive_seconds=75, request_timeout=30, **settings):
    """Run uvicorn in this process, where its count of ASGI requests is visible."""
    defaults = {
        "data_dir": directory,
        "access_log": False,
        "rate_limit": 10**6,
        "rate_limit_window_seconds": LONG_WINDOW_SECONDS,
    }
    config = uvicorn.Config(
        create_app(Settings(**defaults | settings)),
        port=find_free_port(),
        http=partial(ImmediateHttpProtocol, request_timeout=request_timeout),
        log_config=None,
        timeout_keep_alive=keep_alive_seconds,
        proxy_headers=trusted_proxy is not None,
        forwarded_allow_ips=trusted_proxy,
    )
    server = uvicorn.Server(config)
    with ThreadPoolExecutor() as pool, httpx2.Client(base_url=f"http://127.0.0.1:{config.port}") as http:
        running = pool.submit(server.run)
        try:
            wait_until(lambda: server.started)
            yield LocalServer(server, http)
        finally:
            server.should_exit = True
            running.result()


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with run_local_server(tmp_path_factory.mktemp("immediate")) as running:
        yield running


def read_response(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read())


def get_remaining_requests(response):
    return int(response.headers["RateLimit"].split(";")[1].removeprefix("r="))


def list_check_requests():
    for check in GameRegistry().checks.values():
        yield get_check_path(check), {"json": check.example | {"dice": [1] * 200, "allow_unused": True}}
        yield get_check_path(check), {"json": check.example | {"dice": []}, "headers": {"Origin": "null"}}
    for content in b"", b"{", b"[]", b'{"atribute": 5}', b'{"attribute": null}', b" " * 300_000:
        yield TASK_PATH, {"content": content}


def test_immediate_and_asgi_responses_are_the_same(local):
    def describe_response(response):
        headers = [(name, name in VARIABLE_HEADERS or value) for name, value in response.headers.items()]
        return response.status_code, headers, response.content

    requests, before = list(list_check_requests()), local.asgi_request_count
    for path, options in requests:
        # A target with a query is not a route of the responder.
        immediate, through_asgi = local.http.post(path, **options), local.http.post(f"{path}?asgi", **options)
        assert describe_response(immediate) == describe_response(through_asgi)
    assert local.asgi_request_count - before < 1.2 * len(requests)


def test_large_response_is_charged_once_and_sent_through_asgi(local):
    body = {"expression": "100x 10d100[fire]", "dice": [100] * 1_000}
    remaining, before = get_remaining_requests(post_task(local.http)), local.asgi_request_count
    response = local.http.post("/v1/dice/roll", json=body)
    assert expect_ok(response)["total"] == 100_000
    assert len(response.content) > CHUNK_BYTES
    assert get_remaining_requests(response) == remaining - 1
    wait_until(lambda: local.asgi_request_count > before)


@pytest.mark.parametrize(
    "packets",
    [
        [HEAD, BODY],
        [HEAD + BODY[:5], BODY[5:]],
        [HEAD[:9], HEAD[9:], BODY[:5], BODY[5:]],
        [HEAD.replace(b"Content-Length: 16", b"Transfer-Encoding: chunked"), b"10\r\n%b\r\n0\r\n\r\n" % BODY],
        [
            HEAD.replace(b"Content-Length: 16", b"Transfer-Encoding: chunked")
            + b"1\r\n{\r\nf\r\n%b\r\n0\r\n\r\n" % BODY[1:]
        ],
    ],
    ids=["late body", "split body", "four packets", "one chunk", "two chunks"],
)
def test_request_in_any_packets_is_answered_and_the_connection_is_reused(local, packets):
    with local.open_connection() as connection:
        for packet in packets:
            connection.sendall(packet)
            # The server has read the packet once it has answered a later request.
            expect_ok(local.http.get("/healthz"))
        assert read_response(connection)[0] == 200
        connection.sendall(HEAD + BODY)
        assert read_response(connection)[0] == 200


def test_pipelined_requests_are_answered_in_order(local):
    bodies = [b'{"expression": "1+%03d"}' % number for number in range(20)]
    head = b"POST /v1/dice/roll HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n" % len(bodies[0])
    with local.open_connection() as connection:
        last = head + b"Connection: close\r\n\r\n" + bodies[-1]
        connection.sendall(b"".join(head + b"\r\n" + body for body in bodies[:-1]) + last)
        received = b"".join(iter(lambda: connection.recv(65_536), b""))
    results = [json.loads(text.partition(b"\r\n\r\n")[2]) for text in received.split(b"HTTP/1.1 200")[1:]]
    assert [result["total"] for result in results] == list(range(1, 21))


def test_expect_continue_is_answered_before_the_body(local):
    with local.open_connection() as connection:
        connection.sendall(HEAD.replace(b"Host:", b"Expect: 100-continue\r\nHost:"))
        assert connection.recv(4096).startswith(b"HTTP/1.1 100")
        connection.sendall(BODY)
        assert read_response(connection)[0] == 200


def test_rule_that_raises_gives_a_500_problem_and_logs_the_request_id(local, monkeypatch, caplog):
    def raise_error(*_):
        raise RuntimeError("a secret")

    monkeypatch.setattr(immediate_responder, "create_check_response", raise_error)
    monkeypatch.setattr(caplog.handler, "formatter", JsonFormatter())
    response = post_task(local.http)
    expect_problem(response, 500, "internal-error")
    assert "a secret" not in response.text
    assert json.loads(caplog.text)["request_id"] == response.headers["X-Request-Id"]


def test_member_token_is_charged_to_the_member(local):
    headers = {"Authorization": f"Bearer {MemberClient.create_room(local.http).token}"}
    assert get_remaining_requests(post_task(local.http, headers)) == 10**6 - 1


def test_quota_is_exact(tmp_path):
    with run_local_server(tmp_path, rate_limit=100) as local:
        statuses = [post_task(local.http).status_code for _ in range(105)]
        assert statuses == [200] * 100 + [429] * 5
        assert local.asgi_request_count <= 5


def test_concurrent_requests_get_no_more_than_the_quota(tmp_path):
    with run_local_server(tmp_path, rate_limit=5) as local, ExitStack() as stack:
        connections = [stack.enter_context(local.open_connection()) for _ in range(12)]
        for connection in connections:
            connection.sendall(HEAD + BODY)
        assert sorted(read_response(connection)[0] for connection in connections) == [200] * 5 + [429] * 7


@pytest.fixture
def token_gate(monkeypatch):
    """Holds the store's `acquire_tokens` from `is_entered` until `is_open`."""
    gate, acquire_tokens = SimpleNamespace(is_entered=False, is_open=False), SqliteStore.acquire_tokens

    async def wait_then_acquire(store, requests):
        gate.is_entered = True
        await wait_until_async(lambda: gate.is_open)
        return await acquire_tokens(store, requests)

    monkeypatch.setattr(circuit_breaker, "STORE_TIMEOUT_SECONDS", 60)
    monkeypatch.setattr(SqliteStore, "acquire_tokens", wait_then_acquire)
    return gate


@pytest.mark.parametrize(("pipelined", "status"), [(HEAD + BODY, b"200"), (b"\0 no request\r\n\r\n", b"400")])
def test_bytes_that_arrive_during_a_store_call_are_answered_after_it(tmp_path, token_gate, pipelined, status):
    with run_local_server(tmp_path) as local, local.open_connection() as connection:
        connection.sendall(HEAD + BODY)
        wait_until(lambda: token_gate.is_entered)
        connection.sendall(pipelined.replace(b"Host:", b"Connection: close\r\nHost:"))
        expect_ok(local.http.get("/healthz"))
        token_gate.is_open = True
        received = b"".join(iter(lambda: connection.recv(65_536), b""))
    assert re.findall(rb"HTTP/1.1 (\d+)", received) == [b"200", status]


def test_shutdown_answers_a_check_that_waits_for_the_store(tmp_path, token_gate):
    with (
        run_local_server(tmp_path) as local,
        local.open_connection() as connection,
        local.open_connection() as idle,
    ):
        connection.sendall(HEAD + BODY)
        wait_until(lambda: token_gate.is_entered)
        local.server.should_exit = True
        assert idle.recv(4096) == b""
        token_gate.is_open = True
        assert read_response(connection)[0] == 200


def test_lease_of_an_api_key_admits_no_other_caller(tmp_path):
    with run_local_server(tmp_path, api_keys=API_KEY, require_api_key=True) as local:
        # Enough requests for both the key and the address to hold a lease.
        for _ in range(2 * LEASE_MIN_TOKENS):
            expect_ok(post_task(local.http, {"X-API-Key": API_KEY}))
            expect_problem(post_task(local.http), 401, "api-key-required")
            expect_problem(post_task(local.http, {"X-API-Key": "another-key"}), 401, "bad-api-key")


@pytest.mark.parametrize(
    ("trusted_proxy", "has_own_quota"), [("127.0.0.1", True), ("10.9.9.9", False), (None, False)]
)
def test_only_a_trusted_proxy_names_the_charged_address(tmp_path, trusted_proxy, has_own_quota):
    forwarded = [("X-Forwarded-For", "10.0.0.1"), ("X-Forwarded-For", "10.0.0.2")]
    with run_local_server(tmp_path, trusted_proxy=trusted_proxy) as local:
        remaining = get_remaining_requests(post_task(local.http))
        post_task(local.http, forwarded)
        assert get_remaining_requests(post_task(local.http)) == remaining - (1 if has_own_quota else 2)
        first_hop = get_remaining_requests(post_task(local.http, forwarded[:1]))
        assert (first_hop == 10**6 - 1) == has_own_quota


@pytest.mark.parametrize("sent", [b"", HEAD[:9], HEAD], ids=["idle", "part of a head", "no body"])
def test_connection_times_out_after_an_immediate_response(tmp_path, sent):
    timeouts = {"request_timeout": 0.5, "keep_alive_seconds": 75 if sent else 1}
    with run_local_server(tmp_path, **timeouts) as local, local.open_connection() as connection:
        connection.sendall(HEAD + BODY)
        assert read_response(connection)[0] == 200
        connection.sendall(sent)
        with suppress(ConnectionResetError):
            assert connection.recv(4096) == b""


def test_request_timeout_spares_a_connection_that_is_idle_after_an_immediate_response(tmp_path):
    with run_local_server(tmp_path, request_timeout=0.5) as local, local.open_connection() as connection:
        for _ in range(2):
            connection.sendall(HEAD + BODY)
            assert read_response(connection)[0] == 200
            with local.open_connection() as silent, suppress(ConnectionResetError):
                silent.recv(4096)


def test_shutdown_waits_for_the_body_of_a_check(tmp_path):
    with (
        run_local_server(tmp_path) as local,
        local.open_connection() as connection,
        local.open_connection() as idle,
    ):
        connection.sendall(HEAD)
        expect_ok(local.http.get("/healthz"))
        local.server.should_exit = True
        assert idle.recv(4096) == b""
        connection.sendall(BODY)
        assert read_response(connection)[0] == 200


def test_shutdown_completes_while_a_malformed_check_has_an_unread_response(tmp_path):
    chunked_head = HEAD.replace(b"Content-Length: 16", b"Transfer-Encoding: chunked")
    with run_local_server(tmp_path) as local, local.open_connection() as connection:
        [protocol] = wait_until(lambda: list(local.server.server_state.connections))
        # Unsent bytes keep a closing connection open until the client reads them or disconnects.
        protocol.loop.call_soon_threadsafe(protocol.transport.write, bytes(32 * 2**20))
        wait_until(protocol.transport.get_write_buffer_size)
        connection.sendall(chunked_head + b"no chunk size\r\n")
        wait_until(protocol.transport.is_closing)
        local.server.should_exit = True
        wait_until(lambda: not local.server.servers[0].is_serving())
    assert local.server.lifespan.shutdown_event.is_set()

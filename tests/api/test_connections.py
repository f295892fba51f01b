"""Clients that send too slowly, read too slowly or send too much."""

import asyncio
import socket
from contextlib import ExitStack, suppress

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed

from dicehall.api import response_sender
from dicehall.api.routes.socket import MAX_RATE_LIMITED_FRAMES
from dicehall.api.runtime.protocols import MAX_CONTROL_FRAMES_PER_MINUTE
from dicehall_schemas.frames import CloseCode
from tests.support.processes import wait_until
from tests.support.rooms import MemberClient, expect_ok, expect_problem
from tests.support.servers import LONG_WINDOW_SECONDS, TASK_PATH, post_task, read_log_lines, run_server

pytestmark = pytest.mark.slow

ODDS_PATH, LARGE_QUERY = "/v1/dice/roll/odds", b'{"expression": "1d150000"}'
QUOTA = 10


def format_request(path, body):
    return b"POST %b HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%b" % (path.encode(), len(body), body)


TASK_REQUEST = format_request(TASK_PATH, b'{"attribute": 5}')


@pytest.fixture(scope="module")
def strict_service(tmp_path_factory):
    settings = {
        "rate_limit": QUOTA,
        "rate_limit_window_seconds": LONG_WINDOW_SECONDS,
        "heartbeat_seconds": 3600,
    }
    with run_server(tmp_path_factory.mktemp("strict"), request_timeout_seconds=0.5, **settings) as running:
        yield running


def read_until_closed(connection):
    with suppress(ConnectionResetError):
        return b"".join(iter(lambda: connection.recv(4096), b""))
    return b""


@pytest.mark.parametrize("sent", [b"", TASK_REQUEST[:30], TASK_REQUEST[:-3]], ids=["nothing", "head", "body"])
def test_incomplete_request_closes_the_connection(strict_service, sent):
    with socket.create_connection(("127.0.0.1", strict_service[0].port), 20) as connection:
        connection.sendall(sent)
        assert read_until_closed(connection) == b""


def test_request_timeout_spares_idle_connections_and_sockets(strict_service):
    service, http = strict_service
    address = "127.0.0.1", service.port
    with (
        MemberClient.create_room(http).subscribe() as room_socket,
        socket.create_connection(address, 20) as idle,
    ):
        idle.sendall(TASK_REQUEST)
        assert idle.recv(4096).startswith(b"HTTP/1.1 200")
        # This connection's timeout shows that the others have been open for longer than it.
        with socket.create_connection(address, 20) as silent:
            read_until_closed(silent)
        room_socket.send({"type": "ping"})
        room_socket.receive_frame("pong")
        idle.sendall(TASK_REQUEST)
        received = b""
        while b"HTTP/1.1 200" not in received:
            received += (chunk := idle.recv(4096))
            assert chunk
        idle.sendall(TASK_REQUEST[:30])
        assert b"HTTP/1.1" not in read_until_closed(idle)


def test_pings_are_charged_and_a_socket_over_its_limit_is_closed(strict_service):
    with MemberClient.create_room(strict_service[1]).subscribe() as room_socket:
        for _ in range(QUOTA - 1):
            room_socket.send({"type": "ping"})
            room_socket.receive_frame("pong")
        for _ in range(MAX_RATE_LIMITED_FRAMES):
            # If this frame were validated first, its problem would be `invalid-request`.
            room_socket.send({"type": "roll", "id": "a-command", "check": "invalid"})
            error = room_socket.receive_frame("error")
            assert (error["id"], error["problem"]["code"]) == ("a-command", "rate-limited")
        assert room_socket.wait_for_close_code() == CloseCode.RATE_LIMITED


def test_only_one_pong_per_heartbeat_is_free(strict_service):
    gm = MemberClient.create_room(strict_service[1])
    with gm.subscribe() as room_socket:
        for frame_type in "pong", "pong", "pong", "ping":
            room_socket.send({"type": frame_type})
        room_socket.receive_frame("pong")
    # The hello, two pongs, the ping and this request.
    assert f";r={QUOTA - 5};" in gm.call("GET").headers["RateLimit"]


def test_flood_of_protocol_pings_drops_the_connection(http):
    with MemberClient.create_room(http).subscribe() as room_socket:
        assert room_socket.connection.ping().wait(30)
        with suppress(ConnectionClosed):
            for _ in range(MAX_CONTROL_FRAMES_PER_MINUTE):
                room_socket.connection.ping()
        with pytest.raises(ConnectionClosed):
            room_socket.receive_frame()


def test_unread_replies_block_further_large_replies_to_that_address(tmp_path):
    with run_server(tmp_path, trusted_proxies="127.0.0.1") as (service, http):
        expected = http.post(ODDS_PATH, content=LARGE_QUERY).content
        with ExitStack() as stack:
            for _ in range(response_sender.MAX_UNSENT_BYTES_PER_ADDRESS // len(expected) + 1):
                connection = stack.enter_context(socket.socket())
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                connection.connect(("127.0.0.1", service.port))
                connection.sendall(format_request(ODDS_PATH, LARGE_QUERY))
                assert connection.recv(12) == b"HTTP/1.1 200"
            expect_problem(http.post(ODDS_PATH, content=LARGE_QUERY), 429, "too-many-unread-replies")
            expect_ok(post_task(http))
            other_address = {"X-Forwarded-For": "10.0.0.1"}
            assert http.post(ODDS_PATH, content=LARGE_QUERY, headers=other_address).content == expected
        wait_until(lambda: http.post(ODDS_PATH, content=LARGE_QUERY).content == expected)


@pytest.mark.anyio
async def test_process_limit_aborts_the_oldest_reply_of_the_largest_address(monkeypatch):
    monkeypatch.setattr(response_sender, "MAX_UNSENT_BYTES_PER_PROCESS", 100)
    tracker, reader_resumed = response_sender.UnsentBytesTracker(), asyncio.Event()

    async def send_reply(address):
        async with asyncio.timeout(None) as timeout:
            with tracker.track_transfer(timeout, address, 30):
                await reader_resumed.wait()

    tasks = [asyncio.create_task(send_reply(address)) for address in "abbc"]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    assert [task.done() for task in tasks] == [False, True, False, False]
    assert isinstance(tasks[1].exception(), TimeoutError)
    reader_resumed.set()
    await asyncio.wait(tasks)
    assert not tracker.bytes_by_address


def test_unlisted_proxy_is_logged_once(tmp_path):
    with run_server(tmp_path) as (service, http):
        for _ in range(2):
            post_task(http, {"X-Forwarded-For": "10.0.0.1"})
    [warning] = [line["message"] for line in read_log_lines(service) if line["level"] == "warning"]
    assert "127.0.0.1" in warning
    assert "DICEHALL_TRUSTED_PROXIES" in warning


def test_ipv4_proxy_is_trusted_on_a_dual_stack_listener(tmp_path):
    with run_server(tmp_path, host="::ffff:127.0.0.1", trusted_proxies="127.0.0.0/8") as (service, _):
        httpx2.get(f"{service.url}/v1/games", headers={"X-Forwarded-For": "10.0.0.1"})
    assert read_log_lines(service)[-1]["address"] == "10.0.0.1"
    assert "DICEHALL_TRUSTED_PROXIES" not in service.log.read_text()

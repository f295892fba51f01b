import re

import pytest

from dicehall.api.rate_limit.quota import READ_BYTES_PER_REQUEST, STORED_BYTES_PER_REQUEST
from tests.support.rooms import TASK, MemberClient, expect_ok, expect_problem
from tests.support.servers import LONG_WINDOW_SECONDS, run_server

LARGE_ROLL = {"type": "dice.roll", "expression": "1000d6"}


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    settings = {"rate_limit": 10_000, "rate_limit_window_seconds": LONG_WINDOW_SECONDS}
    with run_server(tmp_path_factory.mktemp("charges"), **settings) as (_, client):
        yield client


def measure_cost(member, operation):
    """Return the number of requests that `operation` is charged as."""

    def get_remaining():
        return int(re.search(r";r=(\d+)", member.call("GET").headers["RateLimit"])[1])

    remaining = get_remaining()
    operation()
    return remaining - get_remaining() - 1


def test_large_event_costs_more_requests_over_http_and_the_socket(gm):
    expected = len(gm.call("POST", "/rolls", {"check": LARGE_ROLL}).content) / STORED_BYTES_PER_REQUEST
    assert measure_cost(gm, gm.roll) == 1
    assert measure_cost(gm, lambda: gm.roll(LARGE_ROLL)) == pytest.approx(expected, abs=2)
    with gm.subscribe() as socket:
        # A socket handles frames in order, so the second reply follows the first command's charge.
        cost = measure_cost(
            gm, lambda: [socket.send_command("roll", check=check) for check in (LARGE_ROLL, TASK)]
        )
    assert cost - 1 == pytest.approx(expected, abs=2)


def test_reading_the_log_is_charged_by_bytes(gm):
    cursor = gm.get_room()["cursor"]
    assert measure_cost(gm, lambda: gm.call("GET", "/export")) == 1
    event_bytes = [len(gm.call("POST", "/rolls", {"check": LARGE_ROLL}).content) for _ in range(60)]
    expected = sum(event_bytes) / READ_BYTES_PER_REQUEST

    def resume_socket():
        with gm.subscribe(after=cursor) as socket:
            socket.receive_events(60)

    for operation in resume_socket, lambda: gm.call("GET", "/export"), lambda: gm.call("GET", "/statistics"):
        assert measure_cost(gm, operation) == pytest.approx(expected, abs=2)
    assert measure_cost(gm, lambda: gm.get_page(limit=1000)) > 3


def test_daily_storage_limit_refuses_writes_from_that_address_only(start):
    settings = {"daily_storage_bytes": 100_000, "rate_limit_window_seconds": LONG_WINDOW_SECONDS}
    http = start(trusted_proxies="127.0.0.1", **settings).http
    gm = MemberClient.create_room(http)
    player = gm.add_member("Odo")
    statuses = [gm.call("POST", "/rolls", {"check": LARGE_ROLL}).status_code for _ in range(5)]
    assert (statuses[:2], statuses[-1]) == ([201, 201], 429)
    response = player.call("POST", "/rolls", {"check": TASK})
    assert "KiB stored" in expect_problem(response, 429, "rate-limited")["detail"]
    assert response.headers["RateLimit-Policy"].startswith('"storage"')
    expect_problem(http.post("/v1/rooms", json={"name": "Another"}), 429, "rate-limited")
    with player.subscribe() as socket:
        assert socket.send_command("roll", check=TASK)["problem"]["code"] == "rate-limited"
    revealed = expect_ok(gm.call("POST", "/seeds"), 201)
    expect_ok(gm.call("GET", "/export"))
    expect_ok(gm.call("POST", "/trims", {"through_seq": revealed["seq"]}), 201)
    expect_ok(player.call("DELETE", "/members/me"))
    http.headers["X-Forwarded-For"] = "10.6.0.2"
    gm.roll()

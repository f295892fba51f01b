import re
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import count

import httpx2
import pytest
from redis import Redis as RedisClient
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.processes import Redis, Service, wait_until
from tests.support.rooms import TASK, MemberClient, expect_ok, expect_problem
from tests.support.servers import LONG_WINDOW_SECONDS, TASK_PATH, post_task, run_server

pytestmark = pytest.mark.slow

QUOTA = 10
KEY, BIG_KEY = "an-ordinary-api-key", "a-key-with-its-own-quota"
BIG_QUOTA = 600
SETTINGS = {
    "rate_limit": QUOTA,
    "rate_limit_window_seconds": LONG_WINDOW_SECONDS,
    "room_create_limit": 3,
    "sockets_per_address": 2,
    "trusted_proxies": "127.0.0.0/8, ::1",
    "api_keys": f"{KEY}, {BIG_KEY}:{BIG_QUOTA}",
}
_addresses = count(1)


@pytest.fixture(scope="module")
def own_redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="module")
def replicas(tmp_path_factory, own_redis):
    directory = tmp_path_factory.mktemp("replicas")
    with ExitStack() as stack:
        yield [stack.enter_context(Service(directory, redis_url=own_redis.url, **SETTINGS)) for _ in range(2)]


@pytest.fixture
def clients(replicas):
    """A client of client replica, both from an address that nobody has used."""
    headers = {"X-Forwarded-For": f"10.0.0.{next(_addresses)}"}
    with ExitStack() as stack:
        replica_clients = [
            stack.enter_context(httpx2.Client(base_url=replica.url, headers=headers)) for replica in replicas
        ]
        yield replica_clients


@pytest.fixture
def http(clients):
    return clients[0]


def get_remaining(response):
    return int(re.search(r";r=(\d+)", response.headers["ratelimit"])[1])


def count_admitted(call, attempts):
    statuses = Counter(call(attempt).status_code for attempt in range(attempts))
    return attempts - statuses[429]


def test_replicas_count_an_infrequent_caller_exactly(clients):
    responses = [post_task(clients[attempt % 2]) for attempt in range(QUOTA + 1)]
    assert [get_remaining(response) for response in responses] == [*range(QUOTA)[::-1], 0]
    assert responses[0].headers["ratelimit-policy"] == f'"requests";q=10;w={LONG_WINDOW_SECONDS}'
    problem = expect_problem(responses[-1], 429, "rate-limited")
    assert 1 <= problem["retry_after"] == int(responses[-1].headers["retry-after"]) <= LONG_WINDOW_SECONDS
    expect_ok(clients[0].get("/healthz"))


def test_a_busy_caller_leases_tokens_and_never_passes_its_quota(clients, own_redis):
    with closing(RedisClient.from_url(own_redis.url)) as redis, ThreadPoolExecutor(8) as pool:
        redis.config_resetstat()
        attempts = range(BIG_QUOTA + 100)
        statuses = Counter(
            pool.map(lambda n: post_task(clients[n % 2], {"X-API-Key": BIG_KEY}).status_code, attempts)
        )
        script_call_count = redis.info("commandstats")["cmdstat_evalsha"]["calls"]
    assert statuses.keys() == {200, 429}
    assert 0.95 * BIG_QUOTA <= statuses[200] <= BIG_QUOTA
    assert script_call_count < BIG_QUOTA / 3


def test_a_batch_is_charged_for_each_check(http):
    assert get_remaining(http.post("/v1/checks", json={"checks": [TASK] * 6})) == QUOTA - 6
    expect_problem(http.post("/v1/checks", json={"checks": [TASK] * 6}), 429, "rate-limited")
    expect_ok(post_task(http))


def test_a_member_has_a_quota_apart_from_the_address(clients):
    gm = MemberClient.create_room(clients[0])
    assert count_admitted(lambda _: post_task(clients[0]), QUOTA) == QUOTA - 1
    assert (
        count_admitted(lambda attempt: gm.with_http_client(clients[1 - attempt % 2]).call("GET"), QUOTA + 2)
        == QUOTA
    )


def test_members_at_one_address_share_ten_quotas(http):
    gm = MemberClient.create_room(http)
    with httpx2.Client(base_url=http.base_url) as other_client:
        members = []
        for number in range(12):
            other_client.headers["X-Forwarded-For"] = f"10.1.0.{number}"
            members.append(gm.with_http_client(other_client).add_member("Odo").with_http_client(http))
    assert count_admitted(lambda attempt: members[attempt % 12].call("GET"), 12 * QUOTA) == 10 * QUOTA


@pytest.mark.parametrize("header", ["Authorization", "X-API-Key"])
def test_invalid_secrets_are_charged_to_the_address(http, header):
    assert (
        count_admitted(lambda attempt: post_task(http, {header: f"Bearer {'a' * 16}.{attempt}"}), QUOTA + 3)
        == QUOTA
    )
    expect_problem(post_task(http), 429, "rate-limited")


def test_a_wrong_invite_is_charged_to_the_address_even_with_a_token(http):
    gm = MemberClient.create_room(http)
    assert gm.call("POST", "/members", {"name": "Odo", "invite": "wrong"}).status_code == 403
    assert get_remaining(post_task(http)) == QUOTA - 3


def test_room_creation_limit_ignores_member_tokens(http):
    for _ in range(3):
        http.headers["Authorization"] = f"Bearer {MemberClient.create_room(http).token}"
    response = http.post("/v1/rooms", json={"name": "One more"})
    expect_problem(response, 429, "rate-limited")
    assert response.headers["ratelimit-policy"] == f'"rooms";q=3;w={LONG_WINDOW_SECONDS}'


def test_a_key_has_its_own_quota_from_any_address(http):
    assert (
        count_admitted(lambda n: post_task(http, {"X-API-Key": KEY, "X-Forwarded-For": f"10.2.0.{n}"}), 12)
        == QUOTA
    )
    expect_problem(post_task(http, {"X-API-Key": "not-one-of-the-keys"}), 401, "bad-api-key")


def test_addresses_are_grouped_by_ipv6_prefix_and_ipv4_mapping(http):
    def post_from(address):
        return get_remaining(post_task(http, {"X-Forwarded-For": address}))

    assert [post_from("2001:db8:0:1::1"), post_from("2001:db8:0:1:ff::2"), post_from("2001:db8:0:2::1")] == [
        9,
        8,
        9,
    ]
    assert [post_from("10.3.0.1"), post_from("::ffff:10.3.0.1"), post_from("10.3.0.99, 10.3.0.1")] == [
        9,
        8,
        7,
    ]


def test_socket_commands_share_the_members_quota(http):
    gm = MemberClient.create_room(http)
    with gm.subscribe() as socket:
        replies = [socket.send_command("roll", check=TASK) for _ in range(QUOTA)]
    assert replies[-2]["type"] == "reply"
    assert replies[-1]["problem"]["retry_after"] >= 1
    expect_problem(gm.call("GET"), 429, "rate-limited")


def test_socket_over_the_address_limit_is_rejected(http):
    url, headers = (
        MemberClient.create_room(http).socket_url,
        {"X-Forwarded-For": http.headers["X-Forwarded-For"]},
    )

    def can_connect():
        with suppress(InvalidStatus), connect(url, additional_headers=headers, proxy=None):
            return True

    with connect(url, additional_headers=headers, proxy=None):
        with connect(url, additional_headers=headers, proxy=None):
            assert not can_connect()
        wait_until(can_connect)


def test_cors_headers_are_on_preflights_and_errors(http):
    http.headers["Origin"] = "https://vtt.example"
    preflight_headers = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    preflight = http.options(TASK_PATH, headers=preflight_headers)
    assert (preflight.status_code, preflight.headers["access-control-allow-headers"]) == (
        204,
        "authorization",
    )
    responses = [
        http.get("/v1/nothing"),
        http.get("/v1/rooms/x"),
        *(post_task(http) for _ in range(QUOTA - 1)),
    ]
    assert [response.status_code for response in responses] == [404, 401, *[200] * 8, 429]
    for response in [preflight, *responses]:
        assert response.headers["access-control-allow-origin"] == "*"
        assert "access-control-allow-credentials" not in response.headers
        assert "RateLimit, RateLimit-Policy, Retry-After" in response.headers["access-control-expose-headers"]


def test_forwarded_headers_are_ignored_without_trusted_proxies(tmp_path):
    with run_server(tmp_path, rate_limit=QUOTA, rate_limit_window_seconds=LONG_WINDOW_SECONDS) as (_, http):
        assert (
            count_admitted(
                lambda attempt: post_task(http, {"X-Forwarded-For": f"10.4.0.{attempt}"}), QUOTA + 2
            )
            == QUOTA
        )


def test_a_key_can_be_required(tmp_path):
    with run_server(tmp_path, api_keys=KEY, require_api_key=True) as (_, http):
        http.headers["X-API-Key"] = KEY
        expect_ok(post_task(http))
        gm = MemberClient.create_room(http)
        del http.headers["X-API-Key"]
        for path in TASK_PATH, f"{TASK_PATH}/odds", "/v1/checks", "/v1/rooms":
            expect_problem(http.post(path, json={}), 401, "api-key-required")
        expect_problem(post_task(http, {"Authorization": f"Bearer {gm.token}"}), 401, "api-key-required")
        gm.add_member("Odo").roll()
        expect_ok(http.get("/v1/games"))


@pytest.mark.parametrize("outage", ["down", "hung"])
def test_checks_use_a_local_limit_while_redis_is_unavailable(clients, own_redis, outage):
    http = clients[0]
    gm = MemberClient.create_room(http)
    gm.get_room()
    own_redis.kill() if outage == "down" else own_redis.process.send_signal(signal.SIGSTOP)
    try:
        assert count_admitted(lambda _: post_task(http), QUOTA + 2) == QUOTA - 1
        assert expect_ok(http.get("/readyz"))["store"] == "unavailable"
        response = gm.call("POST", "/rolls", {"check": TASK})
        expect_problem(response, 503, "store-unavailable")
        assert int(response.headers["retry-after"]) >= 1
    finally:
        own_redis.start() if outage == "down" else own_redis.process.send_signal(signal.SIGCONT)

    wait_until(lambda: all(client.get("/readyz").json()["store"] == "ok" for client in clients))
    new_address = {"X-Forwarded-For": f"10.5.0.{next(_addresses)}"}
    assert [get_remaining(post_task(client, new_address)) for client in clients] == [QUOTA - 1, QUOTA - 2]

import sys
from pathlib import Path

import httpx2
import pytest

from dicehall.engine.odds import estimate_odds_cost
from tests.support.coin_check_game import TOSS as TOSS_CHECK
from tests.support.coin_check_game import CoinToss
from tests.support.processes import Service
from tests.support.rooms import MemberClient, expect_ok, expect_problem
from tests.support.servers import read_log_lines

pytestmark = pytest.mark.slow

TOSS = {"type": "coin.toss"}


@pytest.fixture(scope="module")
def coin_service(tmp_path_factory):
    service = Service(tmp_path_factory.mktemp("coin_service"))
    service.command = [
        sys.executable,
        Path(__file__).parents[1] / "support/coin_check_game.py",
        str(service.port),
    ]
    with service:
        yield service


@pytest.fixture
def http(coin_service):
    with httpx2.Client(base_url=coin_service.url, timeout=30) as client:
        yield client


def test_added_game_is_served_listed_and_described(http):
    assert expect_ok(http.post("/v1/coin/toss", json={"dice": [2]}))["outcome"] == "heads"
    assert (
        expect_ok(http.post("/v1/checks", json={"checks": [TOSS | {"dice": [1]}]}))["results"][0]["outcome"]
        == "tails"
    )
    assert expect_ok(http.post("/v1/coin/toss/odds"))["success"]["fraction"] == "1/2"
    assert expect_ok(http.get("/v1/games"))["games"][-1]["checks"][0]["path"] == "/v1/coin/toss"
    document = expect_ok(http.get("/openapi.json"))
    assert document["paths"]["/v1/coin/toss"]["post"]["operationId"] == "coinToss"
    assert "coin.toss" in document["components"]["schemas"]["Check"]["discriminator"]["mapping"]


def test_added_game_has_heavy_odds_computed_in_a_worker(http):
    response = http.post("/v1/coin/toss/odds", json={"sides": 20_000})
    assert expect_ok(response)["success"]["fraction"] == "1/20000"
    assert estimate_odds_cost(TOSS_CHECK, CoinToss(sides=20_000)) > 10_000


def test_added_game_rolls_over_the_socket(http):
    with MemberClient.create_room(http, game="coin").subscribe() as socket:
        assert socket.send_command("roll", check=TOSS)["type"] == "reply"
        assert socket.receive_event()["result"]["outcome"] in ("heads", "tails")


@pytest.mark.parametrize("in_room", [False, True])
def test_a_broken_rule_is_a_problem_with_its_stack_in_the_log_and_no_secret(http, coin_service, in_room):
    cursed = TOSS | {"curse": "the-butler-did-it"}
    http.headers["Origin"] = "https://vtt.example"
    if in_room:
        response = MemberClient.create_room(http).call(
            "POST", "/rolls", {"check": cursed, "visibility": "blind"}
        )
    else:
        response = http.post("/v1/coin/toss", json=cursed)
    expect_problem(response, 500, "internal-error")
    assert response.headers["access-control-allow-origin"] == "*"
    expect_ok(http.get("/healthz"))
    [line] = [
        line
        for line in read_log_lines(coin_service)
        if line["request_id"] == response.headers["x-request-id"] and "stack" in line
    ]
    assert (line["error"], "in toss" in line["stack"]) == ("RuntimeError", True)
    assert "butler" not in response.text + coin_service.log.read_text()

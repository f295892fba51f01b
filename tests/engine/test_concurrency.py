"""Many requests for one sheet at once, over two replicas, and over the socket."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.support.processes import Service
from tests.support.rooms import generate_key
from tests.support.session import MIRA, ODO, SessionClient, apply_events, create_session

ACT = "worlds-of-legend.act"
SPEND = {"character": "mira", "skill": "mechanics", "add_luck": True}


@pytest.fixture(scope="module")
def second_replica(tmp_path_factory, redis):
    with Service(tmp_path_factory.mktemp("second-replica"), redis_url=redis.url) as service:
        yield service


@pytest.fixture
def run_concurrently(service, redis_service, second_replica):
    """Runs jobs together, each with its member at one of the replicas in turn. SQLite has but one."""
    other = second_replica if service is redis_service else service
    with (
        httpx2.Client(base_url=service.url, timeout=60) as one,
        httpx2.Client(base_url=other.url, timeout=60) as two,
        ThreadPoolExecutor(100) as threads,
    ):

        def run_jobs(player, jobs):
            members = [SessionClient(player.client.with_http_client(client)) for client in (one, two)]
            return list(threads.map(lambda turn: jobs[turn](members[turn % 2]), range(len(jobs))))

        yield run_jobs


def count_responses(replies):
    return Counter((reply.status_code, reply.json().get("code")) for reply in replies)


def test_concurrent_actions_spend_luck_once(http, run_concurrently):
    _, ann, _ = create_session(http)
    ann.add_character("mira", MIRA)
    replies = run_concurrently(ann, [lambda ann: ann.send_action(ACT, **SPEND)] * 100)
    assert count_responses(replies) == {(201, None): 1, (409, "luck-spent"): 99}


def test_concurrent_retries_with_one_key_commit_once(http, run_concurrently):
    _, ann, _ = create_session(http)
    ann.add_character("mira", MIRA)
    key = generate_key()
    first, *rest = run_concurrently(ann, [lambda ann: ann.perform_action(ACT, **SPEND, key=key)] * 100)
    assert rest == [first] * 99


def test_concurrent_damage_loses_no_update(http, run_concurrently):
    gm, ann, _ = create_session(http)
    ann.add_character("odo", ODO, max_hit_points=150)
    room = ann.client.get_room()
    hit = {"character": "odo", "amount": 1}
    replies = run_concurrently(gm, [lambda gm: gm.send_action("we-mortal-legends.take-damage", **hit)] * 100)
    assert count_responses(replies) == {(201, None): 100}
    assert ann.get_sheet("odo")["hit_points"] == 50
    assert sum(len(reply.json()["result"]["checks"]) for reply in replies) == 1
    assert (
        apply_events(room, ann.client.get_page(after=room["cursor"], limit=1000)["events"])
        == ann.client.get_room()
    )


def test_day_change_resets_luck_spent_concurrently_before_it(http, run_concurrently):
    gm, *_ = create_session(http)
    character_ids = [f"hero{number}" for number in range(40)]
    for character_id in character_ids:
        gm.add_character(character_id, MIRA)
    jobs = [
        lambda gm, character_id=character_id: gm.perform_action(ACT, **SPEND | {"character": character_id})
        for character_id in character_ids
    ]
    jobs.insert(21, lambda gm: gm.perform_action("table.advance-clock", days=1))
    events = run_concurrently(gm, jobs)
    day_change_seq = events.pop(21)["seq"]
    sheets = gm.get_session()["characters"]
    assert [sheets[character_id]["luck_available"] for character_id in character_ids] == [
        event["seq"] < day_change_seq for event in events
    ]


def test_concurrent_edits_with_one_etag_commit_once(http, run_concurrently):
    _, ann, _ = create_session(http)
    headers = {"If-Match": ann.send_sheet_request("PUT", "mira", MIRA).headers["etag"]}
    jobs = [
        lambda ann, level=level: ann.send_sheet_request("PATCH", "mira", {"level": level}, headers=headers)
        for level in range(2, 32)
    ]
    assert count_responses(run_concurrently(ann, jobs)) == {(200, None): 1, (412, "stale"): 29}


def test_the_socket_performs_actions_and_shares_their_keys_with_http(http):
    _, ann, bo = create_session(http)
    ann.add_character("mira", MIRA)
    key, action = generate_key(), {"type": ACT, **SPEND}
    with ann.client.subscribe() as socket, bo.client.subscribe() as watching:
        seq = socket.send_command("action", key, action=action)["seq"]
        assert socket.send_command("action", action=action)["problem"]["code"] == "luck-spent"
        event = watching.receive_event()
        assert (event["seq"], ann.perform_action(ACT, **SPEND, key=key)) == (seq, event)
        assert apply_events(watching.welcome["room"], [event]) == bo.client.get_room()

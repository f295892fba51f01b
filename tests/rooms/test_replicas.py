"""Several processes on one Redis, and what happens when any of them fails."""

import signal
import subprocess
from contextlib import ExitStack

import pytest

from tests.support.processes import Redis, wait_until
from tests.support.rooms import TASK, MemberClient, expect_ok, expect_problem, generate_key

pytestmark = pytest.mark.slow


@pytest.fixture
def dedicated_redis(tmp_path):
    with Redis(tmp_path / "redis", "--appendonly", "no") as redis:
        yield redis


def run_redis_cli(redis, *command):
    subprocess.run(["redis-cli", "-p", str(redis.port), *command], check=True, capture_output=True)


def test_two_replicas_serve_one_room(start, redis):
    near, far = (start(redis_url=redis.url, heartbeat_seconds=1) for _ in range(2))
    gm = MemberClient.create_room(near.http)
    ana, ben = (gm.add_member(name).with_http_client(far.http) for name in ("Ana", "Ben"))
    with gm.subscribe() as here:
        with ana.subscribe() as there:
            key = generate_key()
            assert (
                ben.roll(key=key)
                == here.receive_event()
                == there.receive_event()
                == ben.with_http_client(near.http).roll(key=key)
            )
            expect_ok(gm.call("DELETE", f"/members/{ana.id}"))
            assert there.wait_for_close_code() == 4503
        # The far replica's copy of the room still lists Ana.
        expect_problem(ana.call("POST", "/rolls", {"check": TASK}), 401, "bad-token")
        expect_ok(gm.call("DELETE", f"/members/{ben.id}"))
        expect_problem(ben.call("GET", "/events"), 401, "bad-token")

        cy = gm.add_member("Cy").with_http_client(far.http)
        with cy.subscribe():
            wait_until(lambda: cy.id in here.receive_frame("presence")["online"])
            far.kill()
            assert here.receive_frame("presence")["online"] == [gm.id]


def test_a_message_that_pubsub_loses_still_arrives(start, dedicated_redis):
    gm = MemberClient.create_room(start(redis_url=dedicated_redis.url, redis_allow_data_loss=True).http)
    with gm.subscribe() as socket:
        for _ in range(3):
            run_redis_cli(dedicated_redis, "client", "kill", "type", "pubsub")
            assert gm.roll() == socket.receive_event()


@pytest.mark.parametrize("fault", ["down", "hung"])
def test_during_a_redis_fault_only_room_calls_fail(start, dedicated_redis, fault):
    http = start(redis_url=dedicated_redis.url, redis_allow_data_loss=True).http
    gm, key = MemberClient.create_room(http), generate_key()
    with gm.subscribe() as socket:
        run_redis_cli(dedicated_redis, "save")
        if fault == "down":
            dedicated_redis.kill()
        else:
            dedicated_redis.process.send_signal(signal.SIGSTOP)
        try:
            response = gm.call("POST", "/rolls", {"check": TASK}, key=key)
            expect_ok(http.post("/v1/legion/task", json={"attribute": 5}))
        finally:
            dedicated_redis.start() if fault == "down" else dedicated_redis.process.send_signal(
                signal.SIGCONT
            )
        expect_problem(response, 503, "store-unavailable")
        assert int(response.headers["Retry-After"]) > 0
        wait_until(lambda: gm.call("GET").is_success)
        roll = gm.roll(key=key)
        # A restarted Redis may have lost writes, so the seed rotates before the roll.
        expected_types = ["seed", "roll"] if fault == "down" else ["roll"]
        events = [socket.receive_event() for _ in expected_types]
        assert [event["type"] for event in events] == expected_types
        assert events[-1] == roll
        assert gm.get_log()[1:] == events


@pytest.mark.parametrize("detected_by", ["socket", "roll"])
def test_a_rollback_is_reported_and_rotates_the_seed(start, dedicated_redis, detected_by):
    gm = MemberClient.create_room(start(redis_url=dedicated_redis.url, redis_allow_data_loss=True).http)
    gm.roll()
    run_redis_cli(dedicated_redis, "save")

    def lose_reveal():
        lost = expect_ok(gm.call("POST", "/seeds"), 201)
        dedicated_redis.kill()
        dedicated_redis.start()
        return lost

    if detected_by == "socket":
        with gm.subscribe() as socket:
            socket.receive_frame("presence")
            lost = lose_reveal()
            assert socket.wait_for_close_code() == 4002
    else:
        lost = lose_reveal()
    wait_until(lambda: gm.call("GET").is_success)
    # Everyone has seen the first seed, which the restart made current again.
    assert gm.roll()["proof"]["seed"] > 1
    revealed = expect_ok(gm.call("GET", "/seeds"))["revealed"][0]
    assert (revealed["secret"], revealed["reason"]) == (lost["revealed"]["secret"], "rollback")
    with gm.subscribe(after=lost["cursor"]) as socket:
        assert not socket.welcome["complete"]


def block_log_reads(redis):
    """Until Redis restarts, replicas hear of no event and cannot read the log, but they can commit."""
    run_redis_cli(redis, "acl", "setuser", "default", "-ssubscribe", "-xrange")
    run_redis_cli(redis, "client", "kill", "type", "pubsub")


@pytest.mark.parametrize("then", ["idle", "more rolls"])
@pytest.mark.parametrize("known_from", ["a command", "the welcome"])
def test_a_lost_event_that_was_never_broadcast_is_reported(start, dedicated_redis, known_from, then):
    service, other = (start(redis_url=dedicated_redis.url, redis_allow_data_loss=True) for _ in range(2))
    gm = MemberClient.create_room(service.http)
    with ExitStack() as sockets:
        socket = sockets.enter_context(gm.subscribe())
        socket.receive_frame("presence")
        run_redis_cli(dedicated_redis, "save")
        block_log_reads(dedicated_redis)
        if known_from == "a command":
            # The feed never hears of this one, so it cannot deliver the command's own event either.
            undelivered = gm.with_http_client(other.http).roll()
            socket.send({"type": "roll", "id": generate_key(), "check": TASK})
            wait_until(lambda: gm.get_room()["cursor"] != undelivered["cursor"])
        else:
            gm.roll()
            socket = sockets.enter_context(gm.subscribe())

        service.process.send_signal(signal.SIGSTOP)
        try:
            dedicated_redis.kill()
            dedicated_redis.start()
            if then == "more rolls":
                wait_until(
                    lambda: gm.with_http_client(other.http).call("POST", "/rolls", {"check": TASK}).is_success
                )
        finally:
            service.process.send_signal(signal.SIGCONT)
        assert socket.wait_for_close_code() == 4002
    assert not any('"reply"' in frame for frame in socket.raw)


def test_a_room_is_served_from_the_log_while_it_cannot_subscribe(start, dedicated_redis):
    gm = MemberClient.create_room(start(redis_url=dedicated_redis.url, redis_allow_data_loss=True).http)
    run_redis_cli(dedicated_redis, "acl", "setuser", "default", "-ssubscribe")
    with gm.subscribe() as socket:
        assert socket.send_command("roll", check=TASK)["seq"] == socket.receive_event()["seq"]

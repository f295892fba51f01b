import json
from itertools import chain, repeat

import pytest
from prometheus_client.parser import text_string_to_metric_families
from standardwebhooks import Webhook

from dicehall.webhooks.dispatcher import MAX_CONCURRENT_ROOMS, MAX_RETRY_SECONDS, compute_retry_seconds
from tests.support.applications import ApplicationClient, format_applications
from tests.support.exports import reveal_seed
from tests.support.processes import wait_until
from tests.support.rooms import MemberClient, expect_ok, expect_problem
from tests.support.servers import run_dicehall
from tests.support.webhooks import HANG, WebhookReceiver, generate_webhook_secret

pytestmark = pytest.mark.slow


@pytest.fixture
def receiver():
    with WebhookReceiver() as server:
        yield server


@pytest.fixture
def start_bot(start, store_settings, receiver):
    """Starts a service with one application that has the given settings, and returns both."""

    def start_bot(**fields):
        settings = receiver.create_application_settings(**fields)
        service = start(applications=format_applications(settings), **store_settings)
        return service, ApplicationClient(service.http, settings)

    return start_bot


def wait_for_delivery(receiver, member):
    """Return the events that `receiver` accepted, once it has the room's last."""
    last_seq = member.get_log()[-1]["seq"]
    wait_until(lambda: last_seq in receiver.accepted_seqs[member.room_id])
    return receiver.get_accepted_events(member.room_id)


def read_metric(service, name):
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    return next(sample.value for family in families for sample in family.samples if sample.name == name)


@pytest.mark.parametrize(("fields", "role"), [({}, "spectator"), ({"webhook_view": "gm"}, "gm")])
def test_webhook_has_each_event_in_the_configured_view(start_bot, receiver, fields, role):
    service, bot = start_bot(**fields)
    MemberClient.create_room(service.http).roll()
    gm = bot.open_room("channel-7")
    ana, viewer = gm.act_as("ana", "Ana"), gm.act_as("viewer", "Viewer", role=role)
    for visibility in ("public", "gm", "blind", "self"):
        ana.roll(visibility=visibility, label="Zoë's 🎲")
    expect_ok(ana.call("POST", "/messages", {"text": "A whisper", "to": [gm.id]}), 201)
    assert wait_for_delivery(receiver, gm) == viewer.get_log()
    event = viewer.get_log()[-1]
    data = {"room_id": gm.room_id, "external_id": "channel-7", "event": event}
    assert json.loads(receiver.requests[-1].body) == {
        "type": "room.event",
        "timestamp": event["at"],
        "data": data,
    }
    assert list(receiver.accepted_seqs) == [gm.room_id]


def test_failed_event_is_retried_with_its_id_and_each_signature_before_the_next(start_bot, receiver):
    statuses = chain([500, 307, HANG], repeat(204))
    receiver.choose_status = lambda _: next(statuses)
    next_secret = generate_webhook_secret()
    _, bot = start_bot(webhook_secret=[receiver.secret, next_secret], webhook_timeout_seconds=2)
    gm = bot.open_room("channel")
    gm.roll()
    wait_for_delivery(receiver, gm)
    assert [request.data["event"]["seq"] for request in receiver.requests[:5]] == [1, 1, 1, 1, 2]
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 2
    assert {request.path for request in receiver.requests} == {"/hook"}
    for request in receiver.requests:
        assert Webhook(next_secret).verify(request.body, request.headers)["data"] == request.data


def test_retry_delay_starts_under_a_second_and_is_bounded():
    assert 0 < compute_retry_seconds(0) < compute_retry_seconds(1) <= 1
    assert MAX_RETRY_SECONDS / 2 < compute_retry_seconds(10**6) <= MAX_RETRY_SECONDS


def test_backlog_is_measured_and_is_delivered_after_a_restart(start_bot, receiver):
    receiver.choose_status = lambda data: 204 if data["event"]["seq"] == 1 else 503
    service, bot = start_bot()
    gm = bot.open_room("channel")
    gm.roll()
    message = expect_ok(gm.call("POST", "/messages", {"text": "An insult"}), 201)
    assert gm.call("DELETE", f"/messages/{message['seq']}").is_success
    trim_body = {"through_seq": reveal_seed(gm)["seq"]}
    wait_until(lambda: read_metric(service, "dicehall_webhook_failures_total"))
    wait_until(lambda: read_metric(service, "dicehall_webhook_pending_rooms") == 1)
    expect_problem(gm.call("POST", "/trims", trim_body), 409, "undelivered-events")
    service.stop()
    receiver.choose_status = lambda _: 204
    service.start()
    assert wait_for_delivery(receiver, gm) == gm.get_log()
    assert not any(b"An insult" in request.body for request in receiver.requests)
    wait_until(lambda: read_metric(service, "dicehall_webhook_pending_rooms") == 0)
    assert read_metric(service, "dicehall_webhook_delay_seconds_count") == 4
    expect_ok(gm.call("POST", "/trims", trim_body), 201)
    assert "/hook" not in service.log.read_text()


def test_deleting_a_room_waits_for_its_undelivered_events(start_bot, receiver):
    receiver.choose_status = lambda _: 503
    _, bot = start_bot()
    discarded = bot.open_room("discarded")
    expect_problem(discarded.call("DELETE"), 409, "undelivered-events")
    assert discarded.call("DELETE", discard_undelivered=True).status_code == 204
    gm = bot.open_room("channel")
    last_seq = gm.roll()["seq"]
    receiver.choose_status = lambda _: 204
    assert gm.call("DELETE").status_code == 204
    assert [event["seq"] for event in receiver.get_accepted_events(gm.room_id)] == [1, last_seq]


def test_automatic_trim_waits_for_the_webhook(start, store_settings, receiver):
    receiver.choose_status = lambda _: 503
    settings = receiver.create_application_settings()
    service = start(applications=format_applications(settings), log_events=3, log_trim=True, **store_settings)
    gm = ApplicationClient(service.http, settings).open_room("channel")
    for _ in range(2):
        gm.roll()
    expect_problem(gm.call("POST", "/messages", {"text": "One too many"}), 409, "log-full")
    receiver.choose_status = lambda _: 204
    wait_until(lambda: gm.call("POST", "/messages", {"text": "It fits now"}).is_success)
    assert [event["seq"] for event in wait_for_delivery(receiver, gm)] == [1, 2, 3, 4]


def test_restored_room_resumes_at_its_cursor(start, store_settings, receiver, tmp_path):
    receiver.choose_status = lambda data: 204 if data["event"]["seq"] == 1 else 503
    settings = receiver.create_application_settings()
    source = start(applications=format_applications(settings))
    gm = ApplicationClient(source.http, settings).open_room("channel")
    gm.roll()
    wait_until(lambda: len(receiver.requests) > 1)
    source.stop()
    backup, target = tmp_path / "backup.jsonl", {"data_dir": tmp_path / "restored", **store_settings}
    assert run_dicehall("dump", backup, data_dir=tmp_path / "data").returncode == 0
    assert run_dicehall("restore", backup, **target).returncode == 0
    receiver.choose_status = lambda _: 204
    gm = gm.with_http_client(start(applications=format_applications(settings), **target).http)
    assert wait_for_delivery(receiver, gm) == gm.get_log()


def test_hanging_receiver_blocks_neither_rolls_nor_another_application(start, store_settings, receiver):
    with WebhookReceiver(lambda _: HANG) as hanging_receiver:
        slow = hanging_receiver.create_application_settings(webhook_timeout_seconds=300)
        fast = receiver.create_application_settings()
        http = start(applications=format_applications(slow, fast), **store_settings).http
        rooms = [
            ApplicationClient(http, slow).open_room(str(index)) for index in range(MAX_CONCURRENT_ROOMS + 5)
        ]
        wait_until(lambda: len(hanging_receiver.requests) >= MAX_CONCURRENT_ROOMS)
        rooms[0].roll()
        gm = ApplicationClient(http, fast).open_room("channel")
        gm.roll()
        assert wait_for_delivery(receiver, gm) == gm.get_log()
        assert len(hanging_receiver.requests) == MAX_CONCURRENT_ROOMS


def test_workers_share_the_deliveries_and_report_one_backlog(start, redis, receiver):
    receiver.choose_status = lambda _: 503
    settings = receiver.create_application_settings()
    service = start(applications=format_applications(settings), redis_url=redis.url, workers=2)
    rooms = [ApplicationClient(service.http, settings).open_room(name) for name in "abc"]
    wait_until(lambda: read_metric(service, "dicehall_webhook_pending_rooms") == 3)
    receiver.choose_status = lambda _: 204
    for gm in rooms:
        assert wait_for_delivery(receiver, gm) == gm.get_log()
    wait_until(lambda: read_metric(service, "dicehall_webhook_delay_seconds_count") == 3)

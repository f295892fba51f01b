from concurrent.futures import ThreadPoolExecutor

import pytest

from dicehall.errors import ProblemError
from dicehall.settings import load_settings
from dicehall_schemas.frames import CloseCode
from dicehall_schemas.rooms import MAX_DEVICES
from tests.support.applications import ApplicationClient, create_application_settings, format_applications
from tests.support.exports import (
    fetch_export,
    find_python_failure,
    reveal_seed,
    update_checksum,
    verify_in_both,
)
from tests.support.rooms import TASK, MemberClient, expect_ok, expect_problem, generate_key
from tests.support.servers import LONG_WINDOW_SECONDS, post_task, run_dicehall, run_server

pytestmark = pytest.mark.slow

API_KEY = "a-public-plugin-key"
BOT, RIVAL, LISTER = (create_application_settings() for _ in range(3))
NEXT_SECRET = "the-next-secret-of-the-bot"


@pytest.fixture(scope="module", params=["sqlite", "redis"])
def http(request, tmp_path_factory):
    redis_url = request.getfixturevalue("redis").url if request.param == "redis" else None
    applications = format_applications(BOT | {"secret": [BOT["secret"], NEXT_SECRET]}, RIVAL, LISTER)
    directory = tmp_path_factory.mktemp("applications")
    with run_server(directory, redis_url=redis_url, applications=applications, api_keys=API_KEY) as (_, http):
        yield http


@pytest.fixture
def bot(http):
    return ApplicationClient(http, BOT)


@pytest.fixture
def gm(bot):
    return bot.open_room(generate_key())


def test_external_id_returns_one_room_to_concurrent_requests_and_its_secrets_once(bot):
    body = {"name": "Saga", "external_id": "guild/1#général"}
    with ThreadPoolExecutor(8) as executor:
        responses = list(executor.map(lambda _: bot.call("POST", "/v1/rooms", body), range(8)))
    assert sorted(response.status_code for response in responses) == [200] * 7 + [201]
    assert len({(response.json()["id"], response.json()["member"]["id"]) for response in responses}) == 1
    assert [bool(response.json()["token"]) for response in responses].count(True) == 1


@pytest.mark.parametrize("has_external_id", [True, False])
def test_retried_creation_returns_the_first_reply_under_either_secret(bot, has_external_id):
    body = {"name": "Saga", "external_id": generate_key() if has_external_id else None}
    headers = {"Idempotency-Key": generate_key()}
    created = expect_ok(bot.call("POST", "/v1/rooms", body, headers=headers), 201)
    bot.secret = NEXT_SECRET
    assert expect_ok(bot.call("POST", "/v1/rooms", body, headers=headers), 201) == created
    assert expect_ok(bot.call("GET", f"/v1/rooms/{created['id']}"))["me"] == created["member"]["id"]


def test_external_id_of_a_deleted_room_creates_an_empty_room(bot):
    first = bot.open_room("deleted")
    first.roll()
    assert first.call("DELETE").status_code == 204
    assert len(bot.open_room("deleted").get_log()) == 1


def test_room_list_has_only_own_rooms_in_pages(http, gm):
    lister = ApplicationClient(http, LISTER)
    expected = [(lister.open_room(name).room_id, name) for name in ("a", "b&c", "é")]
    first = expect_ok(lister.call("GET", "/v1/rooms", limit=2))
    second = expect_ok(lister.call("GET", "/v1/rooms", limit=2, after=first["cursor"]))
    assert [(room["id"], room["external_id"]) for room in first["rooms"] + second["rooms"]] == expected
    assert (first["more"], second["more"]) == (True, False)
    expect_problem(lister.call("GET", "/v1/rooms", after="?"), 422, "bad-cursor")


def test_application_reaches_no_room_of_another_owner(http, bot):
    rival, own_room = ApplicationClient(http, RIVAL), bot.open_room("shared-id")
    own_room.put_member("ana", "Ana")
    assert rival.open_room("shared-id").room_id != own_room.room_id
    for room_id in (own_room.room_id, MemberClient.create_room(http).room_id):
        for method, path, body in [
            ("GET", "", None),
            ("DELETE", "", None),
            ("GET", "/export", None),
            ("POST", "/rolls", {"check": TASK}),
            ("PUT", "/external-members/ana", {"name": "Ana"}),
        ]:
            for headers in ({}, {"Dicehall-Member": "ana"}):
                response = rival.call(method, f"/v1/rooms/{room_id}{path}", body, headers=headers)
                expect_problem(response, 404, "no-such-room")
    with own_room.open_socket(token=rival.secret) as socket:
        assert socket.wait_for_close_code() == CloseCode.NO_ROOM


def test_api_key_and_member_token_have_no_application_rights(http, gm):
    human_gm = gm.with_membership(gm.put_member("gem", "Gem", role="gm", issue_token=True))
    for headers, status in [
        ({"X-API-Key": API_KEY}, 401),
        ({"Authorization": f"Bearer {API_KEY}"}, 401),
        ({"X-API-Key": API_KEY, "Authorization": f"Bearer {human_gm.token}"}, 403),
    ]:
        responses = [
            http.get("/v1/rooms", headers=headers),
            http.post("/v1/rooms", json={"name": "Saga", "external_id": "x"}, headers=headers),
            http.put(f"/v1/rooms/{gm.room_id}/external-members/x", json={"name": "X"}, headers=headers),
            http.get(f"/v1/rooms/{gm.room_id}", headers=headers | {"Dicehall-Member": "gem"}),
        ]
        assert [response.status_code for response in responses] == [status] * 4


def test_unknown_secret_creates_no_unowned_room(bot):
    bot.secret = "a-secret-that-was-rotated-out"
    expect_problem(bot.call("POST", "/v1/rooms", {"name": "Saga"}), 401, "unauthorized")


def test_repeated_put_keeps_the_member_and_logs_only_changes(gm):
    external_id = "@Zoë:example.org/100%"
    created = gm.put_member(external_id, "Zoë", role="spectator")
    assert gm.put_member(external_id, "Zoë") == created
    renamed = gm.act_as(external_id, "Zed")
    assert renamed.member == created["member"] | {"name": "Zed"}
    assert renamed.get_room()["me"] == renamed.id
    assert [event["change"] for event in gm.get_log()] == ["created", "joined", "updated"]
    listed = expect_ok(gm.call("GET", "/external-members"))["members"]
    assert listed == [{"external_id": external_id, "member": renamed.member}]


def test_application_has_the_rights_and_view_of_the_named_member(gm):
    ana, ben = gm.act_as("ana", "Ana"), gm.act_as("ben", "Ben")
    for visibility in ("public", "gm", "blind", "self"):
        ana.roll(visibility=visibility)
    visible = [["result" in event for event in client.get_log()[-4:]] for client in (ana, ben, gm)]
    assert visible == [[True, True, False, True], [True, False, False, False], [True, True, True, False]]
    expect_problem(ana.call("DELETE"), 403, "gm-only")
    expect_problem(
        ana.call("PUT", "/external-members/ana", {"name": "A", "role": "gm"}), 403, "application-only"
    )


@pytest.mark.parametrize("external_id", ["", "nobody", "removed"])
def test_unknown_or_empty_member_header_does_not_act_as_the_gm(gm, external_id):
    expect_ok(gm.act_as("removed", "Ana").call("DELETE", "/members/me"))
    expect_problem(gm.call("GET", headers={"Dicehall-Member": external_id}), 404, "no-such-member")


def test_socket_acts_as_the_member_in_its_hello(gm):
    ana = gm.act_as("ana", "Ana")
    with gm.subscribe(member="ana") as socket:
        assert socket.welcome["room"]["me"] == ana.id
        assert socket.send_command("roll", check=TASK, visibility="blind")["type"] == "reply"
        event = socket.receive_event()
        assert (event["member"]["id"], event["application"], event["hidden"]) == (ana.id, BOT["name"], True)
        expect_ok(gm.call("DELETE", f"/members/{ana.id}"))
        assert socket.wait_for_close_code() == CloseCode.REMOVED


def test_device_tokens_share_the_member_and_the_oldest_is_revoked_at_the_limit(gm):
    key = generate_key()
    first = gm.put_member("ana", "Ana", key, issue_token=True)
    assert gm.put_member("ana", "Ana", key, issue_token=True) == first
    hidden_roll = gm.with_membership(first).roll(visibility="self")
    assert "application" not in hidden_roll
    for _ in range(MAX_DEVICES):
        assert hidden_roll in gm.with_membership(gm.put_member("ana", "Ana", issue_token=True)).get_log()
    expect_problem(gm.with_membership(first).call("GET"), 401, "bad-token")


def test_human_gm_cannot_displace_the_application_or_take_its_members_tokens(gm):
    human_gm = gm.with_membership(gm.put_member("gem", "Gem", role="gm", issue_token=True))
    ana = gm.act_as("ana", "Ana")
    for method, path, body in [
        ("DELETE", f"/members/{gm.id}", None),
        ("PATCH", f"/members/{gm.id}", {"role": "player"}),
        ("POST", f"/members/{gm.id}/token", None),
        ("POST", f"/members/{ana.id}/token", None),
    ]:
        expect_problem(human_gm.call(method, path, body), 409, "application-member")
    expect_ok(gm.call("POST", f"/members/{human_gm.id}/token"), 201)
    expect_problem(human_gm.call("GET"), 401, "bad-token")


def test_log_marks_the_application_and_exports_verify(gm):
    ana = gm.act_as("ana", "Ana")
    ana.roll(key=generate_key())
    hidden_roll = ana.roll(key=generate_key(), visibility="gm")
    expect_ok(gm.call("POST", "/reveals", {"seq": hidden_roll["seq"]}), 201)
    reveal_seed(gm)
    export = fetch_export(ana)
    assert {event["application"] for event in export["events"]} == {BOT["name"]}
    verify_in_both(export, fetch_export(gm))
    del export["events"][hidden_roll["seq"] - 1]["application"]
    assert "`application`" in find_python_failure(update_checksum(export))


def test_each_quota_of_an_application_is_its_own(start, store_settings):
    limits = {"rate_limit": 30, "room_create_limit": 2, "daily_storage_bytes": 8 * 1024}
    limited, other = create_application_settings(**limits), create_application_settings()
    http = start(
        applications=format_applications(limited, other),
        rate_limit_window_seconds=LONG_WINDOW_SECONDS,
        **store_settings,
    ).http
    bot = ApplicationClient(http, limited)
    gm, *_ = [bot.open_room(external_id) for external_id in "aaab"]
    problem = expect_problem(bot.call("POST", "/v1/rooms", {"name": "Third"}), 429, "rate-limited")
    assert "2 new rooms" in problem["detail"]
    responses = [gm.call("POST", "/rolls", {"check": TASK}) for _ in range(10)]
    assert "8 KiB" in expect_problem(responses[-1], 429, "rate-limited")["detail"]
    assert [gm.call("GET").status_code for _ in range(16)] == [200] * 15 + [429]
    ApplicationClient(http, other).open_room("a").roll()
    expect_ok(post_task(http))


def test_dump_and_restore_keep_rooms_and_members(start, store_settings, tmp_path):
    settings = create_application_settings()
    source = start(applications=format_applications(settings))
    gm = ApplicationClient(source.http, settings).open_room("channel")
    hidden_roll = gm.act_as("ana", "Ana").roll(visibility="self")
    source.stop()
    backup, target = tmp_path / "backup.jsonl", {"data_dir": tmp_path / "restored", **store_settings}
    for process in (
        run_dicehall("dump", backup, data_dir=tmp_path / "data"),
        run_dicehall("restore", backup, **target),
    ):
        assert process.returncode == 0, process.stderr
    bot = ApplicationClient(start(applications=format_applications(settings), **target).http, settings)
    assert [room["id"] for room in expect_ok(bot.call("GET", "/v1/rooms"))["rooms"]] == [gm.room_id]
    assert hidden_roll in bot.open_room("channel").act_as("ana", "Ana").get_log()


@pytest.mark.parametrize(
    ("applications", "message"),
    [
        ([BOT | {"secret": "too-short"}], "DICEHALL_APPLICATIONS[0].secret: each key or secret needs 16"),
        ([BOT, BOT | {"secret": NEXT_SECRET}], "same `name`"),
        ([BOT, BOT | {"name": "other"}], "another application's"),
        ([BOT | {"secret": API_KEY}], "an API key"),
        ([BOT | {"webhook_url": "http://127.0.0.1/"}], "needs a `webhook_secret`"),
        (
            [BOT | {"webhook_secret": "whsec_not base64, though long enough"}],
            "[0].webhook_secret: needs whsec_",
        ),
        ([BOT | {"webhook": "x"}], "[0].webhook: Extra inputs"),
    ],
)
def test_invalid_setting_is_named_without_its_secret(applications, message):
    with pytest.raises(ProblemError) as error:
        load_settings(applications=format_applications(*applications), api_keys=API_KEY)
    assert message in error.value.detail
    assert applications[0]["secret"] not in error.value.detail


def test_replica_with_a_stale_cache_acts_as_the_current_member_of_an_external_id(start, redis):
    settings = create_application_settings()
    first, second = (
        ApplicationClient(
            start(applications=format_applications(settings), redis_url=redis.url).http, settings
        ).open_room("channel")
        for _ in range(2)
    )
    stale = second.act_as("ana", "Ana", role="gm")
    stale.roll()
    expect_ok(first.call("DELETE", f"/members/{stale.id}"))
    current = first.act_as("ana", "Ana")
    assert stale.roll()["member"] == current.member
    expect_problem(stale.call("DELETE"), 403, "gm-only")

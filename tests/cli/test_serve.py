import os
import resource
import signal
import socket
from pathlib import Path

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from dicehall.cli.serve import raise_open_file_limit
from dicehall.cli.startup_banner import format_banner
from dicehall.settings import Settings
from tests.support.processes import Redis, find_free_port, wait_until
from tests.support.rooms import MemberClient, expect_problem
from tests.support.servers import TASK_PATH, post_task, read_log_lines, run_dicehall, run_server

pytestmark = pytest.mark.slow

REQUESTS = "dicehall_request_duration_seconds_count"


def get_samples(url, name):
    families = text_string_to_metric_families(httpx2.get(f"{url}/metrics").text)
    return [sample for family in families for sample in family.samples if sample.name == name]


def sum_samples(url, name, **labels):
    return sum(sample.value for sample in get_samples(url, name) if labels.items() <= sample.labels.items())


def get_error_output(result):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def test_banner_gives_the_url(sqlite_service):
    output = sqlite_service.log.read_text()
    assert f"Dicehall is at {sqlite_service.url}" in output
    assert "--host 0.0.0.0" in output


def test_banner_replaces_the_wildcard_address():
    output = "\n".join(format_banner(Settings(), "0.0.0.0", 8000))
    assert "http://localhost:8000" in output
    assert "//0.0.0.0" not in output


def test_banner_warns_of_a_misspelt_variable(monkeypatch):
    monkeypatch.setenv("DICEHALL_REDIS_URI", "redis://127.0.0.1")
    assert "Did you mean DICEHALL_REDIS_URL?" in "".join(format_banner(Settings(), "127.0.0.1", 8000))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rate_limit": "lots"}, "DICEHALL_RATE_LIMIT: Input should be a valid integer"),
        ({"trusted_proxies": "10.0.0.0/8, nginx"}, "DICEHALL_TRUSTED_PROXIES"),
        ({"api_keys": "a-long-enough-hunter2:many"}, "DICEHALL_API_KEYS"),
        ({"api_keys": "hunter2"}, "16 or more"),
        ({"require_api_key": "yes"}, "lists no key"),
        ({"workers": 2}, "More than one worker needs Redis"),
        ({"redis_url": "ftp://:hunter2@127.0.0.1"}, "redis://"),
    ],
)
def test_invalid_setting_stops_the_start_with_a_message(tmp_path, settings, message):
    output = get_error_output(run_dicehall("serve", "--port", 0, data_dir=tmp_path, **settings))
    assert message in output
    assert "hunter2" not in output


def test_a_port_or_a_directory_in_use_is_refused(sqlite_service, tmp_path):
    assert "in use" in get_error_output(
        run_dicehall("serve", "--port", sqlite_service.port, "--data-dir", tmp_path)
    )
    directory = sqlite_service.directory / "data"
    assert str(directory) in get_error_output(run_dicehall("serve", "--port", 0, "--data-dir", directory))


def test_persistence_of_the_store_is_logged_once(tmp_path):
    with Redis(tmp_path) as redis, run_server(tmp_path, redis_url=redis.url) as (service, http):
        assert http.get("/readyz").json()["store"] == "ok"
    assert service.log.read_text().count("append-only file") == 1


def test_logs_hold_the_request_id_and_nothing_that_a_caller_sent(tmp_path):
    key = "a-key-that-is-a-secret"
    with run_server(tmp_path, api_keys=key, log_level="DEBUG") as (service, http):
        http.headers["X-API-Key"] = key
        gm = MemberClient.create_room(http)
        with gm.subscribe():
            gm.roll(visibility="blind", label="the-hidden-door")
        http.get(f"/{gm.token}")
        response = http.post(TASK_PATH, params={"invite": gm.invite}, json={"attribute": 5})
    [line] = [
        line for line in read_log_lines(service) if line["request_id"] == response.headers["x-request-id"]
    ]
    assert (line["operation"], line["status"], line["address"]) == ("legionTask", 200, "127.0.0.1")
    for secret in key, gm.token, gm.invite, "the-hidden-door":
        assert secret not in service.log.read_text()


def test_callers_cannot_add_metric_labels(http, sqlite_service):
    def get_labels_after(word):
        http.get(f"/{word}"), http.get(f"/v1/rooms/{word}"), http.request(word.upper(), TASK_PATH)
        return [
            sample.labels
            for sample in get_samples(sqlite_service.url, REQUESTS)
            if sample.labels["status"] != "200"
        ]

    assert get_labels_after("first") == get_labels_after("second") != []


def test_metrics_add_up_over_workers_on_their_own_port(tmp_path, redis):
    port = find_free_port()
    url = f"http://127.0.0.1:{port}"
    with run_server(tmp_path, redis_url=redis.url, workers=2, metrics_port=port) as (service, http):
        expect_problem(http.get("/metrics"), 404, "not-found")
        process_ids = []

        def have_both_answered():
            process_ids.append(
                post_task(http, {"Connection": "close"}).headers["x-request-id"].partition("-")[0]
            )
            return len(set(process_ids)) == 2

        wait_until(have_both_answered)
        wait_until(lambda: sum_samples(url, REQUESTS, operation="legionTask") == len(process_ids))
        with MemberClient.create_room(http).subscribe():
            assert sum_samples(url, "dicehall_sockets") == 1
            parent = service.process.pid
            for child in Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
                if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes():
                    os.kill(int(child), signal.SIGKILL)
            wait_until(lambda: sum_samples(url, "dicehall_sockets") == 0)
        assert sum_samples(url, REQUESTS, operation="legionTask") == len(process_ids)
    assert service.process.returncode == 0


def test_a_socket_has_no_deflate_and_takes_frames_up_to_64_kib(http):
    with MemberClient.create_room(http).subscribe() as room:
        assert "Sec-WebSocket-Extensions" not in room.connection.response.headers
        room.connection.send('{"type": "ping"}'.ljust(64 * 1024))
        room.receive_frame("pong")
        room.connection.send(" " * (64 * 1024 + 1))
        assert room.wait_for_close_code() == 1009


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_on_a_signal_requests_finish_and_sockets_are_told_to_resume(tmp_path, stop):
    body = b'{"attribute": 5}'
    with (
        run_server(tmp_path) as (service, http),
        MemberClient.create_room(http).subscribe() as room,
        socket.create_connection(("127.0.0.1", service.port), 30) as slow_connection,
    ):
        head = f"POST {TASK_PATH} HTTP/1.1", "Host: x", "Expect: 100-continue", f"Content-Length: {len(body)}"
        slow_connection.sendall("\r\n".join([*head, "", ""]).encode())
        assert slow_connection.recv(4096).startswith(b"HTTP/1.1 100")
        service.process.send_signal(stop)
        assert room.wait_for_close_code() == 1012
        slow_connection.sendall(body)
        assert slow_connection.recv(4096).startswith(b"HTTP/1.1 200")
        assert service.process.wait(30) == 0
    assert {line["level"] for line in read_log_lines(service)} == {"info"}
    assert read_log_lines(service)[-1]["operation"] == "legionTask"


def test_every_setting_is_documented(pytestconfig):
    page = (pytestconfig.rootpath / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`DICEHALL_{name.upper()}`" not in page] == []


def test_open_file_limit_is_raised_where_unlimited_is_refused(monkeypatch):
    """macOS reports no hard limit, and refuses a soft limit above `kern.maxfilesperproc`."""
    max_files_per_process, granted_limits = 61_440, []

    def set_limit(_, limits):
        if not 0 <= limits[0] <= max_files_per_process:
            raise ValueError("current limit exceeds maximum limit")
        granted_limits.append(limits)

    monkeypatch.setattr(resource, "getrlimit", lambda _: (256, resource.RLIM_INFINITY))
    monkeypatch.setattr(resource, "setrlimit", set_limit)
    raise_open_file_limit()
    assert granted_limits == [(32_768, resource.RLIM_INFINITY)]


@pytest.mark.parametrize("arguments", [["serve", "--port", 0], ["check"], ["odds", "legion.task"]])
def test_broken_plugin_stops_the_command_with_its_name(tmp_path, monkeypatch, arguments):
    metadata = tmp_path / "broken_game-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: broken-game\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[dicehall.games]\nbroken = missing_module:GAME\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "broken-game" in get_error_output(run_dicehall(*arguments, data_dir=tmp_path))

"""A full log of 10,000 events, or 100,000: rolls of every game, one in five of them hidden."""

from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.actions import STORES
from benchmarks.harness import BenchmarkServers
from benchmarks.http_checks import generate_mixed_checks
from benchmarks.wide.figures import Figures
from benchmarks.wide.meter import SCALES, Meter, run_dicehall
from benchmarks.wrk import Post, prepare_load
from dicehall_schemas.rooms import MAX_PAGE
from tests.support.rooms import MemberClient, expect_ok

_EVENTS = 10_000
_UNLIMITED = 10**12


def measure_calls(servers: BenchmarkServers, figures: Figures) -> None:
    for scale in SCALES:
        events = _EVENTS * scale
        settings = {"log_events": events, "log_bytes": _UNLIMITED, "seed_rolls": _UNLIMITED}
        settings |= {"log_trim": True, "daily_storage_bytes": _UNLIMITED}
        backup, export, data_dir = (
            servers.directory / f"{name}{scale}" for name in ("backup", "export", "data")
        )
        gm = _fill_log(Meter(servers, figures, ("Redis", scale)), settings)
        run_dicehall("dump", backup, "--room", gm.room_id, "--redis-url", servers.redis.url)
        for store in STORES:
            meter = Meter(servers, figures, (store, scale))
            store_options = (
                ("--redis-url", servers.redis.url) if store == "Redis" else ("--data-dir", data_dir)
            )
            meter.time_call(
                "dicehall restore",
                "",
                partial(run_dicehall, "restore", backup, "--overwrite", *store_options),
            )
            meter.time_call(
                "dicehall dump", "", partial(run_dicehall, "dump", "-", "--room", gm.room_id, *store_options)
            )
            with meter.run_server(data_dir=data_dir, **settings) as http:
                _measure_reads(meter, gm.with_http_client(http), export)
        offline = Meter(servers, figures, ("no store", scale))
        offline.time_call("dicehall verify", "", partial(run_dicehall, "verify", export))


def _fill_log(meter: Meter, settings: dict[str, int]) -> MemberClient:
    with meter.run_server(**settings) as http:
        gm = MemberClient.create_room(http)
        members = cycle([gm, *(gm.add_member(f"Player {number}") for number in range(5))])
        visibilities = cycle(["public"] * 4 + ["gm"])
        posts = [
            Post(
                f"/v1/rooms/{gm.room_id}/rolls",
                {"check": {"type": check.name} | body, "visibility": next(visibilities)},
                {"Authorization": f"Bearer {next(members).token}"},
            )
            for check, body in islice(generate_mixed_checks(), 1000)
        ]
        roll_for_a_second = prepare_load(meter.server, posts, 1)
        while gm.roll()["seq"] < settings["log_events"]:
            roll_for_a_second()
        return gm


def _measure_reads(meter: Meter, gm: MemberClient, export: Path) -> None:
    oldest, newest = gm.get_page(limit=1)["cursor"], gm.get_room()["cursor"]
    for limit in (100, MAX_PAGE):
        for name, start in {"oldest": {"after": oldest}, "newest": {"before": "end"}}.items():
            for _ in range(5):
                meter.time_call(f"page of {limit:,}", name, partial(gm.get_page, limit=limit, **start))
    recent = gm.get_page(limit=100, before="end")["cursor"]
    for _ in range(5):
        meter.time_call("resume 100 events back", "", partial(_resume_socket, gm, recent, newest))
    meter.time_with_waits("resume from the start", partial(_resume_socket, gm, oldest, newest))
    meter.time_with_waits("statistics", lambda: expect_ok(gm.call("GET", "/statistics")))
    meter.time_with_waits("seed reveal", lambda: expect_ok(gm.call("POST", "/seeds"), 201))
    meter.time_with_waits("export", partial(_download_export, gm, export))
    for export_format in ("markdown", "html", "csv"):
        download = partial(gm.call, "GET", "/export", format=export_format)
        meter.time_with_waits(f"export as {export_format}", download)
    meter.time_with_waits("filtered page, no match", partial(gm.get_page, character="nobody"))
    meter.time_with_waits("filtered page, one member", partial(gm.get_page, member=gm.id, before="end"))
    meter.time_with_waits("delete the room", lambda: gm.call("DELETE").raise_for_status())


def _resume_socket(gm: MemberClient, after: str, newest: str) -> None:
    with gm.subscribe(after=after) as socket:
        assert socket.welcome["complete"]
        while newest not in socket.connection.recv(60):
            pass


def _download_export(gm: MemberClient, export: Path) -> None:
    path, headers = f"/v1/rooms/{gm.room_id}/export", {"Authorization": f"Bearer {gm.token}"}
    with gm.http.stream("GET", path, headers=headers) as reply, export.open("wb") as file:
        file.writelines(reply.raise_for_status().iter_bytes())

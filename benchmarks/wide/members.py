"""A room of 50 members, or of the 500 that it may hold."""

from functools import partial

from benchmarks.harness import BenchmarkServers
from benchmarks.wide.figures import Figures
from benchmarks.wide.meter import Meter, create_meters
from dicehall_schemas.rooms import MAX_MEMBERS
from tests.support.load_clients import create_rooms
from tests.support.rooms import MemberClient, expect_ok

_SAMPLES = 15


def measure_calls(servers: BenchmarkServers, figures: Figures) -> None:
    for meter in create_meters(servers, figures):
        with meter.run_server() as http:
            ((gm, *_),) = create_rooms(http, 1, MAX_MEMBERS * meter.scale // 10 - 1)
            for number in range(_SAMPLES):
                _measure_member_calls(meter, gm, f"Visitor {number}")


def _measure_member_calls(meter: Meter, gm: MemberClient, name: str) -> None:
    def connect_socket() -> None:
        with guest.subscribe():
            pass

    guest = meter.time_call("join", "", partial(gm.add_member, name))
    meter.time_call("read the room", "", guest.get_room)
    meter.time_call("connect a socket", "", connect_socket)
    meter.time_call("hidden roll", "", partial(guest.roll, visibility="gm"))
    expect_ok(
        meter.time_call("rename", "", partial(guest.call, "PATCH", "/members/me", {"name": name.upper()}))
    )
    expect_ok(meter.time_call("change a setting", "", partial(gm.call, "PATCH", "", {"name": name})))
    expect_ok(meter.time_call("leave", "", partial(guest.call, "DELETE", "/members/me")))

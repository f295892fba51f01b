"""Times the table page on a phone-sized screen over a slow link: 1.6 Mbit/s down, 750 kbit/s up, 150 ms RTT.

A TCP proxy shapes the traffic, so connection setup and the WebSocket are delayed too. A room is usable once
the dice tray and the latest roll are rendered. The character cards, on another tab, are timed too.

    python -m benchmarks.page_load [URL of a running service]
"""

import asyncio
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx2
from playwright.sync_api import BrowserContext

from tests.support.pages import HOST, PHONE, fill_log, launch_chromium, put_sheet
from tests.support.processes import Service, find_free_port
from tests.support.rooms import MemberClient

ROUND_TRIP_SECONDS = 0.15
DOWNLINK_BYTES_PER_SECOND = 1_600_000 / 8
UPLINK_BYTES_PER_SECOND = 750_000 / 8
ROUND_COUNT = 5
RECORD_RENDER_TIMES = """window.renderTimes = {};
new MutationObserver(() => {
  const milestones = { usable: ".room:has(.notation):has(.latest button)", cards: ".character" };
  for (const [name, selector] of Object.entries(milestones))
    if (document.querySelector(selector))
      requestAnimationFrame(() => (renderTimes[name] ??= performance.now()));
}).observe(document, { childList: true, subtree: true })"""


class Sample(NamedTuple):
    usable_seconds: float
    cards_seconds: float
    request_count: int
    kilobytes: float


class ShapedLink:
    """One direction of the link. All connections share its bandwidth."""

    def __init__(self, bytes_per_second: float) -> None:
        self._bytes_per_second = bytes_per_second
        self._busy_until = 0.0

    async def forward_bytes(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        loop = asyncio.get_running_loop()
        with suppress(ConnectionError):
            while chunk := await reader.read(4096):
                self._busy_until = max(self._busy_until, loop.time()) + len(chunk) / self._bytes_per_second
                loop.call_at(self._busy_until + ROUND_TRIP_SECONDS / 2, _write_if_open, writer, chunk)
        loop.call_at(max(self._busy_until, loop.time()) + ROUND_TRIP_SECONDS, writer.close)


def _write_if_open(writer: asyncio.StreamWriter, chunk: bytes) -> None:
    if not writer.is_closing():
        writer.write(chunk)


@contextmanager
def run_proxy(service_port: int) -> Iterator[int]:
    """Yield the port of a shaping proxy to `service_port`."""
    uplink, downlink = ShapedLink(UPLINK_BYTES_PER_SECOND), ShapedLink(DOWNLINK_BYTES_PER_SECOND)

    async def handle_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        service_reader, service_writer = await asyncio.open_connection("127.0.0.1", service_port)
        await asyncio.sleep(ROUND_TRIP_SECONDS)  # The TCP handshake.
        await asyncio.gather(
            uplink.forward_bytes(reader, service_writer), downlink.forward_bytes(service_reader, writer)
        )

    port, loop = find_free_port(), asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(handle_connection, "127.0.0.1", port))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield port
    loop.call_soon_threadsafe(server.close)


def measure_visit(context: BrowserContext, url: str) -> Sample:
    with context.new_page() as page:
        page.add_init_script(RECORD_RENDER_TIMES)
        page.goto(url, wait_until="commit")
        is_rendered = "() => renderTimes.usable && renderTimes.cards && renderTimes"
        times = page.wait_for_function(is_rendered, polling=200).json_value()
        entries = page.evaluate("performance.getEntries().map((entry) => entry.toJSON())")
        sizes = [
            entry["transferSize"]
            for entry in entries
            if entry.get("transferSize") and entry["responseEnd"] <= times["usable"]
        ]
        # Let the deferred modules load, and the service close its idle connections, as between real visits.
        time.sleep(8)
    return Sample(times["usable"] / 1000, times["cards"] / 1000, len(sizes), sum(sizes) / 1000)


def create_room(http: httpx2.Client) -> MemberClient:
    """Return a player in a room of the game with the largest schemas, with 4 sheets and 50 rolls."""
    gm = MemberClient.create_room(http, game="we-mortal-legends")
    for name in ("Odo", "Wren", "Ash", "Birch"):
        put_sheet(gm, name, attributes={"savvy": 12, "athletics": 10})
    player = gm.add_member("Ana")
    fill_log(player, 50)
    return player


def main() -> None:
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory(prefix="dicehall-bench-")))
        service_url = sys.argv[1] if len(sys.argv) > 1 else stack.enter_context(Service(directory)).url
        http = stack.enter_context(httpx2.Client(base_url=service_url, timeout=30))
        player = create_room(http)
        proxy_port = stack.enter_context(run_proxy(http.base_url.port or 80))
        browser = stack.enter_context(launch_chromium())
        room_url = f"http://{HOST}:{proxy_port}/#room={player.room_id}"
        samples: dict[str, list[Sample]] = {"First visit": [], "Next visit": []}
        for _ in range(ROUND_COUNT):
            with browser.new_context(**PHONE) as context:
                samples["First visit"].append(measure_visit(context, f"{room_url}&token={player.token}"))
                samples["Next visit"].append(measure_visit(context, room_url))
    for name, visits in samples.items():
        usable_seconds, cards_seconds, request_count, kilobytes = map(median, zip(*visits, strict=True))
        all_seconds = ", ".join(f"{visit.usable_seconds:.2f}" for visit in visits)
        print(f"{name}: usable at {usable_seconds:.2f} s ({all_seconds}), cards at {cards_seconds:.2f} s")
        print(f"  {request_count:.0f} requests and {kilobytes:.0f} kB until usable")


if __name__ == "__main__":
    main()

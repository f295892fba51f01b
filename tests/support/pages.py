"""Drives the table page in Chromium, locating elements by role and label."""

import re
import shutil
from contextlib import contextmanager
from itertools import batched
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.rooms import TASK, expect_ok, generate_key

# Not localhost, so that the page is an insecure context, as it is for a phone on the host's network.
HOST = "table.test"
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
WYRDAFEL_STATS = {"strength": 3, "agility": 4, "perception": 2, "intellect": 1, "willpower": 2, "charisma": 3}
LAPTOP = {"viewport": {"width": 1280, "height": 800}}
AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations.flatMap(
  ({ id, impact, nodes }) =>
    nodes.map(({ html, failureSummary }) => [impact, id, html, failureSummary].join(" ")))"""
OVERFLOWING_ELEMENTS = """[...document.querySelectorAll("html, .panel, .dialog-body")]
  .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className)"""


@contextmanager
def launch_chromium():
    rules = f"--host-resolver-rules=MAP {HOST} 127.0.0.1"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[rules]) as browser,
    ):
        expect.set_options(timeout=20_000)
        yield browser


def get_origin(service):
    return f"http://{HOST}:{service.port}"


def get_member_link(member):
    return f"http://{HOST}:{member.http.base_url.port}/#room={member.room_id}&token={member.token}"


def fill_log(member, count):
    """Make `count` rolls, labelled from 1."""
    with member.subscribe() as socket:
        for batch in batched(range(1, count + 1), 100, strict=False):
            for number in batch:
                socket.send({"type": "roll", "id": generate_key(), "check": TASK, "label": str(number)})
            socket.receive_events(len(batch))
            for _ in batch:
                socket.receive_frame("reply")


def put_sheet(member, name, **fields):
    expect_ok(member.call("PUT", f"/session/characters/{name.lower()}", {"name": name} | fields), 201)


def get_sheet(member, name):
    return expect_ok(member.call("GET", f"/session/characters/{name.lower()}"))


def perform_action(member, action_type, **inputs):
    return expect_ok(member.call("POST", "/actions", {"action": {"type": action_type} | inputs}), 201)


def list_events(member, event_type):
    return [event for event in member.get_log() if event["type"] == event_type]


def assert_accessible(client):
    # A chart or a button is dimmed while it waits for its reply.
    expect(client.page.locator(".stale, [aria-busy]")).to_have_count(0)
    if not client.page.evaluate("'axe' in window"):
        client.page.evaluate(AXE.read_text())
    violations = client.page.evaluate(VIOLATIONS)
    assert not violations, violations
    assert client.page.evaluate(OVERFLOWING_ELEMENTS) == []


def click_button(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def get_field(scope, label):
    return scope.get_by_label(label, exact=True)


class PageClient:
    """One user's browser context and page."""

    def __init__(self, browser, url, screen=LAPTOP, **options):
        self.context = browser.new_context(**{"reduced_motion": "reduce"} | screen | options)
        self.page = page = self.context.new_page()
        self.errors, self.urls = [], []
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("console", self._record_console_error)
        page.on("request", lambda request: self.urls.append(request.url))
        page.on("websocket", lambda socket: self.urls.append(socket.url))
        self.roll_panel = page.locator("[data-panel=roll]")
        self.log = page.locator("[data-panel=log]")
        self.session_panel = page.locator("[data-panel=session]")
        self.dialog = page.get_by_role("dialog").last
        self.status_bar = page.get_by_role("status", name="Connection")
        self.latest_bar = page.get_by_role("region", name="Latest roll")
        self.rolls = self.log.locator("article")
        self.newest_roll = self.rolls.first
        page.goto(url)

    def _record_console_error(self, message):
        # Tests cause error responses and lost connections, which the browser also logs.
        if message.type == "error" and not re.match("Failed to load|WebSocket connection", message.text):
            self.errors.append(message.text)

    def select_tab(self, name):
        self.page.get_by_role("navigation").get_by_role("button", name=name).click()

    def get_card(self, name):
        return self.session_panel.get_by_role("article", name=name, exact=True)

    def get_group(self, name):
        return self.dialog.get_by_role("group", name=name, exact=True)

    def select_menu_item(self, name):
        self.dialog.get_by_role("button").filter(has=self.page.get_by_text(name, exact=True)).click()

    def open_menu_item(self, name):
        click_button(self.page, "Menu")
        self.select_menu_item(name)

    def open_gm_tool(self, name):
        click_button(self.session_panel, "GM tools")
        self.select_menu_item(name)

    def fill_dialog(self, **values):
        for label, value in values.items():
            get_field(self.dialog, label.replace("_", " ")).fill(str(value))

    def submit_dialog(self, button_name):
        """Submit the open dialog's form and wait until every dialog has closed."""
        click_button(self.dialog, button_name)
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def roll(self, notation, label="", visibility="Everyone"):
        get_field(self.roll_panel, "Dice notation").fill(notation)
        get_field(self.roll_panel, "What the roll is for").fill(label)
        get_field(self.roll_panel, "Who sees it").select_option(label=visibility)
        click_button(self.roll_panel, "Roll")

    def enter_dice(self, sides, *faces):
        draw = self.page.get_by_role("dialog", name=f"Roll {len(faces)}d{sides}")
        for face in faces:
            click_button(draw, str(face))
        click_button(draw, "Use these dice")

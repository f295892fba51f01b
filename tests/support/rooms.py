"""A room and its members, driven through the public API."""

import json
import secrets
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

TASK = {"type": "legion.task", "attribute": 5, "skills": [3]}


def generate_key():
    return secrets.token_hex(16)


def expect_ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def expect_problem(response, status, code):
    assert (response.status_code, response.json().get("code")) == (status, code), response.text
    return response.json()


class MemberClient:
    """One member of a room."""

    def __init__(self, http, room_id, membership):
        self.http, self.room_id = http, room_id
        self.token, self.member = membership["token"], membership["member"]
        self.id = self.member["id"]
        self.invite = membership.get("invite")

    @classmethod
    def create_room(cls, http, **settings):
        """The GM of a new room."""
        created = expect_ok(http.post("/v1/rooms", json={"name": "The Crooked Stair"} | settings), 201)
        return cls(http, created["id"], created)

    def add_member(self, name, **fields):
        body = {"name": name, "invite": self.invite} | fields
        return self.with_membership(
            expect_ok(self.http.post(f"/v1/rooms/{self.room_id}/members", json=body), 201)
        )

    def with_membership(self, membership):
        return MemberClient(self.http, self.room_id, membership)

    def with_http_client(self, http):
        """The same member at another replica."""
        return MemberClient(
            http, self.room_id, {"token": self.token, "member": self.member, "invite": self.invite}
        )

    def call(self, method, path="", body=None, *, key=None, headers=None, **params):
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        if key:
            headers["Idempotency-Key"] = key
        url = f"/v1/rooms/{self.room_id}{path}"
        return self.http.request(method, url, json=body, headers=headers, params=params)

    def get_room(self):
        return expect_ok(self.call("GET"))

    def roll(self, check=TASK, key=None, **fields):
        return expect_ok(self.call("POST", "/rolls", {"check": check} | fields, key=key), 201)

    def put_sheet(self, character_id, **fields):
        """Add a Legion character."""
        sheet = {"game": "legion", "name": character_id.title(), "attributes": {"strength": 4}} | fields
        return expect_ok(self.call("PUT", f"/session/characters/{character_id}", sheet), 201)

    def get_page(self, **params):
        return expect_ok(self.call("GET", "/events", **params))

    def get_log(self):
        page = self.get_page(limit=1000)
        events = page["events"]
        while page["more"]:
            page = self.get_page(limit=1000, after=page["cursor"])
            events += page["events"]
        return events

    @property
    def socket_url(self):
        return (
            f"{str(self.http.base_url).replace('http', 'ws', 1).rstrip('/')}/v1/rooms/{self.room_id}/socket"
        )

    @contextmanager
    def open_socket(self, **hello):
        """An open socket that has said hello."""
        with connect(self.socket_url, max_size=None, max_queue=None, proxy=None) as connection:
            socket = SocketClient(connection)
            socket.send({"type": "hello", "token": self.token} | hello)
            yield socket

    @contextmanager
    def subscribe(self, **hello):
        """A socket that has been welcomed."""
        with self.open_socket(**hello) as socket:
            socket.welcome = socket.receive_frame("welcome")
            yield socket


class SocketClient:
    def __init__(self, connection):
        self.connection = connection
        self.raw = []
        self._frames = []
        self._events = []

    def send(self, frame):
        self.connection.send(json.dumps(frame))

    def receive_frame(self, *frame_types):
        """The oldest unread frame of one of these frame_types."""
        while not (frame := next((unread for unread in self._frames if unread["type"] in frame_types), None)):
            self._read_frame()
        self._frames.remove(frame)
        return frame

    def receive_events(self, count):
        """The next events, each with its frame's `replayed`."""
        while len(self._events) < count:
            frame = self.receive_frame("events")
            self._events += [(event, frame["replayed"]) for event in frame["events"]]
        events, self._events = self._events[:count], self._events[count:]
        return events

    def receive_event(self):
        return self.receive_events(1)[0][0]

    def send_command(self, kind, key=None, **body):
        """The reply or the error."""
        self.send({"type": kind, "id": key or generate_key(), **body})
        return self.receive_frame("reply", "error")

    def discard_frames(self):
        self.raw.clear()
        self._frames.clear()

    def wait_for_close_code(self):
        with pytest.raises(ConnectionClosed) as closed:
            self.receive_frame()
        return closed.value.rcvd.code

    def _read_frame(self):
        self.raw.append(self.connection.recv(30))
        frame = json.loads(self.raw[-1])
        if frame["type"] == "ping":
            self.send({"type": "pong"})
        self._frames.append(frame)

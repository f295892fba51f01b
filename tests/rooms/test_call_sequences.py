"""Seeded random sequences of messages, roll requests, rerolls, lists of checks and saved rolls."""

import json
import random
import re
from collections import Counter

import pytest

from dicehall.api.models import get_api_models
from dicehall.validation.validator import RequestValidator
from tests.support.exports import REGISTRY, fetch_export, reveal_seed, verify_in_both
from tests.support.rooms import MemberClient, expect_ok, generate_key
from tests.support.session import apply_events

pytestmark = pytest.mark.slow

ROOM, EVENT = (RequestValidator(getattr(get_api_models(REGISTRY), name)) for name in ("room", "event"))
STEP_COUNT = 150
RANDOM_VALUES = re.compile(
    r'"(at|cursor|commitment|salt|content_sha256|request_id|room_id|checksum)": "[^"]*"|\b[a-z2-7]{16}\b'
)


class CallSequence:
    """Only the GM and Ben may learn the number `secret`. Nothing that Ana receives may depend on it."""

    def __init__(self, http, seed, secret, die):
        self.random, self.secret, self.die = random.Random(seed), secret, die
        self.gm = MemberClient.create_room(http)
        self.ana, self.ben = self.gm.add_member("Ana"), self.gm.add_member("Ben")
        self.members = [self.gm, self.ana, self.ben]
        self.ana.put_sheet("kit")
        self.gm.put_sheet("ogre", visibility="name_only")
        self.gm.put_sheet("lurker", visibility="hidden")
        self.events, self.success_counts = self.gm.get_log(), Counter()

    def choose_seq(self, event_type):
        """Usually a recent event of `event_type`, and sometimes any event."""
        seqs = [event["seq"] for event in self.events if event["type"] == event_type][-3:]
        return self.random.choice([*seqs, *seqs, self.random.choice(self.events)["seq"]])

    def build_calls(self, member):
        choose, secret, gm, ana, ben = self.random.choice, self.secret, self.gm, self.ana, self.ben
        check = {
            "type": "dice.roll",
            "expression": f"2{self.die}! + 1{self.die}" if self.die != "d1" else "3d1",
        }
        secret_check = check | {"expression": f"{check['expression']} + @strength >= {secret}"}
        hiding = choose([{"secret": True}, {"visibility": "blind"}, {"secret": True, "visibility": "gm"}])
        options = {"visibility": choose(["public", "gm", "blind", "self"]), "metadata": {"step": "1"}}
        private = {
            "label": str(secret),
            "metadata": {"note": str(secret)},
            "visibility": choose(["gm", "self"]),
        }
        character = choose([{}, {"character": "kit"}, {"character": "kit"}, {"character": "lurker"}])
        contest = {
            "type": "table.roll-initiative",
            "characters": ["kit", "ogre"],
            "expression": f"1{self.die}",
        }
        answer = {"answers": self.choose_seq("roll_request")}
        name, new_name = choose("AB"), choose("AB")
        return {
            "message": (member, "POST", "/messages", {"text": "Hello"} | character),
            "whisper": (choose([gm, ben]), "POST", "/messages", {"text": str(secret), "to": [ben.id]}),
            "remove": (member, "DELETE", f"/messages/{self.choose_seq('message')}"),
            "request": (gm, "POST", "/roll-requests", {"check": check, "to": [ana.id, ben.id]}),
            "secret request": (
                gm,
                "POST",
                "/roll-requests",
                {"check": secret_check, "to": [ana.id]} | hiding,
            ),
            "private request": (
                gm,
                "POST",
                "/roll-requests",
                {"check": secret_check, "to": [ben.id], "visibility": "gm"},
            ),
            "contest": (ana, "POST", "/roll-requests", {"action": contest}),
            "answer": (member, "POST", "/rolls", answer | character),
            "own answer": (ana, "POST", "/rolls", answer | character),
            "odds": (ana, "POST", "/rolls/odds", answer | character),
            "cancel": (member, "DELETE", f"/roll-requests/{answer['answers']}"),
            "checks": (member, "POST", "/rolls", {"checks": [check, check]} | options),
            "private roll": (ben, "POST", "/rolls", {"check": check} | private),
            "reroll": (member, "POST", "/rerolls", {"seq": self.choose_seq("roll"), "dice_indexes": [0, 2]}),
            "grant": (member, "POST", "/reroll-grants", {"seq": self.choose_seq("roll")}),
            "reveal": (ana, "POST", "/reveals", {"seq": self.choose_seq("roll")}),
            "save": (ben, "PUT", f"/saved-rolls/mine/{name}", {"check": secret_check}),
            "rename": (ben, "PATCH", f"/saved-rolls/mine/{name}", {"name": new_name}),
        }

    def run_step(self):
        """Make one call, and retry it if it succeeds. Return the caller and the reply."""
        calls = self.build_calls(self.random.choice(self.members))
        # Some calls are rarely allowed, so those that have not succeeded are tried more often.
        [name] = self.random.choices(list(calls), [1 if self.success_counts[name] else 4 for name in calls])
        (member, *arguments), key = calls[name], generate_key()
        reply = member.call(*arguments, key=key)
        assert reply.status_code < 500, reply.text
        self.success_counts[name] += reply.is_success
        if reply.is_success:
            assert member.call(*arguments, key=key).json() == reply.json()
        self.events += self.gm.get_page(after=self.events[-1]["cursor"])["events"]
        return member, reply


def normalize_value(value):
    return RANDOM_VALUES.sub("", json.dumps(value))


def test_random_calls_keep_each_replica_equal_to_the_room_and_each_export_verifiable(http):
    sequence = CallSequence(http, seed=1, secret=12, die="d4")
    replicas = {member: member.get_room() for member in sequence.members}
    for _ in range(STEP_COUNT * 2):
        _, reply = sequence.run_step()
        is_logged = "seq" in reply.json() or reply.json().get("code") == "answer-failed"
        for member, replica in replicas.items():
            events = member.get_page(after=replica["cursor"])["events"]
            assert len(events) == is_logged
            if events:
                EVENT.validate_python(events[0])
                replicas[member] = apply_events(replica, events)
                assert ROOM.validate_python(replicas[member])
                assert replicas[member] == member.get_room()
    assert (+sequence.success_counts).keys() == sequence.build_calls(sequence.gm).keys()
    reveal_seed(sequence.gm)
    verify_in_both(*map(fetch_export, sequence.members))


@pytest.mark.parametrize("seed", [1, 2])
def test_rooms_that_differ_only_in_secrets_give_a_player_the_same_replies(start, seed):
    http = start().http
    transcripts = []
    for secret in (111_111, 999_999):
        sequence = CallSequence(http, seed, secret, die="d1")
        steps = (sequence.run_step() for _ in range(STEP_COUNT))
        replies = [reply.json() for member, reply in steps if member is sequence.ana]
        reads = [fetch_export(sequence.ana), expect_ok(sequence.ana.call("GET", "/statistics"))]
        transcripts.append(list(map(normalize_value, replies + reads)))
        assert str(secret) in json.dumps(sequence.events)
    assert transcripts[0] == transcripts[1]

"""Verifies an export offline, as docs/fairness.md specifies: its order, seeds, digests and events."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from dicehall.errors import ProblemError
from dicehall.fairness.derivation import ExportChecksum, LogHash, compute_commitment, omit_message_content
from dicehall.fairness.event_views import is_same_json, verify_views_agree
from dicehall.fairness.link_verifier import LinkVerifier
from dicehall.fairness.message_verifier import MessageVerifier
from dicehall.fairness.report import VerificationError, VerificationReport, require_condition
from dicehall.fairness.roll_verifier import RollVerifier
from dicehall.fairness.sheet_verifier import SheetVerifier
from dicehall.fairness.state_verifier import StateVerifier
from dicehall.fairness.table_verifier import TableVerifier
from dicehall.registry import GameRegistry
from dicehall_schemas.base import Json
from dicehall_schemas.events import EXPORT_FORMAT, EXPORT_VERSION

_MALFORMED_ERRORS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
_INITIAL_DIGEST: Json = {"through_seq": 0, "sha256": ""}


def verify_export(export: Any, registry: GameRegistry) -> VerificationReport:
    """Return what `export` proves. Raise the problem `mismatch` at its first inconsistency."""
    verifier = Verifier(export, registry)
    for _ in verifier.verify_events():
        pass
    return verifier.report


class Verifier:
    report: VerificationReport
    """Set once `verify_events` is exhausted."""

    def __init__(self, export: Any, registry: GameRegistry) -> None:
        if not isinstance(export, dict) or export.get("format") != EXPORT_FORMAT:
            raise ProblemError("not-an-export", "This is not the export of a Dicehall room.")
        if (version := export.get("version")) not in range(1, EXPORT_VERSION + 1) or version is True:
            detail = (
                f"The export's `version` is not from 1 to {EXPORT_VERSION}. Upgrade Dicehall to verify it."
            )
            raise ProblemError("newer-export", detail)
        try:
            self.events: list[Json] = list(export["events"])
            self._first_seq = 1 if export["complete"] else int(self.events[0]["seq"])
            self._seeds: dict[int, Json] = dict(enumerate(export["seeds"], 1))
            self._spectator_views: dict[int, Json] = {
                view["seq"]: view for view in export["spectator_events"]
            }
        except _MALFORMED_ERRORS:
            detail = "The export needs `events`, `spectator_events`, `seeds` and `complete`."
            raise ProblemError("not-an-export", detail) from None
        self._export, self._registry = export, registry
        self._tables = TableVerifier(is_complete=self._first_seq == 1)
        self._links = LinkVerifier()
        self._rolls = RollVerifier(self._seeds, self._links, registry)
        self._messages = MessageVerifier(self.events)
        self._current_seed: Json = {}
        self._seed_numbers: dict[int, int] = {}
        self._digested_seqs: set[int] = set()
        self._last_digest: str | None = None
        self._seq: int | None = None
        # An event of any other type gets the common checks: order, views, `changes` and the digest.
        self._handlers: dict[str, Callable[[Json], None]] = {
            "seed": self._verify_seed_event,
            "reveal": self._verify_reveal_event,
            "roll": self._verify_roll_event,
            "action": self._verify_roll_event,
            "message": self._verify_message_event,
            "random_table": lambda event: self._tables.record_commitments(
                self._get_spectator_view(event["seq"])
            ),
            "roll_request": self._links.add_request_event,
            "reroll_grant": self._links.add_grant_event,
        }

    def verify_events(self) -> Iterator[int]:
        """Yield the `seq` of each event that passes. Raise the problem `mismatch` at the first failure."""
        try:
            yield from self._verify_log()
        except (VerificationError, *_MALFORMED_ERRORS) as error:
            reason = error if isinstance(error, VerificationError) else "it is malformed"
            if self._seq is None:
                raise ProblemError("mismatch", f"The export fails: {reason}.") from None
            raise ProblemError("mismatch", f"Event {self._seq} fails: {reason}.", seq=self._seq) from None

    def _verify_log(self) -> Iterator[int]:
        room = self._export["room"]
        require_condition(self.events, "it has no events")
        state = StateVerifier(room, self.events, self._registry)
        sheets = SheetVerifier(state, self._registry)
        for seq, event in enumerate(self.events, self._first_seq):
            self._seq = seq
            self._verify_event(event, seq)
            if rule_status := sheets.apply_event(event, self._get_spectator_view(seq)):
                self._rolls.record_rule_status(seq, rule_status)
            yield seq

        self._seq = self._first_seq + len(self.events)
        require_condition(int(room["cursor"].partition("-")[0]) < self._seq, "it is missing")
        self._seq = None
        self._verify_lists()
        unchecked_room_paths = state.verify_snapshot(self.events[-1]["cursor"])
        if has_checksum := self._export["version"] > 1:
            self._verify_checksum()

        private_seqs = {
            seq for seq, view in self._spectator_views.items() if not is_same_json(view, self._get_event(seq))
        }
        last_digest_seq = self._get_digest(len(self._seeds))["through_seq"]
        self.report = VerificationReport(
            first_seq=self._first_seq,
            event_count=len(self.events),
            covered_count=len(self._digested_seqs - private_seqs),
            private_count=len(private_seqs),
            last_digest=self._last_digest,
            has_checksum=has_checksum,
            rolls=self._rolls.count_statuses(self._digested_seqs, last_digest_seq),
            rule_statuses=Counter(self._rolls.rule_statuses.values()),
            sheet_statuses=sheets.statuses,
            unchecked_room_paths=unchecked_room_paths,
        )

    def _verify_event(self, event: Json, seq: int) -> None:
        is_in_order = is_same_json(event["seq"], seq) and event["cursor"].startswith(f"{seq}-")
        require_condition(seq > 0 and is_in_order, "it is missing or out of order")
        if seq == self._first_seq:
            self._set_current_seed(self._find_first_seed())
        if seq in self._spectator_views:
            verify_views_agree(event, self._spectator_views[seq])
        self._seed_numbers[seq] = self._current_seed["number"]
        if handler := self._handlers.get(event["type"]):
            handler(event)

    def _verify_roll_event(self, event: Json) -> None:
        self._tables.verify_rows(event)
        self._rolls.verify_roll(event, self._current_seed["number"], self._get_spectator_view(event["seq"]))

    def _verify_message_event(self, event: Json) -> None:
        self._messages.verify_message(event)
        self._messages.verify_message(self._get_spectator_view(event["seq"]))

    def _verify_reveal_event(self, event: Json) -> None:
        revealed = event["event"]
        seq = revealed["seq"]
        require_condition(0 < seq < event["seq"], "it reveals an event that is not earlier")
        self._tables.verify_rows(revealed)
        if seq < self._first_seq:
            # The seed of a trimmed event is known only to be no later than the first in the export.
            latest = self._seed_numbers[self._first_seq]
            self._rolls.verify_roll(revealed, min(revealed.get("proof", {}).get("seed", 1), latest), None)
            return
        original = self._get_event(seq)
        verify_views_agree(*((revealed, original) if original.get("hidden") else (original, revealed)))
        self._rolls.verify_roll(revealed, self._seed_numbers[seq], self._get_spectator_view(seq))

    def _verify_seed_event(self, event: Json) -> None:
        number = self._current_seed["number"]
        require_condition(
            is_same_json(event["revealed"], self._seeds.get(number)),
            f"it does not reveal seed {number} as `seeds` lists it",
        )
        require_condition(event["seed"]["number"] == number + 1, f"it does not commit to seed {number + 1}")
        digest, previous = self._get_digest(number), self._get_digest(number - 1)
        first, last = digest["from_seq"], digest["through_seq"]
        require_condition(
            previous["through_seq"] < first <= last < event["seq"], "its digest has an impossible range"
        )
        require_condition(
            first <= max(previous["through_seq"] + 1, self._first_seq), "its digest omits events"
        )
        if first >= self._first_seq:
            log_hash = LogHash(previous["sha256"])
            for seq in range(first, last + 1):
                log_hash.add_event(omit_message_content(self._get_spectator_view(seq)))
            require_condition(
                log_hash.hexdigest() == digest["sha256"], f"events {first} to {last} do not match its digest"
            )
            self._digested_seqs.update(range(first, last + 1))
            self._last_digest = digest["sha256"]
        self._set_current_seed(event["seed"])

    def _verify_lists(self) -> None:
        """Verify `complete`, and the entries of `seeds` and `spectator_events` that no event matches."""
        require_condition(self._export["complete"] is (self._first_seq == 1), "`complete` is wrong")
        seed = self._export["room"]["seed"]
        require_condition(
            is_same_json(seed, self._current_seed), "`room.seed` is not the last seed in the log"
        )
        require_condition(
            len(self._seeds) == seed["number"] - 1, "`seeds` does not end just before `room.seed`"
        )
        for number, revealed in self._seeds.items():
            self._verify_secret(number, revealed["commitment"])
        require_condition(
            len(self._spectator_views) == len(self._export["spectator_events"])
            and self._spectator_views.keys() <= self._seed_numbers.keys(),
            "`spectator_events` has a repeated or unknown `seq`",
        )

    def _verify_checksum(self) -> None:
        checksum = ExportChecksum()
        checksum.add_events(self.events, self._spectator_views.values())
        require_condition(
            checksum.hexdigest(self._export) == self._export.get("checksum"),
            "its `checksum` does not match, so the file was changed after it was exported",
        )

    def _find_first_seed(self) -> Json:
        seed: Json
        if self._first_seq == 1:
            seed = self.events[0]["seed"]
            require_condition(seed["number"] == 1, "it does not commit to seed 1")
        else:
            reveals = (event["revealed"] for event in self.events if event["type"] == "seed")
            seed = next(reveals, self._export["room"]["seed"])
        return {"number": int(seed["number"]), "commitment": seed["commitment"]}

    def _set_current_seed(self, seed: Json) -> None:
        self._current_seed = seed
        if seed["number"] in self._seeds:
            self._verify_secret(seed["number"], seed["commitment"])

    def _verify_secret(self, number: int, commitment: str) -> None:
        seed = self._seeds[number]
        # `bytes.fromhex` accepts several forms of one secret, and each would give other dice.
        is_canonical = len(seed["secret"]) == 64 and bytes.fromhex(seed["secret"]).hex() == seed["secret"]
        require_condition(
            is_canonical
            and seed["number"] == number
            and compute_commitment(seed["secret"]) == seed["commitment"] == commitment,
            f"the secret of seed {number} does not match its commitment",
        )

    def _get_digest(self, seed_number: int) -> Json:
        return self._seeds[seed_number]["log"] if seed_number else _INITIAL_DIGEST

    def _get_event(self, seq: int) -> Json:
        return self.events[seq - self._first_seq]

    def _get_spectator_view(self, seq: int) -> Json:
        return self._spectator_views.get(seq) or self._get_event(seq)

"""The outcomes of a verification: a report of what an export proves, or an error."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, IntEnum, auto


class VerificationError(Exception):
    """The export contradicts itself, its seeds or the rules."""


def require_condition(condition: object, reason: str) -> None:
    if not condition:
        raise VerificationError(reason)


class ProofStatus(Enum):
    """How much of a roll, or of an action that rolls, the export proves, from most to least."""

    PROVEN = auto()
    EARLIER_RULES = auto()
    TEXT_UNCHECKED = auto()
    RULES_UNCHECKED = auto()
    SERVER_KEY = auto()
    SALTED = auto()
    UNCOVERED = auto()
    AWAITING_REVEAL = auto()
    SUPPLIED = auto()
    HIDDEN = auto()


class RuleStatus(IntEnum):
    """How much of a logged result the installed rules reproduce, from least to most."""

    NOT_REPRODUCED = auto()
    EXCEPT_TEXT = auto()
    EARLIER_RULES = auto()
    """The logged version reproduces it, but the current version gives other numbers."""
    REPRODUCED = auto()


class SheetStatus(Enum):
    """How an action or a character roll compares with the sheets at that time."""

    MATCHED = auto()
    OVERRIDDEN = auto()
    """A roll has a variable that its character's sheet does not give."""
    UNCHECKED = auto()


@dataclass(frozen=True, kw_only=True)
class VerificationReport:
    first_seq: int
    event_count: int
    covered_count: int
    """The events that a verified digest covers exactly as the export shows them."""
    private_count: int
    """The events that differ from the spectator's view. No digest covers the difference."""
    last_digest: str | None
    """The last digest that was verified. It is chained to all earlier ones."""
    has_checksum: bool
    rolls: Counter[ProofStatus]
    rule_statuses: Counter[RuleStatus]
    """One for each event that shows a result."""
    sheet_statuses: Counter[SheetStatus]
    """One for each action that shows a result, and each character roll that shows variables."""
    unchecked_room_paths: list[str]
    """JSON Pointers to the parts of the `room` snapshot that the log does not determine."""

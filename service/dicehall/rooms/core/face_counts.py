"""How often each face came up, for each roller and audience. Each seed rotation stores a checkpoint.

An audience holds the difference from its parent in the tree of views/audiences.py, so a viewer's counts are
the sum over the audiences that include them, whichever role they have by then.
"""

from itertools import batched
from typing import TypedDict

from dicehall.fairness.event_views import get_new_dice
from dicehall.rooms.core.event_log import get_entry, yield_to_event_loop
from dicehall.rooms.core.transaction import Transaction
from dicehall.rooms.views.audiences import EVERYONE, ON_REVEAL, get_inherited_value
from dicehall.rooms.views.event_views import StoredEvent
from dicehall.store.protocol import Store
from dicehall_schemas.base import Json
from dicehall_schemas.statistics import MAX_COUNTED_SIDES

# The group holds the checkpoint's position, and one RollerRecord under each roller's member id.
STATISTICS = "statistics"
POSITION_KEY = (STATISTICS, "position")
_ROLLERS_PER_READ = 8


class FaceCounts(TypedDict):
    rolls: int
    faces: dict[str, list[int]]
    """By the number of sides: the count of each face, from face 1."""


class RollerRecord(TypedDict):
    member: Json
    audiences: dict[str, FaceCounts]


class FaceCounter:
    """Extends the stored checkpoint by the events that are added to it."""

    def __init__(self, store: Store, room_id: str, position: Json | None) -> None:
        self.through_seq: int = position["through_seq"] if position else 0
        self.rollers: dict[str, RollerRecord] = {}
        """Only the counts since the checkpoint."""
        self._store = store
        self._room_id = room_id
        self._revealed_seqs: set[int] = set(position["revealed_seqs"] if position else ())

    async def add_event(self, event: StoredEvent) -> None:
        if event.entry.seq <= self.through_seq:
            return
        self.through_seq = event.entry.seq
        public = event.get_view(0)
        if public["type"] == "reveal":
            await self._add_reveal(public["event"])
        elif "visibility" in public:
            self._count_dice(public["member"], _get_dice_by_audience(event, public))

    async def write_checkpoint(self, transaction: Transaction) -> None:
        for member_ids in batched(self.rollers, _ROLLERS_PER_READ, strict=False):
            records = await transaction.read_records([(STATISTICS, member_id) for member_id in member_ids])
            for key, stored in records.items():
                roller = self.rollers[key[1]]
                for audience, counts in stored["audiences"].items() if stored else ():
                    add_counts(roller["audiences"].setdefault(audience, create_counts()), counts)
                transaction.put_record(key, dict(roller))
            await yield_to_event_loop(transaction.store)
        position = {"through_seq": self.through_seq, "revealed_seqs": list(self._revealed_seqs)}
        transaction.put_record(POSITION_KEY, position)

    async def _add_reveal(self, revealed: Json) -> None:
        """Count a revealed roll once, and only for the audiences that saw none of its dice."""
        if revealed["seq"] in self._revealed_seqs or not (dice := _get_dice(revealed)):
            return
        self._revealed_seqs.add(revealed["seq"])
        if original := await get_entry(self._store, self._room_id, revealed["seq"]):
            event = StoredEvent(original)
            seen = _get_dice_by_audience(event, event.get_view(0))
            self._count_dice(
                revealed["member"], {audience: [] if seen[audience] else dice for audience in seen}
            )

    def _count_dice(self, member: Json, dice_by_audience: dict[str, list[Json]]) -> None:
        roller = self.rollers.setdefault(member["id"], {"member": member, "audiences": {}})
        roller["member"] = member
        for audience, dice in dice_by_audience.items():
            inherited = [] if audience == EVERYONE else get_inherited_value(dice_by_audience, audience)
            if dice != inherited:
                if (counts := roller["audiences"].get(audience)) is None:
                    counts = roller["audiences"][audience] = create_counts()
                _add_dice(counts, dice, 1)
                _add_dice(counts, inherited, -1)


def create_counts() -> FaceCounts:
    return {"rolls": 0, "faces": {}}


def add_counts(total: FaceCounts, counts: FaceCounts) -> None:
    total["rolls"] += counts["rolls"]
    for sides, faces in counts["faces"].items():
        previous = total["faces"].get(sides)
        total["faces"][sides] = list(map(sum, zip(previous, faces, strict=True))) if previous else faces


def _add_dice(counts: FaceCounts, dice: list[Json], step: int) -> None:
    counts["rolls"] += step if dice else 0
    for die in dice:
        if (faces := counts["faces"].get(sides := str(die["sides"]))) is None:
            faces = counts["faces"][sides] = [0] * die["sides"]
        faces[die["face"] - 1] += step


def _get_dice_by_audience(event: StoredEvent, public_view: Json) -> dict[str, list[Json]]:
    if event.is_same_for_all:
        return {EVERYONE: _get_dice(public_view)}
    indexes = {audience: index for audience, index in event.view_indexes.items() if audience != ON_REVEAL}
    dice_by_view = {index: _get_dice(event.get_view(index)) for index in set(indexes.values())}
    return {audience: dice_by_view[index] for audience, index in indexes.items()}


def _get_dice(event: Json) -> list[Json]:
    """Return the visible dice that the service drew for `event`. A reroll's kept dice are already counted."""
    is_supplied = (
        "dice" in event["request"] if "request" in event else event.get("result", {}).get("supplied")
    )
    return [] if is_supplied else [die for die in get_new_dice(event) if die["sides"] <= MAX_COUNTED_SIDES]

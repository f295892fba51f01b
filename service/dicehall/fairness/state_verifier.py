"""Replays the `changes` of an export, and compares the result with its `room` snapshot."""

from typing import NamedTuple, Self

from dicehall.fairness.report import VerificationError, require_condition
from dicehall.fairness.room_replica import PartialNode, RoomReplica
from dicehall.registry import GameRegistry
from dicehall_schemas.base import Json
from dicehall_schemas.events import MemberChange
from dicehall_schemas.rooms import Role


class ExportViewer(NamedTuple):
    id: str
    is_gm: bool

    @classmethod
    def from_member(cls, member: Json) -> Self:
        return cls(member["id"], member["role"] == Role.GM)


class StateVerifier:
    """Keeps two replicas: the spectator's, which the digests cover, and the exporting member's."""

    def __init__(self, snapshot: Json, events: list[Json], registry: GameRegistry) -> None:
        self._snapshot, self._registry = snapshot, registry
        member = next((member for member in snapshot["members"] if member["id"] == snapshot["me"]), None)
        if member is None:
            raise VerificationError("`room.me` is not in `room.members`")
        self._exporter = ExportViewer.from_member(member)
        self._spectator_room = self._create_replica(events[0], is_gm=False)
        self.is_complete: bool = events[0]["seq"] == 1
        # No `changes` add or remove what a member starts or stops seeing when their access changes.
        self.has_member_room = not any(_changes_access(event, member["id"]) for event in events)
        self.viewer, self.room = ExportViewer("", is_gm=False), self._spectator_room
        """The fullest replica that is consistent, and whose view it is."""
        if self.has_member_room:
            self.viewer, self.room = (
                self._exporter,
                self._create_replica(events[0], is_gm=self._exporter.is_gm),
            )

    def apply_event(self, event: Json, spectator_view: Json) -> None:
        self._spectator_room.apply_changes(spectator_view["changes"])
        if self.has_member_room:
            self.room.apply_changes(event["changes"])

    def verify_snapshot(self, cursor: str) -> list[str]:
        """Compare the snapshot with the replicas. Return the pointers to what the log does not determine."""
        require_condition(self._snapshot["cursor"] == cursor, "`room.cursor` is not that of the last event")
        snapshot = {name: value for name, value in self._snapshot.items() if name not in ("cursor", "me")}
        if self._exporter.is_gm:
            # A spectator's shared state is redacted, so it need not be a subset of a GM's.
            for name in snapshot["session"].keys() - {"characters"}:
                self._spectator_room.forget_value("session", name)
        unchecked_paths = self._spectator_room.compare_snapshot(snapshot, allow_extra_keys=True)
        if self.has_member_room:
            return self.room.compare_snapshot(snapshot, allow_extra_keys=False)
        return unchecked_paths

    def _create_replica(self, first_event: Json, *, is_gm: bool) -> RoomReplica:
        if first_event["seq"] > 1:
            return RoomReplica(PartialNode())
        session = PartialNode(characters={})
        session.update(
            {group: {} for group in self._registry.entity_types if group in self._snapshot["session"]}
        )
        for name, shared_state in self._registry.shared_states.items():
            # The release that wrote the export may lack a shared state, or one of its fields.
            if exported := self._snapshot["session"].get(name):
                defaults = shared_state.project_state(None, to_gm=is_gm)
                session[name] = PartialNode({key: defaults[key] for key in defaults if key in exported})
        room = PartialNode(session=session, saved_rolls={"mine": {}, "room": {}})
        if "room_id" in first_event or "roll_requests" in self._snapshot:
            room["roll_requests"] = {}
        if "room_id" in first_event:
            room["id"] = first_event["room_id"]
        return RoomReplica(room)


def _changes_access(event: Json, member_id: str) -> bool:
    if event["type"] != "member" or event["subject"]["id"] != member_id:
        return False
    is_rename = all(change["path"].endswith("/name") for change in event["changes"])
    return event["change"] == MemberChange.TOKEN_REISSUED or (
        event["change"] == MemberChange.UPDATED and not is_rename
    )

"""Describes each event in one line of plain text, from a member's view of it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from dicehall.engine.formatting import format_identifier
from dicehall_schemas.base import Json

_MAX_LISTED_EDITS = 12
_SERVICE_NAME = "Dicehall"
_HIDDEN_TEXTS = {
    "roll": "made a hidden roll",
    "action": "took a hidden action",
    "message": "sent a whisper",
    "roll_request": "made a hidden roll request",
}
_MEMBER_CHANGES = {
    "joined": "joined",
    "removed": "is no longer a member",
    "device_added": "has a new device",
    "device_removed": "removed a device",
    "token_reissued": "has a new token",
    "token_activated": "used a new token",
    "saved_rolls": "changed their saved rolls",
}
_ROOM_CHANGES = {
    "created": "created the room",
    "updated": "changed the room's settings",
    "invite_replaced": "replaced the invite",
    "saved_rolls": "changed the room's saved rolls",
    "log_trimmed": "deleted the oldest events",
}


class TranscriptLine(NamedTuple):
    """Any string may hold users' text, and `text` may have line breaks."""

    seq: int
    at: str
    type: str
    member: str
    character: str
    visibility: str
    label: str
    text: str
    outcome: str
    total: int | None

    @property
    def is_quotation(self) -> bool:
        return self.type == "message" and self.visibility not in ("hidden", "removed")


class EventDescriber:
    """Takes events in log order, so that it can name members and characters that were removed later."""

    def __init__(self, room: Json) -> None:
        self._member_names = {member["id"]: member["name"] for member in room["members"]}
        self._character_names = {key: sheet["name"] for key, sheet in room["session"]["characters"].items()}
        self._formatters: dict[str, Callable[[Json], str]] = {
            "roll": _format_roll,
            "action": _format_roll,
            "roll_request": self._format_roll_request,
            "reroll_grant": lambda event: f"allowed another reroll of #{event['roll_seq']}",
            "message": lambda event: event.get("text", "sent a message that a GM removed"),
            "message_removal": lambda event: f"removed message #{event['message_seq']}",
            "reveal": lambda event: f"revealed #{event['event']['seq']}: {_format_roll(event['event'])}",
            "undo": lambda event: f"undid #{event['undone']}",
            "character": lambda event: f"{event['change']} the sheet{_format_edits(event)}",
            "member": _format_member_change,
            "room": lambda event: (
                _ROOM_CHANGES.get(event["change"], "changed the room") + _format_edits(event)
            ),
            "seed": lambda event: f"revealed dice seed {event['revealed']['number']}",
            "definition": lambda event: f"{event['change']} the definition {event['name']}",
            "random_table": lambda event: (
                f"{event['change']} the random table {event.get('name', '(hidden)')}"
            ),
        }

    def describe_event(self, event: Json) -> TranscriptLine:
        event_type = event["type"]
        if event_type == "member":
            self._member_names[event["subject"]["id"]] = event["subject"]["name"]
        elif event_type == "character" and "name" in event:
            self._character_names[event["character"]] = event["name"]
        if event.get("hidden"):
            text = _HIDDEN_TEXTS.get(event_type, "made a hidden change")
        elif formatter := self._formatters.get(event_type):
            text = formatter(event)
        else:
            text = f"logged an event of type {format_identifier(event_type)}"
        result = event.get("result") or event.get("outcome") or {}
        return TranscriptLine(
            seq=event["seq"],
            at=event["at"],
            type=event_type,
            member=event["member"]["name"] if event["member"] else _SERVICE_NAME,
            character=event.get("character_name")
            or _join_names(list_character_ids(event), self._character_names),
            visibility=self._format_visibility(event),
            label=event.get("label") or "",
            text=text,
            outcome=result.get("outcome", ""),
            total=result.get("total", result.get("values", {}).get("total") if "flags" in result else None),
        )

    def _format_visibility(self, event: Json) -> str:
        if event["type"] == "message":
            if "text" not in event:
                return "hidden" if event.get("hidden") else "removed"
            if "to" in event:
                return f"whisper to {_join_names(event['to'], self._member_names)}"
        visibility: str = event.get("visibility", "public")
        return "" if visibility == "public" else visibility

    def _format_roll_request(self, event: Json) -> str:
        if request := event.get("roll_request"):
            subject = request.get("label") or format_identifier(request["roll_type"].rpartition(".")[2])
            return f"asked {_join_names(request['to'], self._member_names)} for a roll: {subject}"
        verb = "cancelled" if event["change"] == "cancelled" else "failed to answer"
        return f"{verb} roll request #{event['request_seq']}"


def list_character_ids(event: Json) -> list[str]:
    """Return the characters that this view of an event names."""
    if event["type"] == "reveal":
        return list_character_ids(event["event"])
    if character_id := event.get("character"):
        return [character_id]
    return list(event.get("result", {}).get("characters", ())) if event["type"] == "action" else []


def _join_names(ids: Iterable[str], names: dict[str, str]) -> str:
    return ", ".join([names.get(key, key) for key in ids])


def _format_roll(event: Json) -> str:
    if not (result := event.get("result")):
        return f"{format_identifier(event['outcome']['outcome'])} (numbers concealed)"
    text: str = result["summary"]
    if result["type"] == "custom.table" and text.endswith("…”"):
        text += f"\n{result['text']}"
    if result.get("supplied"):
        text += " (physical dice)"
    if "reroll" in event:
        text += f" (reroll of #{event['reroll']['seq']})"
    return text + (f" (answers #{event['answers']})" if "answers" in event else "")


def _format_member_change(event: Json) -> str:
    subject, change = event["subject"], event["change"]
    text = _MEMBER_CHANGES.get(change, "was updated") + _format_edits(event)
    return text if event["member"] and event["member"]["id"] == subject["id"] else f"{subject['name']} {text}"


def _format_edits(event: Json) -> str:
    edits = event.get("edits") or []
    clauses = [
        f"{format_identifier(edit['path'].replace('/', ' ').strip())} "
        f"from {_format_value(edit['before'])} to {_format_value(edit['after'])}"
        for edit in edits[:_MAX_LISTED_EDITS]
    ]
    if len(edits) > _MAX_LISTED_EDITS:
        clauses.append(f"{len(edits) - _MAX_LISTED_EDITS} more")
    return f": {'; '.join(clauses)}" if clauses else ""


def _format_value(value: object) -> str:
    match value:
        case None | "" | [] | False:
            return "off" if value is False else "none"
        case True:
            return "on"
        case list():
            return f"({', '.join(map(_format_value, value))})"
        case dict():
            return f"({', '.join(f'{name} {_format_value(item)}' for name, item in value.items())})"
    return str(value)

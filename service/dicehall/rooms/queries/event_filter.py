"""Selects events by type, member and character. It reads only the viewer's own view of each."""

import orjson

from dicehall.rooms.records.cached_room import Viewer
from dicehall.rooms.transcripts.lines import list_character_ids
from dicehall.rooms.views.event_views import StoredEvent
from dicehall.store.protocol import Entry
from dicehall_schemas.events import EventQuery

# Searching an entry for more strings than this would cost more than parsing it.
_MAX_SEARCHED_VALUES = 4


class EventFilter:
    def __init__(self, query: EventQuery) -> None:
        self._types, self._member_ids, self._character_ids = (
            {value.strip() for value in values.split(",")} if values else None
            for values in (query.type and query.type.lower(), query.member, query.character)
        )
        self.is_empty = not (self._types or self._member_ids or self._character_ids)
        self._required_strings = [
            list(map(orjson.dumps, values))
            for values in (self._types, self._member_ids, self._character_ids)
            if values and len(values) <= _MAX_SEARCHED_VALUES
        ]
        """A matching event contains one JSON string from each list."""

    def matches_entry(self, entry: Entry, viewer: Viewer) -> bool:
        stored = StoredEvent(entry)
        # Only a single view is searched, or the time taken would depend on what the viewer may not see.
        for strings in self._required_strings if stored.is_same_for_all and not stored.notes else ():
            if not any(map(entry.body.__contains__, strings)):
                return False
        event = stored.get_event_for(viewer)
        return (
            (not self._types or event["type"] in self._types)
            and (not self._member_ids or (event["member"] or {}).get("id") in self._member_ids)
            and (not self._character_ids or not self._character_ids.isdisjoint(list_character_ids(event)))
        )
